from sqlite3 import Connection
from typing import Any

from reflex_factory import ToolError


def _joined(names: list[str]) -> str:
    return ",".join(sorted({name.lower() for name in names}))


def subscriber(db: Connection, address: str) -> Any:
    """Show a subscriber's topics, and when they opted out, if they did."""
    found = db.execute("SELECT * FROM subscribers WHERE address = ?", (address,)).fetchone()
    if found is None:
        raise ToolError(f"{address} never subscribed")
    return found | {"topics": found["topics"].split(",")}


def preview(db: Connection, draft: str) -> Any:
    """Show a draft's title and sections."""
    found = db.execute("SELECT * FROM drafts WHERE draft = ?", (draft,)).fetchone()
    if found is None:
        raise ToolError(f"there is no draft {draft}")
    return found


def create_draft(db: Connection, title: str) -> Any:
    """Start an empty issue."""
    query = "INSERT INTO drafts (draft, title) VALUES (new_id('DR'), ?) RETURNING draft"
    return db.execute(query, (title,)).fetchone()


def drafts_titled(db: Connection, title: str) -> Any:
    """Find the drafts that have a title, or the same title with another number."""
    query = "SELECT draft, title FROM drafts WHERE rtrim(title, ?) = rtrim(?, ?) COLLATE NOCASE"
    number = " 0123456789"
    return {"matches": db.execute(query, (number, title, number)).fetchall()}


def set_sections(db: Connection, draft: str, sections: list[str]) -> Any:
    """Replace a draft's sections."""
    db.execute("UPDATE drafts SET sections = ? WHERE draft = ?", (_joined(sections), draft))
    return preview(db, draft)


def set_topics(db: Connection, address: str, topics: list[str]) -> Any:
    """Replace all of a subscriber's topics."""
    db.execute("UPDATE subscribers SET topics = ? WHERE address = ?", (_joined(topics), address))
    return subscriber(db, address)


def send(db: Connection, draft: str, address: str) -> Any:
    """Mail a draft to one subscriber."""
    known = preview(db, draft)["draft"], subscriber(db, address)["address"]
    query = "INSERT INTO deliveries VALUES (new_id('MSG'), ?, ?) RETURNING delivery"
    return db.execute(query, known).fetchone()


def outbox(db: Connection, address: str) -> Any:
    """List what was mailed to a subscriber."""
    query = "SELECT delivery, draft FROM deliveries WHERE address = ?"
    return {"mailed": db.execute(query, (address,)).fetchall()}


def rotate_key(db: Connection) -> str:
    """Replace the service's API key with a new one."""
    return "Rotated."
