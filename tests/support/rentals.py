"""A bicycle rental as plain functions. Some of their names say the wrong thing, or nothing."""

import uuid
from typing import Literal

BIKES, RENTALS, QUEUE, LETTERS = {}, {}, [], []


def reset():
    for each in (BIKES, RENTALS, QUEUE, LETTERS):
        each.clear()
    for number, model in enumerate(["Swift", "Mule", "Comet", "Otter", "Bolt", "Crane"]):
        code = f"BK-{31 + 7 * number}"
        BIKES[code] = {
            "bike_id": code,
            "model": model,
            "dock": f"D{number + 4}",
            "rate": 14 + number,
        }
    QUEUE.extend(f"Repair {number}" for number in range(40, 99))
    LETTERS.extend({"subject": each, "seen": False} for each in ("Tyres", "Locks"))


def _bike(code):
    if code not in BIKES:
        raise LookupError(f"no bike {code}")
    return BIKES[code]


def list_bikes():
    """List the bikes."""
    return [{"bike_id": code, "model": each["model"]} for code, each in BIKES.items()]


def get_bike(bike_id: str):
    """Get a bike."""
    return _bike(bike_id)


async def bike_card(code: str):
    """The card on a bike's frame."""
    return {"card": _bike(code)}


def set_rate(bike_id: str, rate: int):
    """Set a bike's hourly rate."""
    _bike(bike_id)["rate"] = rate
    return {"ok": True}


def rent(bike_id: str, customer: str, plan: Literal["hour", "day"] = "hour"):
    """Rent a bike to a customer."""
    rental = {"rental_id": str(uuid.uuid4()), "bike_id": _bike(bike_id)["bike_id"], "plan": plan}
    RENTALS[rental["rental_id"]] = rental | {"customer": customer, "state": "open"}
    return {"rental_id": rental["rental_id"]}


def find_rentals(name: str):
    """Find the rentals of a customer."""
    return [each for each in RENTALS.values() if each["customer"] == name]


def close_rental(rental_id: str):
    """Close a rental."""
    if rental_id not in RENTALS:
        return {"error": "no such rental"}
    RENTALS[rental_id]["state"] = "closed"
    return {"ok": True}


def get_next_job():
    """Get the next job for the workshop."""
    return {"job": QUEUE.pop(0)}


def read_letters(mark_seen: bool = False):
    """Read the post."""
    shown = [dict(each) for each in LETTERS]
    for each in LETTERS if mark_seen else ():
        each["seen"] = True
    return shown


def page_mechanic(message: str):
    """Wakes whoever is on call."""
    return {"status": "ok"}


reset()
