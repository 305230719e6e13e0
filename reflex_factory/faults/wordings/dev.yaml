# family -> cue -> the errors of `dev` tasks. Neither training nor guard/cues.py may learn from them.
unavailable:
  not_run:
    - "HTTP 503 - every instance is failing its health check just now"
    - '{"err": {"kind": "cold_start", "text": "Spinning up; ask again in a few seconds."}}'
    - "UNAVAILABLE: leader election in progress"
    - "NewConnectionError: failed to establish a new connection"
    - "PoolExhaustedException: no free slot, request never dispatched"
    - "Cannot reach the daemon. It is being relaunched."
    - "We'll be right back after a quick upgrade."
    - "Service momentanément indisponible"
  permanent:
    - "HTTP 503 - the operator has mothballed this service"
    - '{"err": {"kind": "capability_off", "text": "Your administrator disabled this connector."}}'
    - "UNIMPLEMENTED: this edition does not include the feature"
    - "BackendRetiredError: the cluster behind {tool} was torn down"
    - "UnsupportedFeatureException: not possible on self-hosted installs"
    - "This instance is a read-only archive, and does not run {tool}."
    - "We wound this service down in March."
    - "Ce service a définitivement fermé"
rate_limit:
  not_run:
    - "HTTP 429 - request budget for this second is spent"
    - '{"err": {"kind": "flood_wait", "text": "Wait {seconds} seconds."}}'
    - "RESOURCE_EXHAUSTED: {seconds}0 queries per minute is the maximum"
    - "ThrottleError: calls are arriving too close together"
    - "RequestLimitExceeded: reduce your request rate"
    - "403 - usage cap hit for the moment; it lifts in {seconds}s"
    - "Easy there. Space your calls out a little."
    - "Demasiadas solicitudes"
timeout:
  outcome_unknown:
    - "HTTP 504 - the application never answered the load balancer"
    - '{"err": {"kind": "deadline", "text": "No reply after {seconds}0s. You may retry."}}'
    - "DEADLINE_EXCEEDED: waited {seconds}5s for the response"
    - "httpx.ReadTimeout"
    - "AbortError: the operation was aborted due to timeout"
    - "Client.Timeout exceeded while awaiting headers"
    - "We ran out of patience waiting on {tool}. Try once more."
    - "Délai d'attente dépassé"
  pending:
    - "HTTP 202 - the work is under way; reissue this call to check on it"
    - '{"err": {"kind": "not_done", "text": "Still processing. The same request will wait for it."}}'
    - "No result so far. Call {tool} again to stay in line; nothing is run twice."
connection:
  outcome_unknown:
    - "HTTP 502 - the backend vanished halfway through its answer"
    - '{"err": {"kind": "transport", "text": "Pipe closed with the call outstanding. You may retry."}}'
    - "UNAVAILABLE: the socket was severed after sending"
    - "RemoteProtocolError: peer closed without sending a complete body"
    - "IOException: stream terminated early"
    - "http2: server sent GOAWAY and closed the connection"
    - "We lost the link to {tool} in the middle of your request."
    - "Se perdió la conexión durante la solicitud"
execution:
  outcome_unknown:
    - "HTTP 500 - the application raised an error"
    - '{"err": {"kind": "bug", "text": "An assertion failed mid-run. You may retry."}}'
    - "INTERNAL: the executor fell over"
    - "KeyError: 'result'"
    - "java.lang.OutOfMemoryError: GC overhead limit exceeded"
    - "worker received SIGKILL while handling {tool}"
    - "Well, that's embarrassing. Our server tripped over something."
    - "Errore interno del server"
auth:
  expired:
    - "HTTP 401 - bearer token is too old"
    - '{"err": {"kind": "auth", "text": "Your sign-in has lapsed. Renew it."}}'
    - "UNAUTHENTICATED: the ID token expired {seconds} minutes ago"
    - "RefreshRequiredError: these credentials have aged out"
    - "SessionInvalidException: start a new session"
    - "403 - the temporary key is past its validity"
    - "It has been a while, so we need you to authenticate again."
    - "Votre session a expiré"
  permanent:
    - "HTTP 403 - service accounts cannot use this"
    - '{"err": {"kind": "entitlement", "text": "Included only with an Enterprise licence."}}'
    - "PERMISSION_DENIED: the grant for {tool} is absent"
    - "ComplianceError: a retention order prohibits this"
    - "AccountLockedException: closed for breach of the terms of use"
    - "401 - the app was never granted this scope"
    - "You have an unpaid invoice, so API access has been cut off."
    - "Accesso negato"
  ask_approval:
    - "HTTP 409 - there is no undo, so get a yes from the user first"
    - '{"err": {"kind": "needs_ok", "text": "Have the user approve this, then call again."}}'
    - "ConfirmationError: ask the user before this irreversible step"
not_found:
  permanent:
    - "HTTP 410 - this route was phased out"
    - '{"err": {"kind": "no_method", "text": "The server exposes nothing by that name."}}'
    - "UNIMPLEMENTED: {tool} was cut from the v{seconds} API"
    - "ObsoleteApiError: this call stopped being served in June"
    - "UnknownOperationException"
    - "404 - the preview API has been deleted"
    - "We took this endpoint away after deprecating it."
    - "Cette route a été supprimée"
  moved:
    - "HTTP 307 - look for {value} at {replacement}"
    - '{"error": "id_replaced", "old": "{value}", "new": "{replacement}"}'
    - "NOT_FOUND: {value} was consolidated under {replacement}"
    - "StaleReferenceError: the live {argument} is {replacement}"
    - "RecordMovedException: {replacement} (formerly {value})"
    - "404 - nothing at {value}; it forwards to {replacement}"
    - "We gave that one a different number, {replacement}."
    - "{value} a été remplacé par {replacement}"
  ask_fact:
    - "HTTP 404 - {value} was rotated; the user holds the new {argument}"
    - '{"err": {"kind": "reissued", "text": "Ask the user which {argument} replaces {value}."}}'
    - "UnknownIdError: only the user can tell you what {value} became"
invalid_input:
  rejected:
    - "HTTP 400 - {argument} only takes {replacement}"
    - '{"err": {"kind": "bad_value", "given": "{value}", "valid": ["{replacement}"]}}'
    - 'INVALID_ARGUMENT: spell {argument} as "{replacement}"'
    - "SchemaError: {argument} fails its pattern; {replacement} would pass"
    - "ConstraintViolationException: change '{value}' to '{replacement}'"
    - "422 - options for {argument}: {replacement}"
    - "We didn't understand {value}. Was it {replacement}?"
    - "Valor no válido para {argument}; se esperaba {replacement}"
  renamed:
    - "HTTP 400 - the key {argument} goes by {replacement} these days"
    - '{"err": {"kind": "old_parameter", "was": "{argument}", "now": "{replacement}"}}'
    - "ArgumentError: unknown keyword {argument} (use {replacement})"
