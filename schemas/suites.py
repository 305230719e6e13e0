"""What each gate expects of the facts that it finds in a stage's staged files.

An expectation passes on an empty table and skips nulls, so every table also expects a row, and
every column that is checked also expects a value. A description is shown when it fails.
"""

import sys

import great_expectations.expectations as gxe
from great_expectations.expectations.expectation import Expectation

from reflex_factory.schemas.settings import Settings

Suite = dict[str, list[Expectation]]


def _table(if_empty: str, *checks: list[Expectation]) -> list[Expectation]:
    return [
        gxe.ExpectTableRowCountToBeBetween(min_value=1, description=if_empty),
        gxe.ExpectColumnValuesToBeUnique(column="id", description="Ids repeat."),
        *(expectation for check in checks for expectation in check),
    ]


def _present(column: str, complaint: str) -> Expectation:
    return gxe.ExpectColumnValuesToNotBeNull(column=column, description=complaint)


def _true(column: str, complaint: str) -> list[Expectation]:
    return [
        _present(column, complaint),
        gxe.ExpectColumnValuesToBeInSet(column=column, value_set=[True], description=complaint),
    ]


def _between(column: str, low: float, high: float | None, complaint: str) -> list[Expectation]:
    return [
        _present(column, complaint),
        gxe.ExpectColumnValuesToBeBetween(
            column=column, min_value=low, max_value=high, description=complaint
        ),
    ]


def _mean(column: str, low: float, high: float, complaint: str) -> list[Expectation]:
    return [
        _present(column, complaint),
        gxe.ExpectColumnMeanToBeBetween(
            column=column, min_value=low, max_value=high, description=complaint
        ),
    ]


def suite_for(stage: str, settings: Settings) -> Suite:
    few_outages = _mean(
        "excluded",
        0,
        settings.sample.max_excluded,
        "Exclusions cost more than sample.max_excluded of the work. Mend their cause and run "
        "again: finished replies are cached.",
    )
    episodes = _table(
        "No episode was run. Add tasks, or change environments.splits.",
        _true(
            "accounted_for",
            "These episodes have neither a verdict that holds on replay nor a named exclusion.",
        ),
        few_outages,
    )
    replays = [
        *_true("replays_to_pass", "These rows do not pass the verifier on replay."),
        *_true("teaches_right", "These rows would teach a bad habit."),
    ]
    largest = sys.float_info.max
    trained = {
        "steps": _table(
            "Training made no update.",
            _between(
                "loss", -largest, largest, f"The loss is not finite. Lower {stage}.learning_rate."
            ),
        ),
        "checkpoint": _table(
            "There is no checkpoint.",
            _true("loads", "The checkpoint does not load, or its outputs are not finite."),
        ),
    }
    suites: dict[str, Suite] = {
        "environments": {
            "tasks": _table(
                "No task was admitted. `reflex-factory env check ENV` gives the reasons.",
                _true(
                    "admissible",
                    "For these tasks the reference plan fails, or doing nothing passes.",
                ),
                _true(
                    "held_out_kept_apart",
                    "These tasks of a held-out environment are in a training split.",
                ),
            ),
            "environments": _table(
                "There is no environment.",
                _between(
                    "tasks",
                    1,
                    None,
                    "These have no admitted task. `reflex-factory env check ENV` says why.",
                ),
            ),
        },
        "logs": {
            "records": _table(
                "No log was read.",
                _true("scrubbed", "These still hold a key or a personal detail."),
                _true(
                    "sound",
                    "These would inject a business refusal, or are skills with no step or no "
                    "source.",
                ),
            )
        },
        "faults": {
            "variants": _table(
                "No faulted variant was admitted. Raise environments.max_calls, or widen "
                "faults.kinds.",
                _true(
                    "fair", "These variants cannot be recovered from, or pass with a bare apology."
                ),
                _true(
                    "wordings_kept_apart", "These variants mix training and evaluation wordings."
                ),
            ),
            "families": _table(
                "No family was drawn.", _true("balanced", "These families are drawn far too often.")
            ),
        },
        "sample": {"trajectories": episodes},
        "pair": {
            "pairs": _table(
                "No environment has pairs from pair.min_tasks tasks. Raise sample.tasks, add a "
                "weaker model to the pool, or lower pair.min_tasks.",
                _true(
                    "same_task_and_noise", "The two runs of these pairs differ in task or noise."
                ),
                _true(
                    "opposite_verdicts", "These pairs are not a success and a failure on replay."
                ),
                _true(
                    "snapshot_at_t_star",
                    "The snapshots of these pairs are not the state before t*.",
                ),
                _between(
                    "tasks_in_environment",
                    settings.pair.min_tasks,
                    None,
                    "Too few tasks have pairs.",
                ),
            )
        },
        "mine": {
            "skills": _table(
                "No skill helped the policy on replay. Try the other mine.placement, or a larger "
                "sample.tasks.",
                _true("names_real_tools", "These skills name a tool that does not exist."),
                _true("actionable", "These skills name no tool or step to act on."),
                _true("teaches_right", "These skills would teach a bad habit."),
                _true("has_provenance", "These skills come from no stored pair."),
                _between("replay_gain", 1, None, "These skills were not shown to help on replay."),
            )
        },
        "synthesize": {
            "rows": _table(
                "The policy wrote no row that passes the verifier. Try the other mine.placement, "
                "or a stronger policy.",
                replays,
                _true("written_by_policy", "These rows were not written by the behaviour policy."),
            ),
            "attempts": _table(
                "No row was tried.",
                _mean(
                    "kept",
                    settings.synthesize.min_yield,
                    1,
                    "Fewer rows passed than synthesize.min_yield asks.",
                ),
                few_outages,
            ),
        },
        "corpus": {
            "rows": _table(
                "The corpus is empty: every row was filtered out.",
                replays,
                _true("free_of_skill", "These rows quote or mention a skill."),
                _true("apart_from_evaluation", "These rows repeat an evaluation task, or nearly."),
                _true("first_of_its_kind", "These rows repeat another row."),
                _between("trained_turns", 1, None, "These rows have nothing to train on."),
            )
        },
        "resft": trained,
        "orpo": trained
        | {
            "rollouts": _table(
                "There is no rollout.",
                _true("from_rl_split", "These rollouts are of tasks outside the rl split."),
                _true("reward_earned", "These rollouts were rewarded, and fail on replay."),
            )
        },
        "evaluate": {"trajectories": episodes},
    }
    return suites[stage]
