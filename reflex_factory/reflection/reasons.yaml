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
moves:
  retry: I will try again.
  read_again: It only reads data, so I will try again.
  look: It changes data, so I will first check if it went through.
  refresh: I will renew it.
  mend: I will use the value from the error.
  switch: Retrying will not help, so I will use another tool.
  stop: Retrying will not help, so I must stop.
  write_missing: The result does not show it, so I will try again.
  write_found: The result shows it, so it went through.
