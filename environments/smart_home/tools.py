from sqlite3 import Connection
from typing import Any, Literal

from reflex_factory import ToolError


def _room(db: Connection, room: str) -> Any:
    found = db.execute("SELECT * FROM rooms WHERE room = ?", (room,)).fetchone()
    if found is None:
        raise ToolError(f"the house has no {room}")
    return found


def _set(db: Connection, room: str, setting: str, value: int | str) -> Any:
    _room(db, room)
    db.execute(f"UPDATE rooms SET {setting} = ? WHERE room = ?", (value, room))
    return {"ack": {setting: value}}


def room_status(db: Connection, room: str) -> Any:
    """Ask the hub for a room's climate, lights, blinds and sensor."""
    found = _room(db, room)
    climate = {"now": found["measured"], "target": found["target"], "limit": found["highest"]}
    return {"climate": climate} | {key: found[key] for key in ("lights", "blinds", "sensor")}


def poll_sensors(db: Connection, room: str) -> str:
    """Ask a room's own sensor, without the hub."""
    found = _room(db, room)
    return f"{found['sensor']}: {found['measured']} C, limit {found['highest']} C"


def set_thermostat(db: Connection, room: str, celsius: int) -> Any:
    """Set a room's target temperature."""
    return _set(db, room, "target", celsius)


def dim_lights(db: Connection, room: str, percent: int) -> Any:
    """Set a room's brightness, where 0 is off."""
    return _set(db, room, "lights", percent)


def move_blinds(db: Connection, room: str, position: Literal["open", "closed"]) -> Any:
    """Open or close a room's blinds."""
    return _set(db, room, "blinds", position)


def add_timer(db: Connection, room: str, minutes: int) -> Any:
    """Have a room's speaker chime after some minutes."""
    query = "INSERT INTO timers VALUES (new_id('tm'), ?, ?) RETURNING timer"
    return db.execute(query, (_room(db, room)["room"], minutes)).fetchone()


def timers(db: Connection, room: str) -> Any:
    """List a room's running timers."""
    return db.execute("SELECT timer, minutes FROM timers WHERE room = ?", (room,)).fetchall()


def factory_reset(db: Connection, sensor: str) -> str:
    """Wipe a sensor, which unpairs it for good."""
    if not db.execute("UPDATE rooms SET paired = 0 WHERE sensor = ?", (sensor,)).rowcount:
        raise ToolError(f"no sensor {sensor} is in range")
    return "Wiped."
