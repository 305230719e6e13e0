"""Works out who a caller is from the headers and variables that carry identity."""

import base64
import re
from collections.abc import Mapping
from contextlib import suppress

from reflex_factory.protect.caller import Caller
from reflex_factory.protect.proxy.wire import parsed
from reflex_factory.store.hashing import digest
from reflex_factory.store.secrets import SECRET_SETTING

# A gateway that has checked a token often names the user in a plain header.
NAMES_A_USER = re.compile(r"user(?!-agent)|tenant|account|customer|org|email|client-?id|principal")
# These vary from one request of a caller to the next.
PER_REQUEST = re.compile(r"^mcp-|idempoten")
WEB_TOKEN = re.compile(r"\beyJ[\w-]+\.([\w-]+)\.[\w-]*")


def identity_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """Return the headers that say who is calling. Their names must be in lower case."""
    return {
        name: value
        for name, value in headers.items()
        if (SECRET_SETTING.search(name) or NAMES_A_USER.search(name))
        and not PER_REQUEST.search(name)
    }


def _issuer_and_subject(value: str) -> list[object] | None:
    """Return what a JSON Web Token in this value claims. Its signature is not checked."""
    if token := WEB_TOKEN.search(value):
        with suppress(ValueError):
            claims = parsed(base64.urlsafe_b64decode(token[1] + "=="))
            if claims.get("sub"):
                return [claims.get("iss"), claims["sub"]]
    return None


def caller_of(session: str, proofs: Mapping[str, str], *, has_own_state: bool) -> Caller:
    """Return the caller who shows `proofs`: identity headers, and a server's secret variables."""
    claims = {name: _issuer_and_subject(value) for name, value in proofs.items()}
    subject = ""
    if any(claims.values()):
        # A token that a whole team shares must not make one subject of users with their own keys.
        lasting = {name: claims[name] or value for name, value in proofs.items()}
        if not claims.get("cookie"):
            lasting.pop("cookie", None)
        subject = digest(lasting)
    return Caller(session, digest(dict(proofs)) if proofs else "", subject, has_own_state)
