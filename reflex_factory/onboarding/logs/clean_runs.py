"""Learns guard rules from the successful calls in logs."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from reflex_factory.onboarding.logs.reading import read_logs
from reflex_factory.onboarding.logs.runs import Problem
from reflex_factory.protect.checks.learning import learn_rules
from reflex_factory.protect.checks.reading import Reading
from reflex_factory.protect.wording.unflagged import is_error
from reflex_factory.schemas.guard_rules import Rules
from reflex_factory.schemas.trait_rules import looks_read_only
from reflex_factory.store.scrubbing import Scrubber


def rules_from_logs(paths: list[Path], hide: Sequence[str]) -> Rules:
    """Return guard rules learnt from the calls that succeeded, after scrubbing private values."""
    scrubber, declared = Scrubber(hide), set()

    def runs() -> Iterator[list[Reading]]:
        for run in read_logs(paths):
            if isinstance(run, Problem):
                print(run, file=sys.stderr)
                continue
            declared.update(run.read_only)
            try:
                yield [
                    Reading(call.tool, scrubber.tree(call.arguments), scrubber.tree(call.text))
                    for call in run.exchanges
                    if not is_error(call.text, call.flagged) and not call.tampered
                ]
            except RecursionError:
                print(f"Skipped {run.where}: nested too deep", file=sys.stderr)

    return learn_rules(runs(), lambda tool: tool in declared or looks_read_only(tool))
