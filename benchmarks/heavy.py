"""The data stages on heavy episodes, at one size and at ten times that, on a scripted endpoint.

    python -m benchmarks.heavy [ENVIRONMENTS ...]

Each environment has 20 tools and 12 tasks. A task takes 15 calls, and each read returns 4 KB.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.scale import compare
from reflex_factory.store.user_files import as_yaml

SECTIONS, CALLS, TASKS, ENTRIES = 18, 15, 12, 50
READ = '''
def read_section_{number}(db: Connection, site: str) -> Any:
    """Read section {number} of a site's inspection file."""
    query = "SELECT entry, finding FROM entries WHERE site = ? AND section = {number}"
    return db.execute(query, (site,)).fetchall()
'''
TOOLS = '''from sqlite3 import Connection
from typing import Any

def list_reviews(db: Connection, site: str) -> Any:
    """List a site's reviews."""
    return db.execute("SELECT id FROM reviews WHERE site = ?", (site,)).fetchall()

def file_review(db: Connection, site: str) -> Any:
    """File a review of a site."""
    query = "INSERT INTO reviews VALUES (new_id('R'), ?) RETURNING id"
    return db.execute(query, (site,)).fetchone()
'''
DATABASE = f"""
CREATE TABLE reviews (id TEXT PRIMARY KEY, site TEXT);
CREATE VIEW numbers AS
  WITH RECURSIVE counted(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < {ENTRIES})
  SELECT n FROM counted;
CREATE VIEW sites AS SELECT 'S-' || (100 + n) AS site FROM numbers WHERE n <= {TASKS};
CREATE VIEW entries AS
  SELECT site, a.n AS section, b.n AS entry,
    printf('Fitting %d of row %d at %s was found in working order', b.n, a.n, site) AS finding
  FROM sites, numbers a, numbers b;
"""


def write_environment(folder: Path) -> Path:
    reads = [f"read_section_{number}" for number in range(1, SECTIONS + 1)]
    traits = {name: {"read_only": True} for name in (*reads, "list_reviews")}
    spec = {
        "format_version": 1,
        "description": "Inspection files of building sites.",
        "tools": traits | {"file_review": {"read_back": "list_reviews"}},
    }
    steps = [*reads[: CALLS - 1], "file_review"]
    template = {
        "name": "review",
        "query": "SELECT site FROM sites",
        "instruction": [f"Read sections 1 to {CALLS - 1} of {{site}}, and file a review of it."],
        "plan": [{"tool": name, "arguments": {"site": "{site}"}} for name in steps],
    }
    files = {
        "env.yaml": as_yaml(spec),
        "tasks.yaml": as_yaml([template]),
        "database.sql": DATABASE,
        "tools.py": TOOLS + "".join(READ.format(number=n) for n in range(1, SECTIONS + 1)),
    }
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        source = write_environment(Path(scratch, "inspections"))
        compare([int(each) for each in sys.argv[1:]] or [2, 20], source, max_calls=CALLS + 6)
