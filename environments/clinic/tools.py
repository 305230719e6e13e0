# ruff: noqa: N802
# A function's name is its tool's, and this API is in camelCase.
from sqlite3 import Connection
from typing import Any, Literal

from reflex_factory import ToolError


def _patient(db: Connection, patient_id: str) -> Any:
    patient = db.execute("SELECT * FROM patients WHERE id = ?", (patient_id,)).fetchone()
    if patient is None:
        raise ToolError(f"no patient is registered as {patient_id}")
    return patient


def _offered(db: Connection, table: str, name: str) -> str:
    names = [row["name"] for row in db.execute(f"SELECT name FROM {table}")]
    if name.lower() not in names:
        raise ToolError(f"{name} is not offered; choose from {', '.join(names)}")
    return name.lower()


def whoIsOnCall(db: Connection) -> str:
    """Name the doctor who is on call."""
    return f"Dr. {db.execute('SELECT doctor FROM on_call').fetchone()['doctor']} is on call."


def renewSession(db: Connection) -> str:
    """Renew an expired login."""
    return "Session renewed."


def listLabOrders(db: Connection, patientId: str) -> Any:
    """List the lab tests already ordered for a patient."""
    query = "SELECT id AS orderId, test FROM lab_orders WHERE patient = ?"
    orders = db.execute(query, (_patient(db, patientId)["id"],)).fetchall()
    return {"data": {"orders": orders}, "total": len(orders)}


def orderLabTest(db: Connection, patientId: str, test: str) -> Any:
    """Order a new lab test for a patient."""
    query = "INSERT INTO lab_orders VALUES (new_id('LAB'), ?, ?) RETURNING id AS orderId, test"
    values = (_patient(db, patientId)["id"], _offered(db, "tests", test))
    return db.execute(query, values).fetchone()


def checkInPatient(db: Connection, patientId: str) -> Any:
    """Check in a patient who has arrived."""
    setVisitStatus(db, patientId, "checked_in")
    return {"ok": True}


def getInsurance(db: Connection, patientId: str) -> Any:
    """Get a patient's insurer and policy number."""
    patient = _patient(db, patientId)
    return {"coverage": {"insurer": patient["insurer"], "policyNumber": patient["policy"]}}


def createReferral(db: Connection, patientId: str, specialty: str) -> Any:
    """Refer a patient to a specialty."""
    query = "INSERT INTO referrals VALUES (new_id('REF'), ?, ?) RETURNING id AS referralId"
    values = (_patient(db, patientId)["id"], _offered(db, "specialties", specialty))
    return {**db.execute(query, values).fetchone(), "letter": {"sent": True}}


def setVisitStatus(
    db: Connection, patientId: str, status: Literal["expected", "checked_in", "left"]
) -> Any:
    """Set the status of a patient's visit directly."""
    query = "UPDATE patients SET visit = ? WHERE id = ?"
    db.execute(query, (status, _patient(db, patientId)["id"]))
    return {"visit": {"status": status}}


def listReferrals(db: Connection) -> Any:
    """List the referrals already made, for all patients."""
    query = "SELECT id AS referralId, patient AS patientId, specialty FROM referrals"
    return {"referrals": db.execute(query).fetchall()}
