"""The logs stage: wordings, shares, spans, pairs and skills from the user's own logs."""

import shutil
from collections import Counter
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from reflex_factory.logs.survey import Survey
from reflex_factory.reflection.logged_skills import analyze_logs, reworded
from reflex_factory.reflection.skills import is_actionable
from reflex_factory.schemas.logged import LOGS
from reflex_factory.schemas.records import CAUSES, Dropped, LibraryEntry, Stored
from reflex_factory.store.hashing import digest
from reflex_factory.store.scrubbing import Scrubber
from reflex_factory.store.tables import LOG_TABLES, LOGGED_SKILLS, SPANS, WORDINGS
from reflex_factory.store.user_files import data_files
from reflex_factory.tasks.gate import enforce
from reflex_factory.tasks.stage_run import current_run


@task(name="read", cache_policy=NO_CACHE)
async def read_logs() -> dict[str, Any]:
    run = current_run.get()
    settings, analyzer = run.settings.logs, run.settings.models.analyzer
    survey = Survey(settings.hide).read(
        data_files(run.workspace.root, settings.files, "logs.files")
    )
    wordings, pairs = survey.wordings(), survey.pairs()
    analysis = analyze_logs(survey.spans, pairs, settings.min_recoveries)
    if run.settings.mine.analyzer == "llm" and analyzer:
        analysis = await reworded(analysis, survey.spans, run.models.get(analyzer))
    if any(each.reason in CAUSES for each in analysis.dropped):
        run.retry_next_run()
    entry = LibraryEntry(
        id=LOGS,
        env_id=LOGS,
        description=analysis.description,
        tools=[],
        bad_patterns=analysis.bad_patterns,
    )
    broken = [
        Dropped(id=each.where, env_id=LOGS, reason="unreadable", detail=each.cause)
        for each in survey.problems
    ]
    records: list[Stored] = [
        *wordings,
        *survey.spans,
        *pairs,
        *analysis.skills,
        entry,
        *analysis.dropped,
        *broken,
    ]
    shutil.rmtree(run.staged, ignore_errors=True)
    for table in LOG_TABLES:
        run.write(
            table,
            LOGS,
            [each for each in records if type(each) is table.record_type],
            digest(run.stamp),
        )
    summary = survey.summary()
    dropped = Counter(each.reason for each in analysis.dropped) + Counter(
        unreadable=summary["broken"]
    )
    kept = {
        "trajectories": summary["trajectories"],
        "errors": summary["errors"],
        "wordings to inject": sum(bool(each.pool) for each in wordings),
        "pairs": len(pairs),
        "skills": len(analysis.skills),
    }
    return {"kept": kept, "dropped": dict(dropped), **summary}


@task(name="gate", cache_policy=NO_CACHE)
def gate_logs() -> int:
    run = current_run.get()
    scrubber = Scrubber(run.settings.logs.hide)
    spans = run.read(SPANS, LOGS)
    places = {span.id for span in spans}

    def fact(name: str, text: str, *, sound: bool = True) -> dict[str, Any]:
        return {"id": name, "scrubbed": scrubber.text(text) == text, "sound": sound}

    # Logs with no error are no failure, so they stand in the table themselves.
    rows = [fact(LOGS, "")]
    rows += [fact(f"{number}: {each.id}", each.wording) for number, each in enumerate(spans)]
    rows += [
        fact(each.id, each.text, sound=not each.pool or each.category not in ("domain", "unknown"))
        for each in run.read(WORDINGS, LOGS)
    ]
    rows += [
        fact(
            each.id,
            "",
            sound=is_actionable(each) and not each.validation and places.issuperset(each.logged_at),
        )
        for each in run.read(LOGGED_SKILLS, LOGS)
    ]
    return enforce(LOGS, {"records": rows}, run.settings, run.staged)
