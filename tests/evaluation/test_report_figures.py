"""The report's verdict, ticks and explanations, with no browser."""

import pytest

from reflex_factory.evaluation.conduct import MEASURES
from reflex_factory.evaluation.report.curves import HEIGHT, charts
from reflex_factory.evaluation.report.terms import explained, kind_meaning, terms
from reflex_factory.evaluation.report.verdict import MORE_IS_BETTER, verdict_of
from reflex_factory.schemas.records import NOISE_KINDS
from reflex_factory.schemas.registry import FAULT_KINDS

PASSED = {"checkpoint": "resft", "passed": True, "split": "dev", "checks": {}}
PASSED |= {"scope": "unseen_environments", "environments": ["yard"], "cannot_show": []}


def scores(rate=0.5, duplicated=0, lasting=0.5, **measures):
    def counts(share):
        return {"episodes": 50, "success_rate": share, "interval": [share - 0.1, share + 0.1]}

    found = {
        name: {"mean": mean, "of": 50, "interval": [mean - 0.1, mean + 0.1]}
        for name, mean in measures.items()
    }
    rest = {"duplicated_writes": duplicated, "kinds": {"lasting": counts(lasting)}}
    return {"faults": counts(rate) | rest | {"measures": found}}


def verdict(promotion=None, **policies):
    board = {"environments": ["shop"], "policies": policies}
    about = {"scope": "unseen_tasks", "split": "test", "promotion": promotion}
    habits = {"always-retry": scores(0.6)}
    return verdict_of("evaluate", board | about | {"scripted_baselines": habits})


def test_every_change_for_the_worse_is_listed_and_no_other():
    found = verdict(
        PASSED,
        base=scores(0.2, false_claim=0.19, detection=0.51, perseveration=0.4, replanning=0.5),
        orpo=scores(0.9),
        resft=scores(
            0.5, 2, 0.498, false_claim=0.22, detection=0.12, perseveration=0, replanning=0
        ),
    )
    assert found.headline.startswith("Do not ship resft")
    assert list(found.regressions) == ["resft", "orpo"]
    [listed] = found.regressions["resft"].values()
    assert [(each.title, each.change.partition(",")[0], each.clear) for each in listed] == [
        ("Success on lasting", "fell from 50.0% to 49.8%", False),
        ("Duplicated writes under faults", "rose from 0% to 4%", False),
        ("False claims of success under faults", "rose from 19% to 22%", False),
        ("Detection under faults", "fell from 51% to 12%", True),
    ]
    assert "always-retry, gets 60%, so resft does not beat it" in found.reasons[-1]


def test_only_the_gate_names_a_checkpoint_to_use():
    policies = {"base": scores(0.2), "resft": scores(0.9)}
    assert verdict(PASSED, **policies).headline == "Use resft"
    assert verdict(**policies).headline == "No checkpoint is promoted"
    assert verdict(base=scores()).headline == "No verdict"


def test_a_promoted_checkpoint_that_duplicates_writes_is_not_recommended():
    def judged(base, resft):
        return verdict(PASSED, base=scores(0.2, base), resft=scores(0.9, resft))

    assert (judged(0, 2).tone, judged(0, 1).tone, judged(2, 2).tone) == ("bad", "bad", "good")
    assert judged(0, 2).headline.startswith("Do not ship resft")
    assert "duplicated writes in 2 of 50 episodes, and base in 0" in judged(0, 2).reasons[0]
    worse = verdict(PASSED, base=scores(0.2), resft=scores(0.9, lasting=0.4))
    assert worse.headline == "Use resft, but read its regressions first"


def test_a_gate_that_could_not_show_everything_says_so():
    found = verdict(PASSED | {"cannot_show": ["Other tools."]}, base=scores(0.2), resft=scores())
    assert (found.tone, found.reasons[0]) == ("warn", "Other tools.")


def test_a_condition_with_every_episode_excluded_is_not_compared():
    excluded = {"faults": {"episodes": 0, "success_rate": None}}
    assert verdict(base=scores(), resft=excluded).regressions == {"resft": {}}


def test_every_measure_and_kind_is_defined():
    names = {each.__name__ for each in MEASURES}
    assert names <= set(terms()["measures"]) and names - set(MORE_IS_BETTER) == {"replanning"}
    assert all(map(kind_meaning, [*FAULT_KINDS, *NOISE_KINDS]))


@pytest.mark.parametrize("values", [[0.0], [-0.5, 1.0], [1e-5, 3e-5], [7.6, 0.3], [-0.5, -0.25]])
def test_a_curve_stays_between_its_labelled_ticks(values):
    steps = [{"step": at + 1, "kl": value} for at, value in enumerate(values)]
    [chart] = charts({"orpo": steps})
    labels = [float(label) for _, label in chart.y_ticks]
    assert labels[0] <= min(values) and max(values) <= labels[-1] and 2 <= len(labels) <= 7
    assert all(0 <= y <= HEIGHT for _, y in chart.lines["kl"])
    assert len({label for _, label in chart.x_ticks}) == len(chart.x_ticks)


def test_a_drop_with_an_unknown_reason_keeps_its_detail():
    assert explained("too long", "{0} words") == "{0} words"
    assert "a change that the task needs was not made; the check mine failed" in explained(
        "PR fails the verifier", "state, mine"
    )
