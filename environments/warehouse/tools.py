from sqlite3 import Connection
from typing import Any

from reflex_factory import ToolError


def _item(db: Connection, sku: str) -> Any:
    item = db.execute("SELECT * FROM items WHERE sku = ?", (sku,)).fetchone()
    if item is None:
        raise ToolError(f"unknown SKU {sku}")
    return item


def sign_in(db: Connection) -> str:
    """Sign in to get new credentials."""
    return "Signed in."


def check_stock(db: Connection, sku: str) -> Any:
    """Check how many units of an item are in stock."""
    return {"units": _item(db, sku)["units"]}


def ship_item(db: Connection, sku: str, quantity: int, city: str) -> Any:
    """Ship units of an item to a city."""
    item = _item(db, sku)
    if not 0 < quantity <= item["units"]:
        raise ToolError(f"the quantity must be between 1 and {item['units']}")
    db.execute("UPDATE items SET units = units - ? WHERE sku = ?", (quantity, sku))
    query = "INSERT INTO shipments VALUES (new_id('SH'), ?, ?, ?) RETURNING tracking"
    return db.execute(query, (item["sku"], quantity, city)).fetchone()


def shipment_history(db: Connection, sku: str) -> Any:
    """Show past shipments of an item."""
    query = "SELECT tracking, quantity, city FROM shipments WHERE sku = ?"
    return {"shipments": db.execute(query, (sku,)).fetchall()}


def move_item(db: Connection, sku: str, shelf: str) -> str:
    """Move an item to another shelf."""
    _item(db, sku)
    db.execute("UPDATE items SET shelf = ? WHERE sku = ?", (shelf, sku))
    return f"Moved to shelf {shelf}."


def scan_shelf(db: Connection, sku: str) -> str:
    """Count an item with the shelf scanner."""
    item = _item(db, sku)
    return f"Counted {item['units']} units on shelf {item['shelf']}."
