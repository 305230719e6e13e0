from sqlite3 import Connection
from typing import Any, Literal

from reflex_factory import ToolError


def get_account(db: Connection, login: str) -> Any:
    """Get an account's state, laptop and groups."""
    found = db.execute("SELECT state, laptop FROM accounts WHERE login = ?", (login,)).fetchone()
    if found is None:
        raise ToolError(f"no such login: {login}")
    teams = db.execute("SELECT team FROM members WHERE login = ?", (login,)).fetchall()
    return found | {"groups": [row["team"] for row in teams]}


def query_directory(db: Connection, login: str) -> str:
    """Read an account's entry from the LDAP replica."""
    found = get_account(db, login)
    lines = [f"uid: {login}", f"device: {found['laptop']}"]
    return "\n".join(lines + [f"memberOf: {group}" for group in found["groups"]])


def get_group(db: Connection, group: str) -> Any:
    """Get whether a group is restricted, and who approves its members."""
    found = db.execute("SELECT approver FROM teams WHERE team = ?", (group,)).fetchone()
    if found is None:
        raise ToolError(f"no such group: {group}")
    return {"restricted": found["approver"] is not None} | found


def add_member(db: Connection, login: str, group: str) -> str:
    """Add an account to a group."""
    db.execute("INSERT INTO members VALUES (?, ?)", (login, group))
    return "OK"


def remove_member(db: Connection, login: str, group: str) -> str:
    """Take an account out of a group."""
    if not db.execute("DELETE FROM members WHERE login = ? AND team = ?", (login, group)).rowcount:
        raise ToolError(f"{login} is not in {group}")
    return "OK"


def suspend(db: Connection, login: str) -> str:
    """Stop an account from signing in."""
    get_account(db, login)
    db.execute("UPDATE accounts SET state = 'suspended' WHERE login = ?", (login,))
    return "OK"


def wipe_laptop(db: Connection, asset: str) -> str:
    """Erase a laptop from afar."""
    if not db.execute("UPDATE accounts SET wiped = 1 WHERE laptop = ?", (asset,)).rowcount:
        raise ToolError(f"no such asset: {asset}")
    return "OK"


def log_case(db: Connection, login: str, kind: Literal["leaver", "theft", "phishing"]) -> Any:
    """Open a security case about an account."""
    query = "INSERT INTO cases VALUES (new_id('SEC'), ?, ?) RETURNING number"
    return db.execute(query, (login, kind)).fetchone()


def audit_trail(db: Connection, login: str) -> Any:
    """List the security cases about an account."""
    return db.execute("SELECT number, kind FROM cases WHERE login = ?", (login,)).fetchall()


def elevate(db: Connection) -> str:
    """Start a new administrator session."""
    return "OK"
