from posixpath import dirname
from sqlite3 import Connection
from typing import Any, Literal

from reflex_factory import ToolError


def _object(db: Connection, key: str) -> Any:
    found = db.execute("SELECT * FROM objects WHERE key = ?", (key,)).fetchone()
    if found is None:
        raise ToolError(f"NoSuchKey: {key}")
    return found


def stat(db: Connection, key: str) -> str:
    """Print an object's size, storage class and hold."""
    found = _object(db, key)
    return f"bytes={found['bytes']} class={found['class']} hold={found['hold'] or 'none'}"


def inventory_entry(db: Connection, key: str) -> str:
    """Print an object's line of the inventory: key, bytes, class, hold."""
    return " | ".join(str(value or "-") for value in _object(db, key).values())


def copy_object(db: Connection, key: str, target: str) -> str:
    """Copy an object to a key that is not in use."""
    size = _object(db, key)["bytes"]
    db.execute("INSERT INTO objects (key, bytes) VALUES (?, ?)", (target, size))
    return f"copied {size} bytes"


def delete_object(db: Connection, key: str) -> str:
    """Delete an object and its links, for good."""
    _object(db, key)
    db.execute("DELETE FROM objects WHERE key = ?", (key,))
    return "deleted"


def set_class(db: Connection, key: str, storage_class: Literal["hot", "cold"]) -> str:
    """Change an object's storage class."""
    _object(db, key)
    db.execute("UPDATE objects SET class = ? WHERE key = ?", (storage_class, key))
    return f"class={storage_class}"


def share(db: Connection, key: str, hours: int) -> Any:
    """Make a public link that lasts some hours."""
    _object(db, key)
    query = "INSERT INTO links VALUES (new_id('lnk'), ?, ?) RETURNING token"
    return db.execute(query, (key, hours)).fetchone()


def links_of(db: Connection, key: str) -> str:
    """Print the public links to an object and to the others in its folder."""
    links = db.execute("SELECT * FROM links ORDER BY key").fetchall()
    near = [link for link in links if dirname(link["key"]) == dirname(key)]
    return (
        "; ".join(f"{link['token']} {link['key']} {link['hours']}h" for link in near) or "no links"
    )
