import os
import shutil
import socket
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest

from tests.protect.payments import Payments


@pytest.fixture
def payments(tmp_path):
    return Payments(tmp_path / "payments.sqlite")


@pytest.fixture(scope="session")
def postgres_server():
    """Start Debian's PostgreSQL on loopback, and return its URL without a database."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    assert programs, "These tests need PostgreSQL: apt-get install postgresql"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        # It refuses to run as root.
        user = "postgres" if os.geteuid() == 0 else None
        if user:
            shutil.chown(folder, user)
        run = partial(subprocess.run, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        run([programs / "initdb", "--no-sync", "-A", "trust", "-U", "reflex", "data"])
        options = f"-p {port} -h 127.0.0.1 -k {folder}"
        run([programs / "pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start"])
        try:
            yield f"postgresql://reflex:a-secret-word@127.0.0.1:{port}"
        finally:
            run([programs / "pg_ctl", "-D", "data", "-m", "immediate", "stop"])


@pytest.fixture
def postgres(postgres_server):
    name = f"ledger_{uuid4().hex}"
    with psycopg.connect(f"{postgres_server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{postgres_server}/{name}"
