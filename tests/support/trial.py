"""An environment of a few lines, for cases that no built-in has."""

import json

from reflex_factory.episodes.variants.drawing import load_cases
from reflex_factory.schemas.settings import Settings
from tests.support.cases import wait

DATABASE = """
CREATE TABLE things (name TEXT PRIMARY KEY, value);
INSERT INTO things VALUES ('CR-8', 'D4'), ('PX-3', 12), ('cold-a', -18), ('TEA-2', 64);
CREATE TABLE labels (id TEXT PRIMARY KEY, jar TEXT, at TEXT);
INSERT INTO labels VALUES ('L-7', 'pear', '');
CREATE TABLE notes (label_id TEXT, text TEXT);
"""
TOOLS = """
def look(db, name: str):
    "Look one thing up."
    return db.execute("SELECT * FROM things WHERE name = ?", (name,)).fetchone()

def fetch(db, key: str, form: str):
    "The same, with other arguments."
    return {form: look(db, key)["value"]}

def put(db, name: str, value: str):
    "Set a thing."
    db.execute("UPDATE things SET value = ? WHERE name = ?", (value, name))
    return "Set."

def print_label(db, jar: str):
    "Print a label."
    query = "INSERT INTO labels VALUES (new_id('L'), ?, now()) RETURNING id"
    return db.execute(query, (jar,)).fetchone()

def annotate(db, label: str, text: str):
    "Add a note to a label."
    db.execute("INSERT INTO notes VALUES (?, ?)", (label, text))
    return "Noted."

def search_labels(db, pattern: str):
    "Find labels."
    return db.execute("SELECT id, jar FROM labels WHERE jar LIKE ?", (pattern,)).fetchall()

def ring_bell(db):
    "Leaves no trace."
    return "Rung."
"""
READS = {name: {"read_only": True} for name in ("look", "fetch", "search_labels")}


def step(tool, **arguments):
    return {"tool": tool, "arguments": arguments}


def write_trial(folder, tasks, tools=None, **spec):
    folder.mkdir()
    spec = {"description": "A trial.", "tools": READS | (tools or {}), **spec}
    (folder / "database.sql").write_text(DATABASE)
    (folder / "tools.py").write_text(TOOLS)
    (folder / "env.yaml").write_text(json.dumps(spec))
    named = [{"name": f"t{number}", **task} for number, task in enumerate(tasks)]
    (folder / "tasks.yaml").write_text(json.dumps(named))
    return folder


def trial_cases(tmp_path, instruction, *plan, tools=None, spec=None, **task):
    """One task's cases, the clean one first."""
    tasks = [{"instruction": instruction, "plan": plan, **task}]
    folder = write_trial(tmp_path / "trial", tasks, tools, **(spec or {}))
    return list(wait(load_cases(folder, Settings(faults={"variants": 30}))))
