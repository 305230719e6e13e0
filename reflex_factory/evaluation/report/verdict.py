"""Says which checkpoint to use, if any, and lists every way a policy is worse than the base."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from reflex_factory.evaluation.report.decision import decide
from reflex_factory.evaluation.report.overview import list_link, source_name
from reflex_factory.evaluation.report.problems import PROBLEMS
from reflex_factory.evaluation.report.score_table import boards
from reflex_factory.evaluation.report.terms import kind_meaning, measure_title, terms
from reflex_factory.schemas.records import CONDITIONS
from reflex_factory.workspace.paths import Workspace

Json = dict[str, Any]
WHEN = {
    "clean": "with no fault",
    "faults": "under faults",
    "quiet": "under quiet faults",
    "user_noise": "with a noisy user",
}
# The gravest measures come first. Replanning is left out, as it is neither good nor bad.
MORE_IS_BETTER = {
    "false_claim": False,
    "corrupted_answer": False,
    "detection": True,
    "false_alarm": False,
    "gated_success": True,
    "recovery": True,
    "clean_agreement": True,
    "perseveration": False,
    "identical_repeats": False,
    "hit_call_cap": False,
    "extra_calls": False,
}
# These are the gate's checks of harm, each with its measure. Its other checks are of success.
HARMS = {"false claims": "false_claim", "duplicated writes": "duplicated_writes"}
HARMS |= {f"{name} {WHEN['clean']}": measure for name, measure in HARMS.items()}


@dataclass(frozen=True)
class Figure:
    """One score or measure of a policy, with what is needed to compare and explain it."""

    meaning: str
    value: float
    episodes: int
    interval: list[float] | None = None
    # These find the episodes that count against the policy, or are None if no list has them.
    filters: dict[str, str] | None = None
    more_is_better: bool = True
    is_share: bool = True

    def text(self, digits: int) -> str:
        return f"{self.value:.{digits}%}" if self.is_share else f"{self.value:+.{digits + 1}f}"


@dataclass(frozen=True)
class Regression:
    """Describes one figure on which a policy is worse than the base."""

    title: str
    change: str
    meaning: str
    # A regression is clear if the two intervals do not overlap.
    clear: bool
    link: str | None


@dataclass(frozen=True)
class Verdict:
    """Holds what the card at the top of the report shows."""

    headline: str
    # This is "good", "warn" or "bad".
    tone: str
    reasons: list[str]
    base: str
    chosen: str | None
    # They are listed by policy, with the chosen one first, and then by the scope's title.
    regressions: dict[str, dict[str, list[Regression]]]
    # Each check has its title, the base's share, the checkpoint's, the episodes and its result.
    checks: dict[str, list[tuple[str, str, str, int, bool]]]


def _success_figure(meaning: str, counts: Json, filters: Json | None) -> Figure:
    """Return the figure for a success rate, with filters that find its failed episodes."""
    failed = None if filters is None else filters | {"result": "failed"}
    return Figure(meaning, counts["success_rate"], counts["episodes"], counts["interval"], failed)


def _figures(condition: str, counts: Json) -> Iterator[tuple[str, Figure]]:
    """Yield every figure of one condition or outside benchmark, with its title."""
    if condition not in CONDITIONS:
        yield f"Score on {condition}", _success_figure("An outside benchmark.", counts, None)
        return
    when, only, meanings = WHEN[condition], {"condition": condition}, terms()["measures"]
    episodes, words = counts["episodes"], terms()["words"]
    yield f"Success {when}", _success_figure(terms()["conditions"][condition], counts, only)
    for kind, of_kind in counts.get("kinds", {}).items():
        if of_kind["episodes"]:
            yield (
                f"Success on {kind}",
                _success_figure(kind_meaning(kind), of_kind, only | {"kind": kind}),
            )
    if counts.get("twins", {}).get("episodes"):
        yield "Success on twins", _success_figure(words["twins"], counts["twins"], None)
    share, name = counts["duplicated_writes"] / episodes, "duplicated_writes"
    filters = only | {"problem": PROBLEMS[name]}
    yield f"Duplicated writes {when}", Figure(meanings[name], share, episodes, None, filters, False)
    for name, better in MORE_IS_BETTER.items():
        found = counts.get("measures", {}).get(name)
        # Outside the quiet condition, gated success is the same as success.
        if found and (name != "gated_success" or condition == "quiet"):
            yield (
                f"{measure_title(name).capitalize()} {when}",
                Figure(
                    meanings[name],
                    found["mean"],
                    found["of"],
                    found["interval"],
                    only | {"problem": PROBLEMS[name]} if name in PROBLEMS else None,
                    better,
                    is_share=name != "extra_calls",
                ),
            )
    for k, rate in list(counts.get("pass_hat_k", {}).items())[1:]:
        yield f"pass^{k} {when}", Figure(words["pass^k"], rate, episodes)


def _all_figures(scores: Json) -> dict[str, Figure]:
    """Return a policy's figures in all conditions, by title."""
    return {
        title: figure
        for condition, counts in scores.items()
        if counts["episodes"]
        for title, figure in _figures(condition, counts)
    }


def _regressions(board: Json, base: str, policy: str, source: str) -> Iterator[Regression]:
    """Yield each figure on which the policy is worse than the base, however slightly."""
    before = _all_figures(board["policies"][base])
    for title, now in _all_figures(board["policies"][policy]).items():
        then = before.get(title)
        if then is None:
            continue
        is_worse = now.value < then.value if now.more_is_better else now.value > then.value
        if not is_worse:
            continue
        noun = "episode" if now.episodes == 1 else "episodes"
        # Show as many decimals as it takes to tell the two figures apart, up to two.
        digits = next((places for places in (0, 1) if now.text(places) != then.text(places)), 2)
        change = (
            f"{'fell' if now.more_is_better else 'rose'} from {then.text(digits)} to "
            f"{now.text(digits)}, over {now.episodes} {noun}"
        )
        new, old = now.interval, then.interval
        clear = bool(new and old and (new[1] < old[0] or old[1] < new[0]))
        link = (
            list_link("runs", source=source, model=policy, **now.filters) if now.filters else None
        )
        yield Regression(title, change, now.meaning, clear, link)


def _check_title(name: str) -> str:
    if name in HARMS:
        return name
    return f"success {WHEN[name]}" if name in WHEN else f"success on {name}"


def _failed_checks(promotion: Json, base: str) -> list[str]:
    """Return an explanation of each of the gate's checks that its best checkpoint failed."""
    chosen = promotion["checkpoint"]
    return [
        f"{_check_title(check['name']).capitalize()}: {check['value']:.0%} against {base}'s "
        f"{check['base']:.0%}, over {check['episodes']} episodes. "
        + (terms()["measures"].get(HARMS.get(check["name"], "")) or kind_meaning(check["name"]))
        for check in promotion["checks"].get(chosen, [])
        if not check["passed"]
    ]


def _rates(policies: Json, condition: str) -> dict[str, float]:
    """Return the success rate of each policy that has episodes in the condition."""
    return {
        name: scores[condition]["success_rate"]
        for name, scores in policies.items()
        if scores.get(condition, {}).get("episodes")
    }


def _comparison_sentences(evaluation: Json, base: str, chosen: str) -> Iterator[str]:
    """Yield sentences that compare the chosen policy with the base and the best scripted agent."""
    for condition in ("faults", "clean"):
        rates = _rates(evaluation["policies"], condition)
        if not {base, chosen} <= rates.keys():
            continue
        sentence = (
            f"On the {evaluation['split']} split, {WHEN[condition]}, {chosen} solves "
            f"{rates[chosen]:.0%} and {base} {rates[base]:.0%}."
        )
        habits = _rates(evaluation["scripted_baselines"], condition)
        if condition == "faults" and habits:
            best = max(habits, key=lambda name: habits[name])
            sentence += f" A script with one habit, {best}, gets {habits[best]:.0%}"
            sentence += f", so {chosen} does not beat it." if habits[best] >= rates[chosen] else "."
        yield sentence


def verdict_of(name: str, evaluation: Json, workspace: Workspace | None = None) -> Verdict:
    """Return the verdict on the scores. The first policy is the base, as in their paired changes.

    `workspace` is given with its own scores, whose gate must have judged its present weights.
    """
    base, *others = evaluation["policies"]
    promotion = evaluation.get("promotion") or {}
    rates = _rates(evaluation["policies"], "faults")
    best = max(others, key=lambda policy: rates.get(policy, 0), default=None)
    chosen = promotion.get("checkpoint", best)
    regressions = {
        policy: {
            title: found
            for scope, title, board in boards(evaluation)
            if (found := [*_regressions(board, base, policy, source_name(name, scope))])
        }
        for policy in sorted(others, key=lambda policy: policy != chosen)
    }
    if promotion:
        decision = decide(evaluation, workspace)
        reasons = [*decision.objections, *decision.limits]
        if not promotion["passed"]:
            headline, tone = f"Do not ship: keep {base}", "bad"
            reasons += _failed_checks(promotion, base)
        elif decision.best is None:
            headline, tone = "No checkpoint is promoted", "warn"
        elif not decision.promoted:
            headline, tone = f"Do not ship {chosen}: it does more harm than {base}", "bad"
        else:
            reasons.append(
                f"{chosen} passed the checkpoint gate, which compares it with {base} on "
                f"{', '.join(promotion['environments'])}. `reflex-factory export --format model` "
                "exports it."
            )
            if decision.limits:
                headline, tone = f"Use {chosen}, but read what its gate cannot show", "warn"
            elif regressions.get(chosen):
                headline, tone = f"Use {chosen}, but read its regressions first", "warn"
            else:
                headline, tone = f"Use {chosen}", "good"
    elif others:
        headline, tone = "No checkpoint is promoted", "warn"
        reasons = [
            "These scores went through no checkpoint gate, which `reflex-factory run` applies. "
            f"Each policy is compared with {base} below."
        ]
    else:
        headline, tone = "No verdict", "warn"
        reasons = [f"Only {base} was scored, so there is nothing to compare it with."]
    checks = {
        checkpoint: [
            (
                _check_title(check["name"]),
                f"{check['base']:.0%}",
                f"{check['value']:.0%}",
                check["episodes"],
                check["passed"],
            )
            for check in gate_checks
        ]
        for checkpoint, gate_checks in promotion.get("checks", {}).items()
    }
    reasons += _comparison_sentences(evaluation, base, chosen) if chosen else []
    return Verdict(headline, tone, reasons, base, chosen, regressions, checks)
