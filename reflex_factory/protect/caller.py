"""Who made a call, as far as that can be told without asking the server."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Caller:
    """Holds digests only, so that it can be stored and logged."""

    # One client's connection. A request that belongs to no session has a session of its own.
    session: str
    # A digest of all that the server is shown as proof of identity. Empty for an anonymous caller.
    credential: str = ""
    # A digest of the issuer and subject that a JSON Web Token names. They outlast a refresh.
    subject: str = ""
    # Whether the server can tell this session from another that has the same credential.
    has_own_state: bool = False
