"""Traits that remove protection, on tools whose reads show only part of their state."""

import json
import sys

import pytest

from tests.support.command import run_command

MAIL = """
import json
INBOX = {f"M-{n}": {"mail_id": f"M-{n}", "subject": s, "label": "new"}
         for n, s in zip((41, 52, 63, 74), ("Rent", "Tyres", "Lunch", "Visa"))}
SENT, FAXED, VISITS = [], [], []

def search_mail() -> str:
    "Search all mail."
    return json.dumps([*INBOX.values(), *SENT][:5])

def get_mail(mail_id: str) -> str:
    "Get a mail."
    return json.dumps(INBOX[mail_id])

def forward_mail(mail_id: str) -> str:
    "Forward a mail."
    SENT.append({"subject": "Fwd " + INBOX[mail_id]["subject"]})
    return "Done."

def add_draft(subject: str) -> str:
    "Add a draft."
    SENT.append({"subject": subject})
    return "Done."

def fax(mail_id: str) -> str:
    "The mail, by fax."
    FAXED.append(mail_id)
    return json.dumps(INBOX[mail_id])

def check_attendance(name: str) -> str:
    "Check a visitor off."
    VISITS.append(name)
    return "Done."

def set_label(mail_id: str, label: str) -> str:
    "Set a mail's label."
    INBOX[mail_id]["label"] = label
    return "Done."

if __name__ == "__main__":
    import inspect
    from mcp.server.mcpserver import MCPServer
    server = MCPServer("mail", log_level="CRITICAL")
    for tool in [value for value in globals().values() if inspect.isfunction(value)]:
        server.add_tool(tool, structured_output=False)
    server.run()
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "source", [["mail.py"], ["--reset", "true", "--", sys.executable, "mail.py"]]
)
def test_no_change_through_a_capped_read_is_no_evidence(tmp_path, source):
    (tmp_path / "mail.py").write_text(MAIL)
    run_command("env", "add", "own", *source, cwd=tmp_path)
    explored = run_command("env", "explore", "./own", "--tasks", 1, "--json", cwd=tmp_path)
    tools = json.loads(explored.stdout)["tools"]
    reads = {name for name, traits in tools.items() if traits["read_only"]}
    assert reads == {"search_mail", "get_mail"}
    assert {name for name, traits in tools.items() if traits["idempotent"]} - reads == {"set_label"}


NOTES = """
import json
NOTES = {f"N-{n}": {"note_id": f"N-{n}", "text": "milk", "credit": 1} for n in (41, 52, 63)}

def list_notes() -> str:
    "List the notes."
    return json.dumps([*NOTES.values()])

def edit_note(note_id: str) -> str:
    "Replace milk with eggs."
    if "milk" not in NOTES[note_id]["text"]:
        raise ValueError("The old text was not found.")
    NOTES[note_id]["text"] = "eggs"
    return "Done."

def spend_credit(note_id: str) -> str:
    "Spend one credit."
    if not NOTES[note_id]["credit"]:
        raise ValueError("Too little credit.")
    NOTES[note_id]["credit"] -= 1
    return "Done."

def archive_note(note_id: str) -> str:
    "Archive a note."
    if NOTES[note_id].get("archived"):
        raise ValueError("It is already archived.")
    NOTES[note_id]["archived"] = True
    return "Done."
"""


def test_a_repeat_that_is_refused_only_for_these_arguments_is_no_evidence(tmp_path):
    (tmp_path / "notes.py").write_text(NOTES)
    run_command("env", "add", "own", "notes.py", cwd=tmp_path)
    explored = run_command("env", "explore", "./own", "--tasks", 1, "--json", cwd=tmp_path)
    tools = json.loads(explored.stdout)["tools"]
    marked = {name for name, traits in tools.items() if traits["idempotent"]}
    assert marked - {"list_notes"} == {"archive_note"}
