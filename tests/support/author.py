"""A scripted model that writes a small environment, well or with a planted defect."""

import json
import re

from tests.support.endpoint import say

SCHEMA = """CREATE TABLE pets (id TEXT PRIMARY KEY, owner TEXT NOT NULL, vet_id TEXT NOT NULL);
CREATE TABLE visits (id TEXT PRIMARY KEY, pet_id TEXT NOT NULL REFERENCES pets, day TEXT NOT NULL);
"""
TOOLS = '''from reflex_factory import ToolError


def find_pet(db, owner: str):
    """Find an owner's pet."""
    pet = db.execute("SELECT id AS pet_id, vet_id FROM pets WHERE owner = ?", (owner,)).fetchone()
    if pet is None:
        raise ToolError("no such owner")
    return pet


def book_visit(db, pet_id: str, day: str):
    """Book a visit."""
    query = "INSERT INTO visits VALUES (new_id('V'), ?, ?) RETURNING id AS visit_id"
    return db.execute(query, (pet_id, day)).fetchone()


def list_visits(db, pet_id: str):
    """List a pet's visits."""
    return db.execute("SELECT id, day FROM visits WHERE pet_id = ?", (pet_id,)).fetchall()


def cancel_visit(db, visit_id: str):
    """Cancel a visit."""
    if not db.execute("UPDATE visits SET day = 'never' WHERE id = ?", (visit_id,)).rowcount:
        raise ToolError("no such visit")
    return "Cancelled."
'''
TESTS = """def test_visit(call, db):
    pet = call("find_pet", owner="owner1")["pet_id"]
    visit = call("book_visit", pet_id=pet, day="Monday")["visit_id"]
    call("cancel_visit", visit_id=visit)
    assert call("list_visits", pet_id=pet)[0]["day"] == "never"
"""
OUTLINE = """description: A vet's diary.
tools:
  find_pet: {read_only: true}
  list_visits: {read_only: true}
  book_visit: {read_back: list_visits}
examples:
  day: [Monday, Tuesday, Friday]
"""
GOOD = f"```python\n{TOOLS}```\n```python\n{TESTS}```\n```yaml\n{OUTLINE}```"


def database(pets):
    rows = ", ".join(f"('P-{n}', 'owner{n}', 'D-{n + 50}')" for n in range(1, pets + 1))
    return f"```sql\n{SCHEMA}INSERT INTO pets VALUES {rows};\n```"


class Author:
    """`defect` is an edit to the good reply. Feedback mends it, unless the topic is hopeless."""

    def __init__(self, *defect):
        self.defect = defect
        self.feedback = []

    def __call__(self, body):
        prompt, *later = (each["content"] for each in body["messages"])
        self.feedback += later[1:]
        if "Say exactly" in prompt:
            walks = prompt.split("\nRequest ")[1:]
            return say(json.dumps([self._instruction(walk) for walk in walks]))
        reply = (
            GOOD if prompt.startswith("Write the tools") else database(prompt.count("'owner") + 6)
        )
        if "hopeless" in prompt:
            return say(reply.replace("def find_pet(db, owner: str):", "def find_pet(db"))
        return say(reply.replace(*self.defect) if self.defect and not later else reply)

    def _instruction(self, walk):
        given = json.loads(re.search(r"Say exactly: (.*)", walk)[1])
        steps = re.findall(r"^  (\w+)\(", walk, re.MULTILINE)
        asked = re.findall(r"last result's (\w+)", walk)
        return f"Please {' then '.join(steps)} for {' and '.join(given)}. {' '.join(asked)}?"
