from sqlite3 import Connection
from typing import Any

from reflex_factory import ToolError


def _account(db: Connection, number: str) -> Any:
    account = db.execute("SELECT * FROM accounts WHERE number = ?", (number,)).fetchone()
    if account is None:
        raise ToolError(f"account {number} does not exist")
    return account


def get_balance(db: Connection, account: str) -> Any:
    """Get the balance of an account."""
    return {"balance": _account(db, account)["balance"], "currency": "USD"}


def pay_bill(db: Connection, account: str, payee: str, amount: float) -> Any:
    """Pay a bill from an account."""
    source = _account(db, account)
    if amount > source["balance"]:
        raise ToolError("insufficient funds")
    db.execute("UPDATE accounts SET balance = balance - ? WHERE number = ?", (amount, account))
    query = "INSERT INTO payments VALUES (new_id('PAY'), ?, ?, ?) RETURNING reference"
    return {"status": "paid", **db.execute(query, (source["number"], payee, amount)).fetchone()}


def freeze_card(db: Connection, card: str) -> Any:
    """Freeze a payment card."""
    if not db.execute("UPDATE cards SET frozen = 1 WHERE id = ?", (card,)).rowcount:
        raise ToolError(f"card {card} does not exist")
    return {"card": card, "frozen": True}


def recent_payments(db: Connection, account: str) -> Any:
    """See the payments made from an account."""
    query = "SELECT reference, payee, amount FROM payments WHERE account = ?"
    return db.execute(query, (account,)).fetchall()


def get_statement(db: Connection, account: str) -> str:
    """Get an account's statement, with its closing balance."""
    found = _account(db, account)
    return f"Statement for {found['number']}. Closing balance: {found['balance']:.2f} USD."


def reauthenticate(db: Connection) -> Any:
    """Authenticate with the bank again."""
    return {"authenticated": True}
