"""Workspaces with any number of environments: the five trained by default, copied in turn."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from reflex_factory.envs.folders import BUILTINS
from reflex_factory.envs.templates import Template
from reflex_factory.schemas.settings import TRAINED, Settings
from reflex_factory.store.user_files import as_yaml, read_yaml
from reflex_factory.workspace.create import create_workspace

# Each copy's tasks end in words of its own, so that copies share no reply and repeat no task.
MARK = " Reference:"


def _copy(original: Path, target: Path, number: int) -> None:
    shutil.copytree(original, target, ignore=shutil.ignore_patterns("__pycache__"))
    spec = target / "env.yaml"
    spec.write_text(spec.read_text().replace("builtin: true\n", ""))
    ending = " ".join([MARK, *(f"{word}{number}" for word in ("site", "desk", "unit", "team"))])
    templates = [
        template.model_dump(exclude_defaults=True)
        | {"instruction": [text + ending for text in template.instruction]}
        for template in read_yaml(target / "tasks.yaml", list[Template])
    ]
    (target / "tasks.yaml").write_text(as_yaml(templates))


@contextmanager
def workspace_of(
    copies: int, pool: list[dict[str, Any]], source: Path | None = None, **sections: Any
) -> Iterator[Path]:
    """The pool's first member is the policy. `source` is an environment to copy in their place."""
    environments = {"builtins": False, "held_out": []} | sections.pop("environments", {})
    settings = {
        "models": {"pool": pool, "policy": pool[0]},
        "environments": environments,
        "faults": {"evaluation_kinds": [], "evaluation_user_noise": []}
        | sections.pop("faults", {}),
        "sample": {"tasks": None},
        "synthesize": {"kinds": ["SR", "KR", "UR", "OWN"]},
        "verifier": {"reader": "ngrams"},
    }
    with tempfile.TemporaryDirectory() as folder:
        create_workspace(root := Path(folder), Settings.model_validate(settings | sections))
        for number in range(copies):
            original = source or BUILTINS / TRAINED[number % len(TRAINED)]
            _copy(original, root / "environments" / f"{original.name}-{number}", number)
        yield root


def graded_pool(url: str, size: int = 9) -> list[dict[str, Any]]:
    return [{"name": f"openai/m{number}", "api_base": url} for number in range(size)]
