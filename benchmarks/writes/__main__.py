"""Runs the same seeded episodes through each layer, and prints the tables."""

import argparse
import asyncio
import json
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

from benchmarks.support.figures import at_least, at_most
from benchmarks.writes.running import CHECKOUT, NO_PROXY, OURS, PEERS, PEERS_PYTHON, Plan, run_layer
from benchmarks.writes.scoring import Score
from benchmarks.writes.tables import COUNTS, Results, finished_share, tables, worse_than

LAYERS = (NO_PROXY, OURS, *PEERS)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.writes", description=__doc__)
    parser.add_argument("--episodes", type=int, default=10_000, help="for each layer")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--layers", nargs="+", choices=LAYERS, default=LAYERS)
    parser.add_argument("--concurrency", type=int, default=500, help="episodes side by side")
    parser.add_argument("--kill-every", type=float, default=2, help="mean seconds; 0 for never")
    return parser.parse_args()


def _show_targets(scores: list[Score]) -> None:
    for name in ("duplicates, covered", "false reports, agent", "false statements, layer"):
        at_most(name, sum(map(COUNTS[name], scores)), 0, "")
    at_least("finished", 100 * (finished_share(scores) or 0), 95, "%")


def main() -> None:
    options = _options()
    plan = Plan(options.episodes, options.seed, options.concurrency, options.kill_every)
    (CHECKOUT / "build").mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="writes-", dir=CHECKOUT / "build"))
    results: Results = {}
    for layer in dict.fromkeys(options.layers):
        if layer in PEERS and not PEERS_PYTHON.exists():
            print(f"{layer}: not installed. Run `make build/peers/.installed`.", file=sys.stderr)
            continue
        started = time.monotonic()
        (folder / layer).mkdir()
        results[layer], kills = asyncio.run(run_layer(layer, plan, folder / layer))
        with (folder / layer / "episodes.jsonl").open("w") as file:
            file.writelines(json.dumps(asdict(score)) + "\n" for score in results[layer])
        cut_off = sum(score.met_a_kill for score in results[layer])
        seconds = time.monotonic() - started
        print(f"{layer}: {seconds:.0f} s; {kills} kills cut off {cut_off} episodes", flush=True)
    print(f"\n{tables(results)}\n")
    if OURS in results and NO_PROXY in results:
        worse = worse_than(results[NO_PROXY], results[OURS])
        print(f"Where {OURS} did worse than no proxy:\n\n{worse}\n")
    if OURS in results:
        _show_targets(results[OURS])
    print(f"Every episode, with its calls and records, is under {folder}.")


if __name__ == "__main__":
    main()
