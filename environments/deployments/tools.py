from sqlite3 import Connection
from typing import Any

from reflex_factory import ToolError


def _service(db: Connection, name: str) -> Any:
    service = db.execute("SELECT * FROM services WHERE name = ?", (name,)).fetchone()
    if service is None:
        raise ToolError(f"service {name} is not registered")
    return service


def start_build(db: Connection, service: str, branch: str) -> Any:
    """Start a build of a service from a git branch."""
    query = "INSERT INTO builds VALUES (new_id('build'), ?, ?, now()) RETURNING id AS build_id"
    return db.execute(query, (_service(db, service)["name"], branch)).fetchone()


def list_builds(db: Connection, service: str) -> Any:
    """List the builds of a service."""
    builds = db.execute("SELECT id, branch FROM builds WHERE service = ?", (service,)).fetchall()
    return {"count": len(builds), "items": builds}


def refresh_token(db: Connection) -> str:
    """Refresh the API token."""
    return "OK"


def service_version(db: Connection, service: str) -> str:
    """Get the version that a service is running."""
    return f"version={_service(db, service)['version']}"


def inspect_manifest(db: Connection, service: str) -> str:
    """Read a service's deployment manifest."""
    found = _service(db, service)
    return f"name: {found['name']}\nversion: {found['version']}\nreplicas: {found['replicas']}"


def scale_service(db: Connection, service: str, replicas: int) -> str:
    """Set how many replicas a service runs."""
    before = _service(db, service)["replicas"]
    db.execute("UPDATE services SET replicas = ? WHERE name = ?", (replicas, service))
    return f"scaled {before} -> {replicas}"
