"""Runs BFCL V4 with its OpenAI handler in function-calling mode, and its own checkers."""

import csv
import json
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from .job import Access, Grades, Job, take_in_turns

MODEL = "agent"
# The leaderboard's two overall figures are made of these categories.
GROUPS = {
    "non_live": [
        *("simple_python", "simple_java", "simple_javascript"),
        *("multiple", "parallel", "parallel_multiple"),
    ],
    "live": ["live_simple", "live_multiple", "live_parallel", "live_parallel_multiple"],
}
COLUMNS = {"non_live": "Non-Live Overall Acc", "live": "Live Overall Acc"}
Entry = dict[str, Any]


def grade(job: Job, access: Access) -> Grades:
    """Play the job's tasks and return their grades."""
    os.environ.update(
        BFCL_PROJECT_ROOT=str(Path.cwd()),
        OPENAI_BASE_URL=access.url,
        OPENAI_API_KEY=access.agent_key,
    )
    _register_model()
    categories = GROUPS.get(job.subset, [job.subset])
    load = import_module("bfcl_eval.utils").load_dataset_entry
    pools = [[(name, entry) for entry in load(name, include_prereq=False)] for name in categories]
    chosen = take_in_turns(pools, job.tasks)
    _generate(chosen, job.concurrency)
    grades = Grades(tasks_left_out=sum(map(len, pools)) - len(chosen))
    answered = set_aside_errors(chosen, grades)
    if answered:
        evaluate = import_module("bfcl_eval.eval_checker.eval_runner").main
        evaluate([MODEL], list(answered), "answered", "score", partial_eval=True)
        read_scores(job.subset, answered, grades)
    return grades


def _register_model() -> None:
    """Add our endpoint to BFCL's table of models."""
    models = import_module("bfcl_eval.constants.model_config")
    handlers = import_module("bfcl_eval.model_handler.api_inference.openai_completion")
    models.MODEL_CONFIG_MAPPING[MODEL] = models.ModelConfig(
        model_name=MODEL,
        display_name=MODEL,
        url="",
        org="",
        license="",
        model_handler=handlers.OpenAICompletionsHandler,
        is_fc_model=True,
        # The handler renames `a.b` to `a_b`, and the checker has to be told.
        underscore_to_dot=True,
    )


def _generate(chosen: list[tuple[str, Entry]], concurrency: int) -> None:
    """Have BFCL collect the model's replies to the chosen entries, under result/."""
    ids: dict[str, list[str]] = {}
    for category, entry in chosen:
        # A memory question depends on the conversations that fill the memory.
        ids.setdefault(category, []).extend([entry["id"], *entry.get("depends_on", [])])
    Path("test_case_ids_to_generate.json").write_text(json.dumps(ids))
    generation = import_module("bfcl_eval._llm_response_generation")
    sys.argv[1:] = ["--model", MODEL, "--run-ids", "--num-threads", str(concurrency)]
    generation.main(generation.get_args())


def _lines(path: Path) -> list[Entry]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def set_aside_errors(chosen: list[tuple[str, Entry]], grades: Grades) -> dict[str, list[str]]:
    """Copy result/ to answered/ without the errors, and return the ids kept, by category.

    BFCL would grade an error's text as the reply: a failure, or under `irrelevance` a success.
    """
    replies = {
        reply["id"]: (path.relative_to("result"), reply)
        for path in Path("result").rglob("*_result.json")
        for reply in _lines(path)
    }
    errors = {id_: reply["result"] for id_, (_, reply) in replies.items() if "traceback" in reply}
    answered: dict[str, list[str]] = {}
    for category, entry in chosen:
        needed = [entry["id"], *entry.get("depends_on", [])]
        if causes := [errors[id_] for id_ in needed if id_ in errors]:
            grades.excluded.append((entry["id"], causes[0]))
            continue
        path, reply = replies[entry["id"]]
        ("answered" / path).parent.mkdir(parents=True, exist_ok=True)
        with ("answered" / path).open("a", encoding="utf-8") as file:
            print(json.dumps(reply), file=file)
        answered.setdefault(category, []).append(entry["id"])
    return answered


def read_scores(subset: str, answered: dict[str, list[str]], grades: Grades) -> None:
    """Add each task's result from BFCL's score files to `grades`, with any overall score."""
    for category, ids in answered.items():
        (path,) = Path("score").rglob(f"BFCL_v4_{category}_score.json")
        totals, *failures = _lines(path)
        failed = {failure["id"] for failure in failures}
        grades.results += [(id_, float(id_ not in failed)) for id_ in ids]
        if category == subset:
            grades.score = totals["accuracy"]
    # The leaderboard counts a category that was not run as all wrong.
    if subset in GROUPS and set(answered) == set(GROUPS[subset]):
        with Path(f"score/data_{subset}.csv").open(encoding="utf-8") as file:
            (row,) = csv.DictReader(file)
        grades.score = round(float(row[COLUMNS[subset]].removesuffix("%")) / 100, 4)
