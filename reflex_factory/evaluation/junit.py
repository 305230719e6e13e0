"""Writes an evaluation's episodes as JUnit XML, for a CI system to show."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from reflex_factory.episodes.transcript import transcript
from reflex_factory.evaluation.scores import Results
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.records import Trajectory
from reflex_factory.store.atomic import write_bytes

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
OPENING = b'<?xml version="1.0" encoding="utf-8"?>\n<testsuites name="reflex-factory"'


def require_junit_place(path: Path) -> None:
    """Raise unless the path is free, is an empty file, or holds results that we wrote."""
    if path.is_dir():
        raise FactoryError(f"{path} is a folder. Give --junit a file's name.")
    if path.is_file() and path.stat().st_size and not path.read_bytes().startswith(OPENING):
        raise FactoryError(f"{path} was not written by reflex-factory. Give --junit another name.")


def _failure_message(run: Trajectory) -> str:
    """Return a one-line explanation of why an episode failed."""
    assert run.verdict
    failed = ", ".join(name for name, held in run.verdict.checks.items() if not held)
    causes = [
        run.messages[-1].crash.partition("\n")[0],
        "A write was duplicated." if run.verdict.duplicated_write else "",
        f"Failed checks: {failed}.",
    ]
    return " ".join(filter(None, causes))


def write_junit(path: Path, results: Results) -> None:
    """Write a test suite for each policy, with a test for each episode.

    An excluded episode is marked as skipped.
    """
    root = Element("testsuites", name="reflex-factory")
    for policy, scored in results.items():
        suite = SubElement(
            root,
            "testsuite",
            name=policy,
            tests=str(len(scored)),
            failures=str(sum(run.success is False for _, run in scored)),
            errors="0",
            skipped=str(sum(run.success is None for _, run in scored)),
        )
        for case, run in scored:
            name, group = f"{run.variant_id}#{run.trial}", f"{run.env_id}.{case.variant.kind}"
            test = SubElement(suite, "testcase", name=name, classname=f"{policy}.{group}")
            if run.success is None:
                SubElement(test, "skipped", message=f"{run.cause}: {run.exclusion}")
            elif not run.success:
                failure = SubElement(test, "failure", message=_failure_message(run))
                failure.text = f"{transcript(run.messages)}\n{run.messages[-1].crash}".strip()
    indent(root)
    text = NOT_XML.sub("\ufffd", tostring(root, encoding="unicode"))
    write_bytes(path, f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode())
