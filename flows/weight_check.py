"""Checks some stages' weights in a process of its own, so that a run need not import torch."""

import subprocess
import sys
from pathlib import Path

from reflex_factory.runtime.warm import hand_over
from reflex_factory.schemas.errors import FactoryError

MODULE = f"{__package__}.weight_check"


def check_weights_of(stage_names: list[str], root: Path) -> None:
    """Check these stages' weights in a child process, and raise with its complaint if it fails."""
    command = [sys.executable, "-P", "-m", MODULE, *stage_names]
    checked = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, encoding="utf-8")
    if checked.returncode:
        raise FactoryError(checked.stdout.strip() or "The check of the weights stopped; see above.")


def main() -> None:
    """Check the weights of the stages named as arguments. Print a problem, and exit with 1."""
    if (status := hand_over(f"{MODULE}:main")) is not None:
        sys.exit(status)

    from reflex_factory.tasks.pipeline import stages
    from reflex_factory.workspace.paths import Workspace

    try:
        for name in sys.argv[1:]:
            stages()[name].check_weights(Workspace(Path.cwd()).settings)
    except FactoryError as error:
        sys.stdout.buffer.write(str(error).encode())
        sys.exit(1)


if __name__ == "__main__":
    main()
