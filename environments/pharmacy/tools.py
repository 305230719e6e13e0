from sqlite3 import Connection
from typing import Any, Literal

from reflex_factory import ToolError


def _one(db: Connection, table: str, column: str, value: str) -> Any:
    found = db.execute(f"SELECT * FROM {table} WHERE {column} = ?", (value,)).fetchone()
    if found is None:
        raise ToolError(f"{value} is not on file")
    return found


def prescription(db: Connection, rx: str) -> Any:
    """Read a prescription: its patient, drug and remaining refills."""
    return _one(db, "prescriptions", "rx", rx)


def patient_record(db: Connection, patient: str) -> Any:
    """Read a patient's allergies."""
    allergy = _one(db, "patients", "patient", patient)["allergy"]
    return {"allergies": [allergy] if allergy else []}


def shelf_count(db: Connection, drug: str) -> Any:
    """Count the packs of a drug on the shelf and on order."""
    return _one(db, "drugs", "drug", drug)


def dispense(db: Connection, rx: str) -> Any:
    """Hand out one pack, which uses one refill."""
    found = _one(db, "prescriptions", "rx", rx)
    db.execute("UPDATE prescriptions SET refills = refills - 1 WHERE rx = ?", (rx,))
    db.execute("UPDATE drugs SET packs = packs - 1 WHERE drug = ?", (found["drug"],))
    query = "INSERT INTO dispensed VALUES (new_id('LB'), ?) RETURNING label"
    return db.execute(query, (found["rx"],)).fetchone()


def dispensing_log(db: Connection, rx: str) -> Any:
    """List the labels that were printed today for a prescription and its patient's others."""
    query = (
        "SELECT label, rx FROM dispensed JOIN prescriptions USING (rx) "
        "WHERE patient = (SELECT patient FROM prescriptions WHERE rx = ?)"
    )
    return {"today": db.execute(query, (rx,)).fetchall()}


def reorder(db: Connection, drug: str, packs: int) -> str:
    """Set how many packs of a drug are on order from the wholesaler."""
    _one(db, "drugs", "drug", drug)
    db.execute("UPDATE drugs SET on_order = ? WHERE drug = ?", (packs, drug))
    return f"{packs} packs are on order."


def text_patient(db: Connection, patient: str, notice: Literal["ready", "delayed"]) -> Any:
    """Send a patient a standard text message."""
    query = "INSERT INTO messages VALUES (new_id('SMS'), ?, ?) RETURNING message"
    return db.execute(
        query, (_one(db, "patients", "patient", patient)["patient"], notice)
    ).fetchone()


def messages_to(db: Connection, patient: str) -> Any:
    """List the text messages that a patient was sent."""
    query = "SELECT message, notice FROM messages WHERE patient = ?"
    return {"sent": db.execute(query, (patient,)).fetchall()}


def badge_in(db: Connection) -> str:
    """Scan the staff badge to open a new session."""
    return "Session opened."
