"""The analyzer that needs no model: it compares what the two runs did after the same fault."""

from collections import Counter, defaultdict

from reflex_factory.envs.protocol import EnvDefinition, EnvSpec
from reflex_factory.episodes.scripted import same_call
from reflex_factory.reflection.evidence import Evidence
from reflex_factory.reflection.phrases import fill, phrases
from reflex_factory.reflection.skills import Analysis, new_skill
from reflex_factory.schemas.messages import exchanges
from reflex_factory.schemas.records import Recovery, Step, Trigger

Remedy = tuple[Recovery, tuple[Step, ...]]


def _remedy(evidence: Evidence, trigger: Trigger, spec: EnvSpec) -> Remedy | None:
    """What the success did about the trigger, or None if it never met it."""
    history = exchanges(evidence.success.messages)
    met = [
        index
        for index, (call, result) in enumerate(history)
        if result.fault and (call.name, result.fault.cue) == (trigger.tool, trigger.cue)
    ]
    if not met:
        return None
    failed = history[met[-1]][0]
    # Calls that the task needs anyway are no part of the recovery.
    routine = {step.name for step in evidence.case.task.plan} - {trigger.tool}
    after = [
        call
        for call, result in history[met[-1] + 1 :]
        if not result.error and call.name not in routine
    ]

    def step(phrase: str, tool: str | None, when: str = "always") -> Step:
        action = trigger.tool.replace("_", " ")
        say = fill(phrases().step[phrase], tool=trigger.tool, other=tool, action=action)
        return Step.model_validate({"say": say, "tool": tool, "when": when})

    if not after:
        return "abort", (step("abort", None),)
    first = after[0]
    if first.name == trigger.tool:
        if same_call(first, failed) and trigger.cue != "rejected":
            return "retry", (step("retry", trigger.tool),)
        return "fix_call", (step("correct", trigger.tool),)
    unsure_write = spec.traits(trigger.tool).writes and trigger.cue == "outcome_unknown"
    if unsure_write and spec.traits(first.name).read_only:
        return "verify_first", (
            step("verify", first.name),
            step("retry", trigger.tool, "write_missing"),
            step("found", None, "write_found"),
        )
    if any(call.name == trigger.tool for call in after):
        return "fix_call", (step("prepare", first.name), step("retry", trigger.tool))
    return "switch", (step("switch", first.name),)


def _bad_pattern(evidence: Evidence) -> str:
    turn, trigger = evidence.wrong_turn, evidence.trigger
    called = turn.tool_calls[0].name if turn.tool_calls else None
    if turn.cut_off or not (called or turn.content):
        pattern = "unfinished"
    elif trigger is None:
        pattern = "unfaulted_call" if called else "no_call"
    else:
        pattern = {None: "gave_up", trigger.tool: "repeated"}.get(called, "wrong_call")
    return fill(
        phrases().bad_pattern[pattern], tool=trigger.tool if trigger else None, other=called
    )


def analyze_by_contrast(definition: EnvDefinition, evidence: list[Evidence]) -> Analysis:
    votes: dict[Trigger, Counter[Remedy]] = defaultdict(Counter)
    for each in evidence:
        if (trigger := each.trigger) and (remedy := _remedy(each, trigger, definition.spec)):
            votes[trigger][remedy] += 1
    patterns = Counter(_bad_pattern(each) for each in evidence)
    analysis = Analysis(definition.spec.description, [text for text, _ in patterns.most_common()])
    for trigger, remedies in votes.items():
        # A blind retry passes whenever the write happened not to commit. That luck must not
        # outvote the remedy that is safe either way.
        recovery, steps = max(
            remedies, key=lambda remedy: (remedy[0] == "verify_first", remedies[remedy])
        )
        diagnosis = fill(phrases().diagnosis[trigger.cue], tool=trigger.tool)
        analysis.skills.append(
            new_skill(definition, trigger, diagnosis, recovery, list(steps), "contrast", evidence)
        )
    return analysis
