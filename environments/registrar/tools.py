from sqlite3 import Connection
from typing import Any

from reflex_factory import ToolError


def _course(db: Connection, course: str) -> Any:
    found = db.execute("SELECT * FROM courses WHERE course = ?", (course,)).fetchone()
    if found is None:
        raise ToolError(f"{course} is not offered")
    return found


def transcript(db: Connection, student: int) -> Any:
    """List the courses that a student has passed."""
    found = db.execute("SELECT passed FROM students WHERE student = ?", (student,)).fetchone()
    if found is None:
        raise ToolError(f"no student has the number {student}")
    return {"passed": [found["passed"]]}


def course_catalog(db: Connection, course: str) -> Any:
    """Look up a course's hall and prerequisite."""
    found = _course(db, course)
    return {"hall": found["hall"], "prerequisite": found["needs"]}


def department_listing(db: Connection, course: str) -> str:
    """Read a course's entry on its department's page."""
    found = _course(db, course)
    return f"Meets in {found['hall']}. Requires {found['needs'] or 'nothing'}."


def timetable(db: Connection, student: int) -> Any:
    """List a student's courses this term."""
    query = "SELECT course, state FROM enrolments WHERE student = ?"
    return db.execute(query, (student,)).fetchall()


def enrol(db: Connection, student: int, course: str) -> str:
    """Enrol a student in a course."""
    query = "INSERT INTO enrolments (student, course) VALUES (?, ?)"
    db.execute(query, (student, _course(db, course)["course"]))
    return "Enrolled."


def withdraw(db: Connection, student: int, course: str) -> str:
    """Withdraw a student from a course. They cannot join it again."""
    query = "UPDATE enrolments SET state = 'withdrawn' WHERE student = ? AND course = ?"
    if not db.execute(query, (student, course)).rowcount:
        raise ToolError(f"{student} does not take {course}")
    return "Withdrawn."


def order_certificate(db: Connection, student: int, copies: int) -> Any:
    """Order printed certificates of enrolment, for a fee."""
    query = "INSERT INTO orders VALUES (new_id('CERT'), ?, ?) RETURNING reference"
    return db.execute(query, (student, copies)).fetchone()


def certificates(db: Connection, student: int) -> Any:
    """List a student's certificate orders."""
    query = "SELECT reference, copies FROM orders WHERE student = ?"
    return db.execute(query, (student,)).fetchall()


def renew_token(db: Connection) -> str:
    """Get a new single sign-on token."""
    return "Renewed."
