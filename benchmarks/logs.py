"""Time and peak memory of `logs` on a 1 GB copy of a τ-bench results file, in three forms.

Usage: python -m benchmarks.logs RESULTS.json
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path
from typing import Any

SIZE = 10**9
# What opens the file, what stands between records, and what closes it.
FORMS = {
    "JSON Lines": ("", "\n", "\n"),
    "one list on one line": ("[", ",", "]"),
    "a list inside an object": ('{"info": {}, "simulations": [', ",\n", "]}"),
}


def write(path: Path, records: list[dict[str, Any]], form: tuple[str, str, str]) -> None:
    with path.open("w") as file:
        file.write(form[0])
        for number in count():
            record = records[number % len(records)]
            renamed = record | {"task_id": f"{number // len(records)}-{record['task_id']}"}
            file.write(form[1] * bool(number) + json.dumps(renamed))
            if file.tell() > SIZE:
                break
        file.write(form[2])


def main(sample: Path) -> None:
    records = json.loads(sample.read_bytes())
    for name, form in FORMS.items():
        with tempfile.TemporaryDirectory() as scratch:
            write(log := Path(scratch) / "log.json", records, form)
            started = time.monotonic()
            command = [sys.executable, "-m", "reflex_factory", "logs", str(log), "--json"]
            with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
                found = json.load(process.stdout)
                usage = os.wait4(process.pid, 0)[2]
            print(
                f"{name}: {found['trajectories']} trajectories, {found['errors']} errors, "
                f"{time.monotonic() - started:.0f} s, {usage.ru_maxrss / 1024:.0f} MB"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
