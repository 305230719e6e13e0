"""Writes stages as entries of dvc.yaml."""

import io
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from reflex_factory.store.atomic import write_bytes
from reflex_factory.store.text import read_text
from reflex_factory.store.user_files import read_yaml
from reflex_factory.tasks.pipeline import stages
from reflex_factory.tasks.stage import Stage


def dvc_entry(stage: Stage) -> dict[str, Any]:
    """Return a stage's entry in dvc.yaml: its command, dependencies, outputs and metrics."""
    output, metrics = f"data/{stage.name}", stage.metrics_file
    return {
        "cmd": f"reflex-factory stage {stage.name}",
        "deps": stage.deps(),
        "outs": [{output: {"persist": True}} if stage.persists else output],
    } | ({"metrics": [{metrics: {"cache": False, "persist": True}}]} if metrics else {})


def add_new_stages(path: Path) -> None:
    """Add to dvc.yaml the stages and dependencies that plugins bring. The rest stays as it is."""
    written = read_yaml(path, dict[str, Any])["stages"]
    lacking = {
        name: [dep for dep in stage.deps() if dep not in written.get(name, {}).get("deps", [])]
        for name, stage in stages().items()
    }
    if Stage.registry.added and any(lacking.values()):
        document, text = (yaml := YAML()).load(read_text(path)), io.BytesIO()
        for name, stage in stages().items():
            entry = document["stages"].setdefault(name, dvc_entry(stage) | {"deps": []})
            entry["deps"] += lacking[name]
        yaml.indent(sequence=4, offset=2)
        yaml.dump(document, text)
        write_bytes(path, text.getvalue())
