from sqlite3 import Connection
from typing import Any

from reflex_factory import ToolError


def _vehicle(db: Connection, vehicle: str) -> Any:
    found = db.execute("SELECT * FROM vehicles WHERE id = ?", (vehicle,)).fetchone()
    if found is None:
        raise ToolError(f"the fleet has no vehicle {vehicle}")
    return found


def _known(db: Connection, table: str, name: str) -> Any:
    found = db.execute(f"SELECT name FROM {table} WHERE name = ?", (name,)).fetchone()
    if found is None:
        names = ", ".join(row["name"] for row in db.execute(f"SELECT name FROM {table}"))
        raise ToolError(f"{name} is not one of the {table}: {names}")
    return found["name"]


def driver_assign(db: Connection, vehicle: str, driver: str) -> str:
    """Assign a driver to a vehicle."""
    return f"OK, {vehicle_update(db, vehicle, driver)['record']['driver']} is assigned."


def fuel_list(db: Connection, vehicle: str) -> str:
    """List the refuellings already logged for a vehicle."""
    query = "SELECT receipt, liters FROM fills WHERE vehicle = ? ORDER BY receipt"
    fills = db.execute(query, (_vehicle(db, vehicle)["id"],))
    return "\n".join(f"receipt {fill['receipt']}: {fill['liters']:g} liters" for fill in fills)


def fuel_log(db: Connection, vehicle: str, liters: float) -> Any:
    """Log a new refuelling of a vehicle."""
    query = "INSERT INTO fills VALUES (new_id('FUEL'), ?, ?) RETURNING receipt"
    return {"ok": True, **db.execute(query, (_vehicle(db, vehicle)["id"], liters)).fetchone()}


def repair_list(db: Connection) -> Any:
    """List the repair jobs already requested, for all vehicles."""
    jobs = db.execute("SELECT job AS job_id, vehicle, part FROM repairs").fetchall()
    return {"workshop": {"open_jobs": jobs}}


def repair_request(db: Connection, vehicle: str, part: str) -> Any:
    """Request a new repair of a vehicle's part."""
    query = "INSERT INTO repairs VALUES (new_id('JOB'), ?, ?) RETURNING job AS job_id"
    job = db.execute(query, (_vehicle(db, vehicle)["id"], _known(db, "parts", part))).fetchone()
    return {**job, "workshop": {"state": "accepted"}}


def spare_find(db: Connection) -> Any:
    """Find which vehicle is the spare."""
    return db.execute("SELECT id AS spare FROM vehicles WHERE spare").fetchone()


def tracker_read(db: Connection, vehicle: str) -> Any:
    """Read a vehicle's tracker: odometer and current town."""
    found = _vehicle(db, vehicle)
    return {"odometer": {"km": found["odometer"]}, "position": {"town": found["town"]}}


def vehicle_locate(db: Connection, vehicle: str) -> str:
    """Find where a vehicle is now."""
    return f"The vehicle is in {_vehicle(db, vehicle)['town']}."


def vehicle_update(db: Connection, vehicle: str, driver: str = "", note: str = "") -> Any:
    """Edit a vehicle's record: its driver or its note."""
    found = _vehicle(db, vehicle)
    query = "UPDATE vehicles SET driver = ?, note = ? WHERE id = ? RETURNING driver, note"
    name = _known(db, "drivers", driver) if driver else found["driver"]
    return {"record": db.execute(query, (name, note or found["note"], found["id"])).fetchone()}
