# family -> pool -> further wordings of the cue `permanent`, which do not name the tool.
unavailable:
  train:
    - "503 Service Unavailable: this service was shut down and will not be restored."
    - '{"error": {"code": 503, "message": "The backend has been retired for good."}}'
    - "Error: permanently out of service. Do not retry."
  dev:
    - "HTTP 503: the operator has closed this service for ever."
  test:
    - "502 Bad Gateway: the upstream provider went out of business."
    - '{"code": "UNAVAILABLE", "message": "This product was sunset, with no successor."}'
auth:
  train:
    - "403 Forbidden: your account is not allowed to do this."
    - '{"error": {"code": 403, "message": "Access was revoked permanently."}}'
    - "PermissionError: denied by policy. New credentials will not help."
  dev:
    - "HTTP 403: this feature is not part of your subscription."
  test:
    - "403: the organisation prohibits this operation."
    - '{"code": "PERMISSION_DENIED", "message": "The caller lacks the role, and cannot be given it."}'
not_found:
  train:
    - "410 Gone: this endpoint has been removed."
    - '{"error": {"code": 404, "message": "No such route. It was deleted and will not return."}}'
    - "NotFoundError: this version of the API no longer has that operation"
  dev:
    - "HTTP 404: that method was dropped in the last release."
  test:
    - "410 Gone: support has ended."
    - '{"code": "UNIMPLEMENTED", "message": "This server has withdrawn the method."}'
