"""Runs ACEBench in English, with its own prompts, simulated user, checkers and summary."""

import json
import os
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from itertools import groupby
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from .job import Access, Grades, Job, take_in_turns

# The harness chooses its client by finding "gpt" in a model's name, and misreads a score file
# whose path has "agent" in it.
AGENT, USER = "gpt-policy", "gpt-user"
COLUMNS = {"all": "Summary"} | {name: f"{name}_summary" for name in ("normal", "special", "agent")}
Entry = dict[str, Any]


@dataclass
class Episode:
    """Holds one task. In the `normal_multi_turn` categories it has an entry for each turn."""

    id: str
    category: str
    cases: list[Entry]
    answers: list[Entry]
    replies: list[Entry]


def episodes_in(data: Path, category: str) -> list[Episode]:
    """Return a category's tasks, each with its expected answers."""

    def episode_id(pair: tuple[Entry, Entry]) -> str:
        id_: str = pair[0]["id"]
        return id_.rsplit("_", 1)[0] if "normal_multi_turn" in category else id_

    name = f"data_{category}.json"
    pairs = zip(_lines(data / name), _lines(data / "possible_answer" / name), strict=True)
    groups = [(id_, list(group)) for id_, group in groupby(pairs, episode_id)]
    return [
        Episode(id_, category, [case for case, _ in group], [answer for _, answer in group], [])
        for id_, group in groups
    ]


def grade(job: Job, access: Access) -> Grades:
    """Play the job's tasks and return their grades."""
    os.environ.update(
        GPT_BASE_URL=access.url,
        GPT_AGENT_BASE_URL=access.url,
        GPT_AGENT_API_KEY=access.agent_key,
        GPT_API_KEY=access.user_key,
    )
    # The harness writes to ../result_excel.
    Path("run").mkdir()
    os.chdir("run")
    groups = import_module("category").ACE_DATA_CATEGORY
    categories = groups["test_all" if job.subset == "all" else job.subset]
    data = Path(job.source) / "data_all" / "data_en"
    pools = [episodes_in(data, category) for category in categories]
    chosen = take_in_turns(pools, job.tasks)
    play, scorer = _player(), _scorer()
    with ThreadPoolExecutor(job.concurrency) as pool:
        playing = [(episode, pool.submit(play, episode)) for episode in chosen]
    grades, graded = Grades(tasks_left_out=sum(map(len, pools)) - len(chosen)), []
    for episode, played in playing:
        try:
            played.result()
            grades.results.append((episode.id, _score_alone(scorer, episode)))
            graded.append(episode)
        except Exception as error:  # The harness's own script would lose the whole run here.
            traceback.print_exc()
            grades.excluded.append((episode.id, repr(error)))
    if graded:
        summary = _score_together(scorer, graded)
        # The summary counts a category that was not run as all wrong.
        if {episode.category for episode in graded} == set(categories):
            grades.score = min(1.0, summary[COLUMNS[job.subset]])
    return grades


def _player() -> Any:
    """Return a function that plays an episode through the harness and records its replies."""

    class Handler(import_module("model_inference.apimodel_inference").APIModelInference):  # type: ignore[misc]
        # The harness's own method appends to a file from every thread, with no lock.
        def write_result(self, result: Entry, model_name: str, result_path: list[Entry]) -> None:
            result_path.append(result)

    # The real table imports vLLM, for models that the harness would load itself.
    table = ModuleType("model_inference.inference_map")
    vars(table)["inference_map"] = {AGENT: Handler}
    sys.modules[table.__name__] = table
    generate = import_module("generate")
    sys.argv[1:] = ["--language", "en", "--user-model", USER]
    options = vars(generate.get_args())

    def play(episode: Episode) -> None:
        arguments = SimpleNamespace(**options, result_path=episode.replies)
        for case in episode.cases:
            generate.generate_singal(arguments, AGENT, case)

    return play


def _scorer() -> Any:
    """Return the harness's `eval_main`, with the globals that it sets only when run as a script."""
    scorer = import_module("eval_main")
    vars(scorer).update(scorer.get_paths("en"), language="en")
    Path(scorer.OUTPUT_PATH, AGENT).mkdir(parents=True)
    # This would write a spreadsheet of prompts on each call, which no score depends on.
    vars(scorer)["convert_result_to_excel"] = lambda *arguments: None
    return scorer


def _score_alone(scorer: Any, episode: Episode) -> float:
    """Return one episode's score from the harness's checker for its category.

    The harness's list of failures cannot be used, as it includes tasks that matched a later answer.
    """
    given = (episode.replies, episode.cases, episode.answers, episode.category, AGENT)
    if episode.category.startswith("agent"):
        return float(scorer.agent_eval(*given)[0])
    if episode.category.startswith("special"):
        return float(scorer.special_eval(*given, None))
    if episode.category.startswith("normal_multi_turn"):
        return float(scorer.normal_multi_turn_eval(*given, None))
    return float(scorer.normal_single_turn_eval(*given, None))


def _score_together(scorer: Any, graded: list[Episode]) -> dict[str, float]:
    """Run the harness's scorer on all the episodes, and return its summary by column."""
    for episode in graded:
        name = f"data_{episode.category}"
        _append(Path(scorer.PROMPT_PATH, f"{name}.json"), episode.cases)
        _append(Path(scorer.POSSIBLE_ANSWER_PATH, f"{name}.json"), episode.answers)
        _append(Path(scorer.INPUT_PATH, AGENT, f"{name}_result.json"), episode.replies)
    scorer.runner([AGENT], sorted({episode.category for episode in graded}), None)
    book = import_module("openpyxl").load_workbook(Path(scorer.OUTPUT_PATH, "result.xlsx"))
    columns, row = book.active.values
    return dict(zip(columns, row, strict=True))


def _lines(path: Path) -> list[Entry]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file if line.strip()]


def _append(path: Path, entries: list[Entry]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(f"{json.dumps(entry)}\n" for entry in entries)
