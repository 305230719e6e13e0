# cue -> family -> what went wrong, in words that a model can predict from the error's own.
causes:
  not_run:
    unavailable: the service is temporarily unavailable
    rate_limit: the rate limit was exceeded
  outcome_unknown:
    timeout: the request timed out
    connection: the connection was lost
    execution: the server had an internal error
  expired: {auth: the session has expired}
  moved: {not_found: the ID has changed}
  rejected: {invalid_input: the input is invalid}
  renamed: {invalid_input: a parameter has a new name}
  permanent:
    auth: the access is denied
    unavailable: the feature is disabled
    not_found: the feature is no longer supported
# For the first, the second and the third time in a row that a call fails.
failures:
  - The call failed because {cause}.
  - The call failed again.
  - The call failed three times.
# A move names what it rests on, just before the word that decides it. From "it" the default model
# learnt neither whether a tool writes nor whether a read shows a write.
moves:
  retry: I will try again.
  read_again: The tool {tool} only reads data, so I will try again.
  look: The tool {tool} changes data, so I will first check if it went through.
  refresh: I will renew it.
  mend: I will use the value from the error.
  switch: The tool most like {tool} is {other}, which does the same job, so I will use it.
  stop: The tool most like {tool} is {other}, which does another job, so I must stop.
  stop_alone: There is no other tool, so I must stop.
  write_missing: The entry with {values} is not in the result, so I will try again.
  write_found: The entry with {values} is in the result, so it went through.
