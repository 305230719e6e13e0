"""Tells which files of a user's folder hold keys, and so must not be copied."""

import re
from pathlib import Path, PurePosixPath

KEY_FILE_NAME = re.compile(
    r"\.env(rc)?|\.env[._-](?!example$|sample$|template$).*|.+\.env|\.dev\.vars|"
    r"\.(ssh|aws|azure|gnupg|kube|docker|netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)|"
    r"\.my\.cnf|id_(rsa|dsa|ecdsa|ed25519)|.+\.(p12|pfx|jks|keystore|kdbx|tfstate|tfvars)|"
    r"\.?(credentials|secrets?|tokens?|client_secret.*)\.(json|ya?ml|toml|ini|pickle)",
    re.IGNORECASE,
)
PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----")
SEARCHED_BYTES = 4096


def is_named_for_keys(path: str) -> bool:
    """Return whether a relative path, or a folder on it, has a name under which keys are kept."""
    return any(KEY_FILE_NAME.fullmatch(part) for part in PurePosixPath(path).parts)


def holds_keys(path: Path) -> bool:
    """Return whether a file or folder is named for keys, or is a text that has a private key."""
    if is_named_for_keys(path.name):
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(SEARCHED_BYTES)
    return b"\0" not in start and bool(PRIVATE_KEY.search(start))


def without_passwords(git_file: bytes) -> bytes:
    """Return git's settings or log without the tokens that URLs and extra headers may hold."""
    without_headers = re.sub(rb"(?im)^\s*extraheader\s*=.*$", b"", git_file)
    return re.sub(rb"(https?://)[^/\s@]+@", rb"\1", without_headers)
