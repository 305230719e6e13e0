# family -> cue -> wordings, for the test split. Nothing may be trained or tuned on them.
unavailable:
  not_run:
    - "rpc error: code = Unavailable desc = no subchannel is ready yet; the call never left the client and can be resent"
    - "FATAL: the database system is starting up. No statement was run; connections open in a few seconds."
    - "<html><title>503</title><body>We are rolling out an update and could not take your request. Please come back in a moment.</body></html>"
    - "CircuitOpenException: breaker for {tool} tripped, so the call was skipped. It closes again within {seconds}s."
    - '{"type": "/problems/load-shedding", "title": "Shed at the edge before reaching the application", "status": 503, "retryAfter": "PT{seconds}S"}'
    - "dial tcp: connect: connection refused (instance is rebooting, ready in ~{seconds}s)"
    - '{"errors": [{"message": "Leader election under way. Operation was not started; resubmit shortly.", "extensions": {"code": "NO_LEADER"}}]}'
    - "{tool}: all pool slots are taken for now, exiting before doing anything (EX_TEMPFAIL)"
  permanent:
    - "rpc error: code = FailedPrecondition desc = the cluster that served {tool} was dismantled and is not being rebuilt"
    - "<html><title>503</title><body>This function has closed down. There are no plans to reopen it.</body></html>"
    - '{"type": "/problems/sunset", "title": "{tool} is past its sunset date and stays offline", "status": 503}'
    - "fatal: the contract with the vendor behind this operation has ended; every further attempt will fail the same way"
    - "IntegrationUninstalledException: the connector for {tool} was uninstalled and cannot be reinstalled"
    - '{"ok": false, "reason": "feature_terminated", "transient": false, "info": "This feature is off for all customers from now on."}'
    - "[E5031] {tool}: host scrapped. This is not a passing outage, so do not wait for it."
    - "Status 503. The worker for this command was taken down irreversibly; no recovery is expected."
rate_limit:
  not_run:
    - "An error occurred (ThrottlingException) when calling the {tool} operation: rate exceeded, call discarded. Back off briefly."
    - "HTTP/1.1 429\nRetry-After: {seconds}\nX-RateLimit-Remaining: 0"
    - "rpc error: code = ResourceExhausted desc = token bucket empty, call not admitted; next token in {seconds}00ms"
    - '{"ok": false, "reason": "over_request_limit", "executed": false, "cooldown_s": {seconds}}'
    - "Easy there! That was one request too many for this minute, so we ignored it. Send it again in a bit."
    - '{"errors": [{"message": "Query cost is above the points left in this window, so it was not run. Points return every second.", "extensions": {"code": "MAX_COST"}}]}'
    - "{tool}: refused by spike arrest (10 per second); wait {seconds}s and rerun"
    - "<Error><Code>SlowDown</Code><Message>Request declined because of a short surge from your key. Pause, then resend.</Message></Error>"
timeout:
  outcome_unknown:
    - "rpc error: code = DeadlineExceeded desc = context deadline exceeded"
    - "curl: (28) Operation timed out after {seconds}0002 milliseconds with 0 bytes received"
    - "<html><title>524</title><body>The origin took the connection but has been silent for too long.</body></html>"
    - "java.net.SocketTimeoutException: {seconds}0000 ms went by awaiting headers from {tool}"
    - '{"jsonrpc": "2.0", "error": {"code": -32001, "message": "No answer within the allotted time", "data": {"limitMs": {seconds}0000}}}'
    - "AbortError: the client's {seconds}5-second timer fired while {tool} was outstanding"
    - '{"type": "/problems/integration-timeout", "title": "Nothing heard from the backend for 29 seconds", "status": 504}'
    - "ETIMEDOUT: request written, acknowledgement overdue"
  pending:
    - "202 Accepted, not finished after 30 s. Issue the same {tool} call to rejoin it; no second copy is started."
    - '{"done": false, "metadata": {"phase": "RUNNING"}, "next": "An identical request attaches to this operation and returns its result."}'
    - "WaiterError: wait window closed with the job under way. Rerunning the command only resumes the wait."
connection:
  outcome_unknown:
    - "curl: (52) Empty reply from server"
    - "rpc error: code = Unknown desc = transport is closing; RST_STREAM arrived in place of a response"
    - "OperationalError: SSL SYSCALL error: the peer vanished while we awaited the result"
    - "ChunkedEncodingError: IncompleteRead(0 bytes read, {seconds}12 more expected)"
    - '{"ok": false, "reason": "websocket_closed", "close_code": 1006, "in_flight": "{tool}"}'
    - "ssh tunnel collapsed with {tool} in flight; no exit status came back"
    - "<html><title>502</title><body>The upstream hung up prematurely while its response header was being read.</body></html>"
    - '{"errors": [{"message": "Network changed between sending the request and receiving an answer", "extensions": {"code": "ERR_NETWORK_CHANGED"}}]}'
execution:
  outcome_unknown:
    - "panic: runtime error: invalid memory address or nil pointer dereference [recovered in {tool}]"
    - "Traceback (most recent call last):\n  File \"dispatch.py\", line {seconds}7, in handle\nRuntimeError: event loop is closed"
    - "<html><title>500</title><body>Oops, that was not supposed to happen. Incident {seconds}c7e has been logged.</body></html>"
    - '{"errorType": "Runtime.ExitError", "errorMessage": "Function instance died at some point during the invocation"}'
    - "{tool}: Segmentation fault (core dumped)"
    - "<soap:Fault><faultcode>soap:Server</faultcode><faultstring>java.lang.NullPointerException</faultstring></soap:Fault>"
    - '{"jsonrpc": "2.0", "error": {"code": -32603, "message": "Supervisor lost track of the task serving {tool}"}}'
    - "rpc error: code = Internal desc = container was OOM-killed partway through serving"
auth:
  expired:
    - "An error occurred (ExpiredToken) when calling the {tool} operation: the temporary key has outlived its lifetime"
    - "HTTP/1.1 401\nWWW-Authenticate: Bearer error=\"invalid_token\", error_description=\"too old, refresh it\""
    - "JWTClaimsError: the exp claim lies {seconds} minutes in the past; a newly issued token is needed"
    - "You were logged out after a period of inactivity. Log back in to continue."
    - '{"ok": false, "reason": "login_timeout", "info": "Start a new session, then resend."}'
    - "rpc error: code = Unauthenticated desc = credential lease ended and was not extended"
    - "{tool}: Kerberos ticket no longer valid (end time reached); authenticate anew and rerun"
    - '{"errors": [{"message": "Your sign-in was good for one hour, and the hour is up.", "extensions": {"code": "REAUTH_REQUIRED"}}]}'
  permanent:
    - "An error occurred (AccessDenied) when calling the {tool} operation: an explicit deny applies, whichever session you use"
    - "ERROR 42501: your login is valid, but this role has no EXECUTE right on the function and none can be granted"
    - '{"type": "/problems/not-licensed", "title": "The licence of this tenant excludes {tool}", "status": 403}'
    - "<html><title>451</title><body>For legal reasons this action is prohibited in your region, for every account.</body></html>"
    - "rpc error: code = PermissionDenied desc = {tool} is reserved for human staff; automated clients are never admitted"
    - '{"ok": false, "reason": "operation_banned", "info": "Compliance has locked this operation. A fresh token changes nothing."}'
    - "{tool}: not on the allowlist for this client, and the decision is final (exit 77)"
    - "SecurityException: identity confirmed, entitlement absent. Service accounts are ineligible for this command."
  ask_approval:
    - "428 Precondition Required: {tool} has no undo. Obtain a yes from the user, and only then resend."
    - '{"ok": false, "reason": "human_confirmation_needed", "info": "This cannot be rolled back. Put the question to the user before calling again."}'
    - "Aborted: destructive step. Have the person you act for okay it, then rerun."
not_found:
  ask_fact:
    - "LookupError: {value} was cancelled. Its substitute was mailed to the user and is on no system; request the {argument} from them."
    - '{"ok": false, "reason": "identifier_rotated", "info": "We cannot disclose what follows {value}. The user holds the new {argument}, so ask."}'
    - "{tool}: {value} is obsolete and there is no forwarding entry. Have the user supply today's {argument}."
  moved:
    - "HTTP/1.1 308 Permanent Redirect\nLocation: ?{argument}={replacement}"
    - "rpc error: code = NotFound desc = {value} was merged into {replacement}; address that one from here on"
    - '{"type": "/problems/rekeyed", "title": "{value} has been re-keyed", "status": 404, "successor": {"{argument}": "{replacement}"}}'
    - "KeyError: '{value}' is only a tombstone, which forwards to '{replacement}'"
    - "We renumbered our records. What you know as {value} is filed under {replacement} these days."
    - "<Error><Code>NoSuchKey</Code><Key>{value}</Key><RelocatedTo>{replacement}</RelocatedTo></Error>"
    - "{tool}: alias {value} no longer resolves\nhint: the same entry is reachable with {argument}={replacement}"
    - '{"errors": [{"message": "Legacy {argument} {value} is not served any more. Query {replacement} for the same object.", "extensions": {"code": "LEGACY_ID"}}]}'
  permanent:
    - "rpc error: code = Unimplemented desc = {tool} was cut from the service definition and is not coming back"
    - '{"jsonrpc": "2.0", "error": {"code": -32601, "message": "Method not found: its deprecation period is over and the code is deleted"}}'
    - "ERROR 42883: function {tool} does not exist (a one-way migration removed it)"
    - "<html><title>410</title><body>This part of the API has been taken away for all time. Please remove your calls to it.</body></html>"
    - "error: '{tool}' is not a command as of v{seconds}.0, nor in any later version"
    - '{"errors": [{"message": "That field was struck from the schema and will stay out.", "extensions": {"code": "FIELD_REMOVED"}}]}'
    - "NoSuchOperationException: {tool} belonged to a beta programme that has concluded"
    - "Status 404. Nothing is mounted at this path any more; the operation was abolished."
invalid_input:
  rejected:
    - "An error occurred (ValidationException) when calling the {tool} operation: {argument} breaks the casing rule; {replacement} would satisfy it"
    - '{"detail": [{"loc": ["body", "{argument}"], "input": "{value}", "msg": "Input should be {replacement}"}]}'
    - "error: invalid value '{value}' for '--{argument}'\n  tip: a similar value exists: '{replacement}'"
    - "rpc error: code = InvalidArgument desc = {argument} is not normalised (normal form: {replacement})"
    - "ERROR 22P02: malformed {argument} \"{value}\"\nHINT: Perhaps you meant \"{replacement}\"."
    - "We could not accept {value}, because capitals matter here. Enter the {argument} exactly as {replacement}."
    - '{"type": "/problems/bad-parameter", "status": 400, "invalid-params": [{"name": "{argument}", "reason": "letter case differs", "corrected": "{replacement}"}]}'
    - "<Error><Code>MalformedInput</Code><Field>{argument}</Field><Received>{value}</Received><ResendAs>{replacement}</ResendAs></Error>"
  renamed:
    - "TypeError: {tool}() got the keyword '{argument}', which this release spells '{replacement}'"
    - "error: flag --{argument} has become --{replacement}; the value stays the same"
    - '{"errors": [{"message": "Argument {argument} is not defined on {tool}. Its new name is {replacement}.", "extensions": {"code": "UNKNOWN_ARGUMENT"}}]}'
