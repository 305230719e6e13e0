from sqlite3 import Connection
from typing import Any, Literal

from reflex_factory import ToolError


def _booking(db: Connection, booking: str) -> Any:
    query = "SELECT * FROM bookings JOIN flights USING (flight) WHERE booking = ?"
    found = db.execute(query, (booking,)).fetchone()
    if found is None or found["state"] == "cancelled":
        raise ToolError(f"no active booking {booking}")
    return found


def get_booking(db: Connection, booking: str) -> Any:
    """Show a booking's flight, route, day, fare and seat."""
    return _booking(db, booking)


def find_flight(db: Connection, route: str, day: str) -> Any:
    """Find the flight on a route, such as OSL-LIS, on a weekday."""
    query = "SELECT flight FROM flights WHERE route = upper(?) AND day = ? COLLATE NOCASE"
    found = db.execute(query, (route, day)).fetchone()
    if found is None:
        raise ToolError(f"nothing flies {route} on {day}")
    return found


def seat_map(db: Connection, flight: str) -> Any:
    """Show a flight's first free window seat."""
    seats = db.execute("SELECT seat FROM bookings WHERE flight = ?", (flight,)).fetchall()
    taken = {row["seat"] for row in seats}
    return {"free_window": next(f"{n}F" for n in range(7, 99) if f"{n}F" not in taken)}


def change_flight(db: Connection, booking: str, flight: str) -> Any:
    """Move a booking to another flight. Its seat is given up."""
    _booking(db, booking)
    db.execute("UPDATE bookings SET flight = ?, seat = NULL WHERE booking = ?", (flight, booking))
    return {"flight": flight, "seat": None}


def choose_seat(db: Connection, booking: str, seat: str) -> str:
    """Reserve a seat."""
    _booking(db, booking)
    db.execute("UPDATE bookings SET seat = upper(?) WHERE booking = ?", (seat, booking))
    return f"Seat {seat.upper()} is reserved."


def buy_extra(db: Connection, booking: str, kind: Literal["bag", "meal", "lounge"]) -> Any:
    """Charge the passenger for one extra."""
    query = "INSERT INTO extras VALUES (new_id('RC'), ?, ?) RETURNING receipt"
    return db.execute(query, (_booking(db, booking)["booking"], kind)).fetchone()


def list_extras(db: Connection, booking: str) -> Any:
    """List the extras that were bought for a booking."""
    return db.execute("SELECT receipt, kind FROM extras WHERE booking = ?", (booking,)).fetchall()


def cancel_booking(db: Connection, booking: str) -> str:
    """Cancel a booking for good."""
    _booking(db, booking)
    db.execute("UPDATE bookings SET state = 'cancelled', seat = NULL WHERE booking = ?", (booking,))
    return "Cancelled."


def agent_login(db: Connection) -> str:
    """Log in to the reservation system again."""
    return "Logged in."
