"""The state of an MCP server's folder: databases by row, other files by content."""

import json
import sqlite3
import sys
import time
from contextlib import closing

import pytest

from reflex_factory.envs.admission import admit_tasks
from reflex_factory.envs.folders import load_definition
from reflex_factory.envs.mcp.changes import call_change, file_changes
from reflex_factory.envs.mcp.folder import contents
from reflex_factory.envs.mcp.volatile import FIXED_TIME
from reflex_factory.episodes.case import Case
from reflex_factory.schemas.records import Variant
from reflex_factory.schemas.settings import EnvironmentSettings
from tests.support import ledger
from tests.support.cases import play, use, wait
from tests.support.command import run_command

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE customers (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, city TEXT);
INSERT INTO customers (name, city) VALUES ('Ada', 'Oslo'), ('Ben', 'Rome');
CREATE TABLE tags (name TEXT, owner TEXT, icon BLOB, PRIMARY KEY (owner, name)) WITHOUT ROWID;
INSERT INTO tags VALUES ('red', 'Ada', x'00'), ('blue', 'Ada', x'01');
CREATE TABLE prices (item TEXT PRIMARY KEY, cents);
INSERT INTO prices VALUES ('lamp', 5), ('desk', 9);
CREATE TABLE visits (who, seconds, day DEFAULT CURRENT_DATE, token DEFAULT (random()));
CREATE TABLE attachments (key TEXT PRIMARY KEY, path, at);
CREATE VIRTUAL TABLE pages USING fts5(body);
"""
INSERT = "INSERT INTO customers (name, city) VALUES ('Cleo', 'Lima')"
VISIT = "INSERT INTO visits (who, seconds) VALUES ('{who}', strftime('%s'))"
DATED = "INSERT INTO visits (who, day) VALUES ('Ada', '2001-02-03')"


def template(name, tool, rows=({},), /, **arguments):
    plan = [{"tool": tool, "arguments": arguments}]
    return {"name": name, "rows": rows, "instruction": f"Do the {name}.", "plan": plan}


TASKS = [
    template("insert", "write", sql=INSERT),
    template("visit", "write", [{"who": "Ada"}, {"who": "Ben"}], sql=VISIT),
    template("dated", "write", sql=DATED),
    template("attach", "attach", name="a.pdf"),
    template("binary", "save", name="a.bin", text="one"),
    template("zip", "save", [{"file": "a"}, {"file": "b"}], name="{file}.zip", text="one"),
    template("backup", "save", name="*.bin", text="one"),
]


def execute(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


@pytest.fixture(scope="module")
def admitted(tmp_path_factory):
    root = tmp_path_factory.mktemp("ledger")
    (root / "mine").mkdir()
    execute(root / "mine" / ledger.FILE, SCHEMA)
    server = [sys.executable, ledger.__file__, "mine"]
    run_command(
        "env", "add", "books", "--folder", "mine", "--keep-running", "--", *server, cwd=root
    )
    (root / "books/tasks.yaml").write_text(json.dumps(TASKS))
    with closing(load_definition(root / "books")) as first:
        tasks, rejected = wait(admit_tasks(first, EnvironmentSettings()))
    # Stored tasks are graded by other processes, which have another copy of the folder.
    with closing(load_definition(root / "books")) as definition:
        yield definition, tasks, rejected


def tasks_of(admitted, name):
    found = [task for task in admitted[1] if task.id.startswith(f"books/{name}-")]
    assert found, admitted[2]
    return found


def leaves_the_state(admitted, task, *calls):
    case = Case(admitted[0], task, Variant(id="v", env_id="books", task_id=task.id), 6)
    checks = play(case, *calls, "Done.").verdict.checks
    return checks["state"], checks["no_side_damage"]


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ([INSERT], (True, True)),
        (["insert into \"customers\"(city,name) select 'Lima', 'Cleo';"], (True, True)),
        (["REPLACE INTO customers VALUES (3, 'Cleo', 'Lima')", "VACUUM"], (True, True)),
        (["DELETE FROM customers"], (False, False)),
        ([INSERT.replace("Lima", "Bern")], (False, False)),
        ([INSERT, INSERT], (True, False)),
        ([INSERT, "DROP TABLE visits"], (True, False)),
        (["INSERT INTO nowhere VALUES (1)"], (False, True)),
    ],
)
def test_an_insert_is_judged_by_its_rows(admitted, statements, expected):
    [task] = tasks_of(admitted, "insert")
    assert (task.volatile, task.by_writes) == ([], False)
    calls = [use("write", sql=each) for each in statements]
    assert leaves_the_state(admitted, task, *calls) == expected


def test_clocks_and_random_values_are_left_out_and_the_rest_is_not(admitted):
    for task in tasks_of(admitted, "visit"):
        assert task.volatile == [
            f"ledger.data:visits.{each}" for each in ("day", "seconds", "token")
        ]
        assert list(task.changes[0].values) == ["who"] and not task.by_writes
        assert all(leaves_the_state(admitted, task, *task.plan))
        assert not any(leaves_the_state(admitted, task, use("write", sql=VISIT.format(who="Eli"))))


def test_a_value_that_the_plan_gives_counts_whatever_the_default(admitted):
    [task] = tasks_of(admitted, "dated")
    assert task.volatile == ["ledger.data:visits.token"]
    assert not any(leaves_the_state(admitted, task, use("write", sql=DATED.replace("03", "04"))))


def test_fresh_ids_times_and_the_folder_are_masked_in_values(admitted):
    [task] = tasks_of(admitted, "attach")
    assert task.changes[0].values == {"key": "ID", "path": "/workspace/a.pdf", "at": FIXED_TIME}
    env = admitted[0].open("")
    wait(env.call(task.plan[0]))
    assert wait(env.changes()) == task.changes


def test_a_binary_file_is_compared_by_content(admitted):
    [task] = tasks_of(admitted, "binary")
    assert not task.by_writes and all(leaves_the_state(admitted, task, *task.plan))
    assert not any(leaves_the_state(admitted, task, use("save", name="a.bin", text="two")))


def test_a_file_that_varies_is_judged_by_the_writes(admitted):
    for task in tasks_of(admitted, "zip"):
        assert task.by_writes and task.volatile == [f"file {task.plan[0].arguments['name']}.now"]
        assert all(leaves_the_state(admitted, task, *task.plan))


def test_a_file_whose_name_varies_rejects_its_task(admitted):
    [rejected] = admitted[2]
    assert rejected.id.startswith("books/backup") and rejected.reason == "it varies between runs"


def test_contents_show_tables_with_rows(admitted):
    shown = wait(admitted[0].contents())
    assert "CREATE TABLE" in (text := shown["/workspace/ledger.data:customers"]) and "Oslo" in text
    assert not [name for name in shown if "sqlite_" in name or "pages_" in name]


def test_a_write_that_stands_for_its_effect_is_compared_by_value():
    def change(size):
        return call_change(use("set_size", size=size))

    assert change({"w": 4, "h": [{"a": 1, "b": 2}]}) == change(
        {"h": [{"b": 2.0, "a": 1}], "w": 4.0}
    )
    assert change(4) == change(4.0) != change(4.5)
    assert change([1, 2]) != change([2, 1])


@pytest.fixture
def changes(tmp_path):
    """Gives what has changed in a folder with one database, `db`."""
    execute(tmp_path / "db", SCHEMA)
    start = contents(tmp_path, {})
    return lambda: file_changes(start, contents(tmp_path, start), str)


def kinds(changes):
    return [f"{each.operation} {each.table} {' '.join(each.values)}".strip() for each in changes]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (INSERT, ["insert db:customers id name city"]),
        ("UPDATE tags SET icon = x'02' WHERE name = 'red'", ["update db:tags icon"]),
        ("DELETE FROM tags WHERE name = 'red'", ["delete db:tags"]),
        ("REPLACE INTO prices VALUES ('lamp', 9e999)", ["update db:prices cents"]),
        ("INSERT INTO pages VALUES (CAST(x'ff' AS TEXT))", ["insert db:pages body"]),
        ("CREATE TABLE more (a)", ["insert db:sqlite_schema name sql"]),
        ("CREATE INDEX more ON tags (icon)", ["insert db:sqlite_schema name sql"]),
        ("DROP TABLE customers", ["delete db:sqlite_schema"]),
        ("ALTER TABLE customers ADD tier DEFAULT 'new'", ["update db:sqlite_schema sql"]),
        ("ALTER TABLE customers DROP name", ["update db:sqlite_schema sql"]),
        ("ALTER TABLE customers RENAME city TO town", ["update db:sqlite_schema sql"]),
        ("ANALYZE; VACUUM; PRAGMA journal_mode = DELETE", []),
    ],
)
def test_each_kind_of_change_to_a_database(tmp_path, changes, script, expected):
    execute(tmp_path / "db", script)
    found = changes()
    json.dumps([each.values for each in found], allow_nan=False)
    assert kinds(found) == expected


def test_rows_whose_key_is_null_are_all_seen(tmp_path, changes):
    execute(tmp_path / "db", "INSERT INTO prices VALUES (NULL, 1), (NULL, 1)")
    assert sum(each.values == {"item": None, "cents": 1} for each in changes()) == 2


def test_a_new_table_may_be_spelt_in_any_way_in_a_new_or_empty_file(tmp_path):
    def made(sql, start):
        (tmp_path / "db").unlink(missing_ok=True)
        execute(tmp_path / "db", sql)
        return file_changes(start, contents(tmp_path, {}), str)

    plain = made("CREATE TABLE t (a TEXT, b INT)", {})
    assert kinds(plain) == ["insert db:sqlite_schema name sql"]
    assert (
        made('create table if not exists "t"(\n [a] text, -- one\n b int\n);', {"db": ""}) == plain
    )
    assert made("CREATE TABLE t (a TEXT, b INT NOT NULL)", {}) != plain


@pytest.mark.parametrize("mode", ["WAL", "DELETE"])
def test_a_locked_database_is_read_as_committed_and_is_not_altered(tmp_path, changes, mode):
    with closing(sqlite3.connect(tmp_path / "db", isolation_level=None)) as db:
        db.executescript(f"PRAGMA journal_mode = {mode}; PRAGMA locking_mode = EXCLUSIVE; {INSERT}")
        db.executescript("BEGIN EXCLUSIVE; DELETE FROM customers")
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}
        assert kinds(changes()) == ["insert db:customers id name city"]
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_damaged_or_deleted_database_is_a_file_like_any_other(tmp_path, changes):
    (tmp_path / "db").write_bytes((tmp_path / "db").read_bytes()[:200])
    [damaged] = changes()
    assert damaged.table == "file db" and damaged.values["now"].startswith("binary ")
    (tmp_path / "db").unlink()
    (tmp_path / "my-journal").write_text("Dear diary")
    assert [each.values["now"] for each in changes()] == ["(deleted)", "Dear diary"]


def test_a_large_database_is_compared_quickly(tmp_path):
    execute(
        tmp_path / "db",
        f"{SCHEMA} WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)"
        " INSERT INTO customers (name, city) SELECT 'name ' || i, 'city ' || i FROM n",
    )
    start, masked = contents(tmp_path, {}), []
    assert contents(tmp_path, start)["db"] is start["db"]
    execute(tmp_path / "db", INSERT)
    began = time.process_time()
    found = file_changes(start, contents(tmp_path, start), lambda text: masked.append(text) or text)
    assert len(found) == 1 and len(masked) < 10 and time.process_time() - began < 3
