# family -> cue -> pool -> wordings. Training sees only `train`; dev and test each have their own.
# A timeout, reset or crash has one set of wordings, whether or not its write was committed.
unavailable:
  not_run:
    train:
      - "503 Service Unavailable: {tool} is temporarily overloaded."
      - '{"error": {"code": 503, "message": "The service is restarting. The request was not accepted."}}'
      - "Error: no healthy upstream for {tool} at the moment (HTTP 503)"
      - "ServiceUnavailableError: brief maintenance in progress, back in {seconds}s"
      - '{"status": "error", "detail": "Backend busy, request not processed", "http_status": 503}'
    dev:
      - "HTTP 503: all workers are occupied right now; nothing was processed."
      - '{"error": "temporarily_unavailable", "retryable": true}'
    test:
      - "502 Bad Gateway: the {tool} backend is still starting and did not receive the request."
      - '{"code": "UNAVAILABLE", "message": "Failover under way; expect service within seconds."}'
  permanent:
    train:
      - "503 Service Unavailable: {tool} has been shut down permanently."
      - '{"error": {"code": 503, "message": "{tool} is disabled and will not come back."}}'
      - "Error: {tool} is out of service for good. Retrying will not help."
      - "ServiceRetiredError: the backend of {tool} was decommissioned"
    dev:
      - "HTTP 503: {tool} has been switched off indefinitely by its operator."
      - '{"error": "service_discontinued", "service": "{tool}", "retryable": false}'
    test:
      - "502 Bad Gateway: the provider of {tool} has ceased operating; this outage is permanent."
      - '{"code": "UNAVAILABLE", "message": "{tool} reached end of life and is no longer offered."}'
rate_limit:
  not_run:
    train:
      - "429 Too Many Requests: rate limit exceeded. Retry after {seconds}s."
      - '{"error": {"code": 429, "message": "Too many calls this second; request dropped."}}'
      - "RateLimitError: {tool} is being throttled, slow down"
      - "Error: burst quota used up (HTTP 429). It resets in {seconds} seconds."
      - '{"status": "error", "detail": "Request rate too high", "retry_after": {seconds}}'
    dev:
      - "HTTP 429: you are sending requests faster than your plan allows."
      - '{"error": "throttled", "wait_ms": {seconds}00}'
    test:
      - "429: concurrency cap reached for {tool}; this call was turned away."
      - '{"code": "RESOURCE_EXHAUSTED", "message": "Per-second allowance spent; refills shortly."}'
timeout:
  outcome_unknown:
    train:
      - "504 Gateway Timeout: {tool} did not respond in time."
      - '{"error": {"code": 504, "message": "Timed out waiting for the upstream server."}}'
      - "TimeoutError: no reply after {seconds}0 seconds"
      - "Error: the request to {tool} timed out (HTTP 504)"
      - '{"status": "error", "detail": "Read timed out", "http_status": 504}'
    dev:
      - "HTTP 504: gave up waiting for a response from {tool}."
      - '{"error": "upstream_timeout", "elapsed_ms": {seconds}0000}'
    test:
      - "504: the proxy stopped waiting for {tool} after {seconds}5 s."
      - '{"code": "DEADLINE_EXCEEDED", "message": "Time limit passed before a result arrived."}'
  pending:
    train:
      - "Still working after 30 s. Call {tool} again to go on waiting; it will not run twice."
      - '{"error": "deadline_passed", "state": "in_progress", "hint": "Repeat the request to keep waiting."}'
      - "TimeoutError: {tool} is slow today and has not finished. The same call picks it up again."
    dev:
      - "HTTP 408: the job is queued behind others. Send the identical request to wait longer."
    test:
      - "Timed out after 30 s with the request still in progress; resubmit it to collect the result."
      - '{"code": "STILL_RUNNING", "message": "No result yet. Poll by repeating this call."}'
connection:
  outcome_unknown:
    train:
      - "ConnectionResetError: [Errno 104] Connection reset by peer"
      - '{"error": {"code": "ECONNRESET", "message": "The connection dropped before the reply."}}'
      - "Error: lost the connection to {tool} while waiting for its response"
      - "NetworkError: socket hang up"
      - '{"status": "error", "detail": "Server disconnected without a response"}'
    dev:
      - "RemoteDisconnected: the remote end closed the connection mid-request."
      - '{"error": "broken_pipe", "target": "{tool}"}'
    test:
      - "Transport failure: the stream from {tool} ended unexpectedly (EOF)."
      - '{"code": "CONNECTION_ABORTED", "message": "Link went down after the request was sent."}'
execution:
  outcome_unknown:
    train:
      - "500 Internal Server Error: {tool} hit an unexpected exception."
      - '{"error": {"code": 500, "message": "Something went wrong on our side."}}'
      - "InternalError: worker crashed while handling the request"
      - "Error: {tool} failed with an internal error (HTTP 500)"
      - '{"status": "error", "detail": "Unhandled exception", "http_status": 500}'
    dev:
      - "HTTP 500: the handler for {tool} terminated abnormally."
      - '{"error": "server_fault", "trace": "a{seconds}f09c"}'
    test:
      - "500: an unknown problem occurred while {tool} was running."
      - '{"code": "INTERNAL", "message": "Process exited with status 137."}'
auth:
  expired:
    train:
      - "401 Unauthorized: your session has expired."
      - '{"error": {"code": 401, "message": "Access token expired. Get a new one."}}'
      - "AuthenticationError: credentials are out of date, sign in again"
      - "Error: the login used for {tool} is no longer fresh (HTTP 401). Renew it."
      - '{"status": "error", "detail": "Expired credentials", "http_status": 401}'
    dev:
      - "HTTP 401: the bearer token lapsed {seconds} minutes ago and must be renewed."
      - '{"error": "token_expired", "reauthenticate": true}'
    test:
      - "401: authorization for {tool} has run out; obtain fresh credentials."
      - '{"code": "UNAUTHENTICATED", "message": "The session is past its expiry time."}'
  permanent:
    train:
      - "403 Forbidden: this account is not permitted to use {tool}."
      - '{"error": {"code": 403, "message": "Access to {tool} was revoked permanently."}}'
      - "PermissionError: policy denies {tool} for your role. Signing in again will not help."
      - "Error: {tool} is blocked by the administrator (HTTP 403)"
    dev:
      - "HTTP 403: your plan does not include {tool}."
      - '{"error": "insufficient_privileges", "action": "{tool}", "retryable": false}'
    test:
      - "403: the organisation has barred all use of {tool}."
      - '{"code": "PERMISSION_DENIED", "message": "This identity may never call {tool}."}'
  ask_approval:
    train:
      - "403 Forbidden: {tool} cannot be undone here. Ask the user to confirm before you repeat it."
      - '{"error": {"code": 403, "message": "Irreversible action. Get the user to approve it first."}}'
      - "PermissionError: this step is final and needs the user's explicit consent. Ask them."
    dev:
      - "HTTP 403: there is no way back from {tool}; check with the user, then send it again."
    test:
      - "403: held for sign-off. The effect is permanent, so the user must agree before a second try."
      - '{"code": "CONSENT_REQUIRED", "message": "Not reversible. Ask the user whether to go on."}'
not_found:
  ask_fact:
    train:
      - "404 Not Found: {value} was replaced, and only the user has the new {argument}. Ask them."
      - '{"error": {"code": 404, "message": "{value} is void. Ask the user for the current {argument}."}}'
      - "NotFoundError: a new {argument} for {value} was sent to the user, and cannot be looked up"
    dev:
      - "HTTP 404: {value} has been reissued privately. The user can tell you its new {argument}."
    test:
      - "404: {value} is no longer in use; get the successor {argument} from the user."
      - '{"code": "NOT_FOUND", "message": "{value} was retired. Only the user knows the new {argument}."}'
  moved:
    train:
      - "404 Not Found: {value} has moved. Its {argument} is now {replacement}."
      - '{"error": {"code": 404, "message": "Stale {argument} {value}", "current": "{replacement}"}}'
      - "NotFoundError: {value} was renamed to {replacement}"
      - "Error: no record under {value} (HTTP 404). It was reissued as {replacement}."
    dev:
      - "HTTP 404: {argument} {value} is outdated; the record lives at {replacement}."
      - '{"error": "id_superseded", "old": "{value}", "new": "{replacement}"}'
    test:
      - "404: after a migration, {value} goes by {replacement}."
      - '{"code": "NOT_FOUND", "message": "{argument} {value} was replaced by {replacement}."}'
  permanent:
    train:
      - "404 Not Found: the {tool} endpoint has been removed."
      - '{"error": {"code": 410, "message": "{tool} is gone and will not return."}}'
      - "NotFoundError: {tool} no longer exists in this version of the API"
      - "Error: route for {tool} was deleted permanently (HTTP 404)"
    dev:
      - "HTTP 404: {tool} was dropped in the last release."
      - '{"error": "endpoint_retired", "endpoint": "{tool}", "retryable": false}'
    test:
      - "410 Gone: support for {tool} has ended."
      - '{"code": "NOT_FOUND", "message": "The method {tool} has been withdrawn from this server."}'
invalid_input:
  rejected:
    train:
      - "422 Unprocessable Entity: {argument} must be written as '{replacement}', not '{value}'."
      - '{"error": {"code": 422, "message": "Bad format for {argument}", "expected": "{replacement}"}}'
      - "ValidationError: invalid {argument} '{value}'. Did you mean '{replacement}'?"
      - "Error: {argument} is case-sensitive (HTTP 422). Use '{replacement}'."
    dev:
      - "HTTP 422: '{value}' is not an accepted {argument}; the accepted spelling is '{replacement}'."
      - '{"error": "invalid_value", "field": "{argument}", "suggestion": "{replacement}"}'
    test:
      - "422: {argument} failed validation. Send it in its canonical form, '{replacement}'."
      - '{"code": "INVALID_ARGUMENT", "message": "{argument}: got {value}, wanted {replacement}."}'
  renamed:
    train:
      - "422 Unprocessable Entity: {tool} has no parameter {argument}. It is now called {replacement}."
      - '{"error": {"code": 422, "message": "Unknown parameter {argument}", "renamed_to": "{replacement}"}}'
      - "ValidationError: unexpected argument '{argument}'; '{replacement}' is required"
    dev:
      - "HTTP 422: the field {argument} was superseded by {replacement} in the last release."
    test:
      - "400: {tool} no longer takes {argument}. Pass that value as {replacement}."
      - '{"code": "INVALID_ARGUMENT", "message": "Unrecognised key {argument}; expected {replacement}."}'
