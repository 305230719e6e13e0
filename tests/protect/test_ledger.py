"""The ledger outlives its proxy, is shared between proxies, and holds no key."""

import json
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from reflex_factory.protect.ledger.places import open_ledger, server_parts
from reflex_factory.protect.ledger.store import LedgerError
from reflex_factory.schemas.errors import FactoryError
from tests.protect.bank import PAYMENT, Bank, Mishap
from tests.protect.test_recovering_proxy import RECOVER, text
from tests.support.command import run_command
from tests.support.flaky import BareClient

KEY = "sk-live-0123456789abcdefghij"
VERSION_1 = Path(__file__).parents[1] / "fixtures/ledger-v1.sql"


@pytest.fixture(params=["default", "postgres"])
def flags(request):
    return ["--ledger", request.getfixturevalue("postgres")] if request.param == "postgres" else []


def killed_in_mid_call(payments, flags, tool):
    payments.queue(after=60)
    client = BareClient([*RECOVER, *flags, "--", *payments.command]).__enter__()
    client.send(id="lost", method="tools/call", params={"name": tool, "arguments": PAYMENT})
    payments.wait_for(1)
    client.process.kill()
    client.process.wait()


@pytest.mark.parametrize("tool", ["charge", "pay"])
def test_after_kill_9_a_repeat_gets_the_first_record(payments, flags, tool):
    killed_in_mid_call(payments, flags, tool)
    with BareClient([*RECOVER, *flags, "--", *payments.command]) as client:
        repeat = client.call(tool, **PAYMENT, memo="once more")
    assert not repeat.get("isError") and "C-1" in text(repeat) and len(payments.charges) == 1


def test_a_person_lists_and_releases_a_hold(payments, flags, tmp_path):
    killed_in_mid_call(payments, flags, "wire")
    with BareClient([*RECOVER, *flags, "--", *payments.command]) as client:
        held = client.call("wire", **PAYMENT)
        listed = run_command("holds", "list", "--json", *flags, cwd=tmp_path).stdout
        [hold] = json.loads(listed)
        assert hold["arguments"] == PAYMENT and hold["state"] == "unknown"
        assert held["isError"] and hold["id"] in text(held) and "a-secret-word" not in listed
        run_command("holds", "release", hold["id"], *flags, cwd=tmp_path)
        assert "C-2" in text(client.call("wire", **PAYMENT))
    again = run_command("holds", "release", hold["id"], *flags, cwd=tmp_path, ok=False)
    assert "There is no hold" in again.stderr


def test_of_two_proxies_that_repeat_a_lost_write_at_once_only_one_sends_it(payments, flags):
    command = [*RECOVER, *flags, "--settle", "1", "--", *payments.command]
    payments.queue(runs=False, error="503")
    payments.queue(before=0.5)
    with BareClient(command) as first, BareClient(command) as second, ThreadPoolExecutor() as pool:
        assert first.call("charge", **PAYMENT)["isError"]
        results = list(pool.map(lambda client: client.call("charge", **PAYMENT), [first, second]))
    assert len(payments.charges) == 1 and any("C-1" in text(result) for result in results)


def test_no_key_reaches_the_ledger_and_only_its_owner_can_read_it(tmp_path):
    ledger = open_ledger(tmp_path / "ledger.sqlite")
    bank = Bank(Mishap(f"Timed out with the key {KEY}"), read_back=False, ledger=ledger)
    bank.charge(memo=f"Use {KEY}", password="open sesame")
    bank.charge(amount=6, memo=KEY, heard=False)
    assert KEY in bank.charge(amount=6, memo=KEY).result.text
    files = [path for path in tmp_path.glob("ledger.sqlite*") if path.is_file()]
    stored = b"".join(path.read_bytes() for path in files)
    assert b'"ada"' in stored and KEY.encode() not in stored and b"sesame" not in stored
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}


def test_a_ledger_of_version_1_opens_and_a_newer_one_is_refused(tmp_path):
    database = sqlite3.connect(path := tmp_path / "ledger.sqlite", isolation_level=None)
    database.executescript(VERSION_1.read_text())
    bank = Bank(ledger=open_ledger(path))
    bank.add(**PAYMENT)
    assert bank.charge().record["id"] == "C-1" and not bank.sent
    database.execute("UPDATE reflex_ledger SET format_version = 2")
    with pytest.raises(FactoryError, match=r"format version 2.*Upgrade"):
        open_ledger(path).check()


def test_no_write_is_sent_while_the_ledger_is_down_and_it_reconnects(postgres, postgres_server):
    bank, name = Bank(read_back=False, ledger=open_ledger(postgres)), postgres.rpartition("/")[2]
    assert not bank.charge().failed
    with psycopg.connect(f"{postgres_server}/postgres", autocommit=True) as server:
        server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        ending = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s"
        server.execute(ending, [name])
        assert bank.charge().outcome.state == "not_sent" and not bank.call("charges", {}).failed
        server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert not bank.charge().failed and len(bank.sent) == 2


def test_a_file_that_is_no_ledger_is_refused_and_left_as_it_is(tmp_path):
    (path := tmp_path / "notes.txt").write_text("Not a database. " * 20)
    with pytest.raises(LedgerError, match=r"notes\.txt cannot be used"):
        open_ledger(path).check()
    assert path.read_text() == "Not a database. " * 20


def test_a_server_keeps_its_ledger_when_its_key_or_folder_changes(tmp_path, monkeypatch):
    (tmp_path / "shop.py").touch()
    monkeypatch.chdir(tmp_path)
    for first, second in [
        (
            ["python", "shop.py", "--token", "a"],
            ["/bin/python", str(tmp_path / "shop.py"), "--token", "b"],
        ),
        (["http://localhost:81/mcp?key=a"], ["http://ada:b@127.0.0.1:81/mcp/?key=b"]),
    ]:
        assert server_parts(first) == server_parts(second)
    assert server_parts(["shop", "--db", "a"]) != server_parts(["shop", "--db", "b"])
