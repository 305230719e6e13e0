# cue -> family -> what went wrong, in words that a model can predict from the error's own.
# Each must be true of every error of its kind: a bare 401 does not say that anything expired.
causes:
  not_run:
    unavailable: the service is temporarily unavailable
    rate_limit: the rate limit was exceeded
  outcome_unknown:
    timeout: the request timed out
    connection: the connection was lost
    execution: the server had an internal error
  expired: {auth: the session must be renewed}
  moved: {not_found: the ID has changed}
  rejected: {invalid_input: the input is invalid}
  renamed: {invalid_input: a parameter has a new name}
  permanent:
    auth: the access is denied
    unavailable: the feature is not in service
    not_found: the feature is not supported
# For an error whose text shows none of those.
failed: The call failed.
# For the second and the third time in a row that a call fails.
repeats:
  - The call failed again.
  - The call failed three times.
# A move names what it rests on before the word that decides it. From "it", a small model learnt
# neither whether a tool writes nor whether a read shows a write.
moves:
  retry: I will try again.
  read_again: The tool {tool} only reads data, so I will try again.
  look: The tool {tool} changes data, so I will first check if it went through.
  stop_unknown: The tool {tool} changes data, and I have no way to check it, so I will not repeat it.
  refresh: I will renew it.
  mend: I will use the value from the error.
  switch: Another tool like {tool} is {other}, so I will use that.
  stop: Another tool like {tool} is not available, so I must stop.
  write_missing: The entry with {values} is not in the result, so I will try again.
  write_failed: The entry with {values} is marked as failed, so I will try again.
  write_found: The entry with {values} is in the result, so it went through.
  write_hidden: The entry with {values} is beyond what this result can show, so I will not repeat it.
# A user who is told only that the work stopped may do its first half again.
stops:
  quote: 'The error says: "{error}"'
  done: "This part was done before the error: {writes}."
  undone: "This part was not: {write}."
  nothing: Nothing was changed.
# What the user is told after each move that ends the work. Left to itself, a small model goes on to
# invent a cause, such as a missing id.
endings:
  stop:
    - I could not finish your request, since {tool} did not run.
    - Sorry, I was not able to complete this. It needs {tool}, which I cannot use.
    - Your request is not complete, as I could not get {tool} to work.
    - I am sorry that I could not do all that you asked. The step that needs {tool} is not done.
  stop_for_now:
    - I could not finish your request, since {tool} keeps failing. Please try again later.
    - Sorry, I was not able to complete this while {tool} is failing. It may work if you ask again later.
    - Your request is not complete, as I could not get {tool} to work. Please ask me again in a while.
  stop_unknown: &unknown
    - I do not know whether it went through. Please check before it is sent again.
    - I cannot tell whether that change was made, so please have it checked first.
    - It may or may not have taken effect, and I could not confirm which.
  write_hidden: *unknown
