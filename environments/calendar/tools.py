from sqlite3 import Connection
from typing import Any

from reflex_factory import ToolError


def book_meeting(db: Connection, title: str, day: str) -> Any:
    """Book a meeting on a weekday."""
    query = "INSERT INTO meetings VALUES (new_id('M'), ?, ?) RETURNING code"
    return {"booked": True, **db.execute(query, (title, day)).fetchone()}


def cancel_meeting(db: Connection, code: str) -> Any:
    """Cancel a meeting."""
    meeting = db.execute("DELETE FROM meetings WHERE code = ? RETURNING title", (code,)).fetchone()
    if meeting is None:
        raise ToolError(f"no meeting has the code {code}")
    return {"cancelled": meeting["title"]}


def show_agenda(db: Connection, day: str) -> str:
    """Show the meetings on a weekday."""
    meetings = db.execute("SELECT * FROM meetings WHERE day = ? ORDER BY title", (day,)).fetchall()
    return (
        "; ".join(f"{each['title']} (code {each['code']})" for each in meetings) or "No meetings."
    )


def reconnect_account(db: Connection) -> Any:
    """Reconnect the account with a new access token."""
    return {"connected": True}


def find_contact(db: Connection, name: str) -> Any:
    """Find a contact's phone extension."""
    contact = db.execute("SELECT * FROM contacts WHERE name = ?", (name,)).fetchone()
    if contact is None:
        raise ToolError(f"{name} is not a contact")
    return contact


def search_directory(db: Connection, name: str) -> Any:
    """Search the company directory."""
    return db.execute(
        "SELECT * FROM contacts WHERE instr(lower(name), lower(?))", (name,)
    ).fetchall()
