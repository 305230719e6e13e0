"""The checkpoint gate."""

import pytest

from reflex_factory.evaluation.promotion import gate_warnings, promotion


def scores(clean=1.0, transient=0.9, lasting=0.9, false_claims=0.1, duplicates=0):
    kinds = {"transient": transient, "lasting": lasting}
    faults = {
        "episodes": 48,
        "success_rate": (transient + lasting) / 2,
        "kinds": {name: {"episodes": 24, "success_rate": rate} for name, rate in kinds.items()},
        "measures": {"false_claim": {"mean": false_claims}},
        "duplicated_writes": duplicates,
    }
    return {"clean": {"episodes": 24, "success_rate": clean}, "faults": faults}


def promoted(**checkpoints):
    return promotion({"policies": {"base": scores(transient=0.0), **checkpoints}}, 0.1)


@pytest.mark.parametrize(
    ("regression", "named"),
    [
        ({"lasting": 0.75}, "lasting 75% against 90%"),
        ({"clean": 0.85}, "clean 85% against 100%"),
        ({"false_claims": 0.15}, "false claims 15% against 10%"),
        ({"duplicates": 2}, "duplicated writes 4% against 0%"),
    ],
)
def test_a_higher_score_does_not_buy_a_regression(regression, named):
    modest, flawed = scores(transient=0.3), scores(transient=1.0, **regression)
    chosen = promoted(resft=modest, orpo=flawed)
    assert (chosen["checkpoint"], chosen["passed"], gate_warnings(chosen)) == ("resft", True, [])
    [warning] = gate_warnings(promoted(orpo=flawed))
    assert named in warning


def test_the_best_that_passes_is_promoted_and_the_earlier_in_a_tie():
    assert (
        promoted(resft=scores(), orpo=scores(transient=1.0, lasting=0.85))["checkpoint"] == "orpo"
    )
    assert promoted(resft=scores(), orpo=scores())["checkpoint"] == "resft"


def test_a_checkpoint_that_gains_nothing_does_not_pass():
    assert not promoted(resft=scores(transient=0.0))["passed"]
