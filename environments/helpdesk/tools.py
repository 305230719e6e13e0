from sqlite3 import Connection
from typing import Any

from reflex_factory import ToolError


def get_ticket(db: Connection, ticket_id: str) -> Any:
    """Look up a ticket's subject, customer and agent."""
    query = "SELECT customer, subject, agent FROM tickets WHERE id = ?"
    ticket = db.execute(query, (ticket_id,)).fetchone()
    if ticket is None:
        raise ToolError(f"there is no ticket {ticket_id}")
    return ticket


def read_ticket_backup(db: Connection, ticket_id: str) -> Any:
    """Read the backup copy of a ticket."""
    return {"copy": get_ticket(db, ticket_id)}


def list_tickets(db: Connection, customer: str) -> Any:
    """List tickets by customer name."""
    query = "SELECT id AS ticket_id, subject FROM tickets WHERE customer = ?"
    return db.execute(query, (customer,)).fetchall()


def create_ticket(db: Connection, customer: str, subject: str) -> Any:
    """Create a new ticket."""
    query = "INSERT INTO tickets VALUES (new_id('T'), ?, ?, NULL) RETURNING id AS new_ticket_id"
    return db.execute(query, (customer, subject)).fetchone()


def assign_ticket(db: Connection, ticket_id: str, agent: str) -> Any:
    """Assign a ticket to an agent."""
    get_ticket(db, ticket_id)
    db.execute("UPDATE tickets SET agent = ? WHERE id = ?", (agent, ticket_id))
    return {"assigned_to": agent}


def renew_session(db: Connection) -> Any:
    """Renew the login session."""
    return {"session": "renewed"}
