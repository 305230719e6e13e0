"""The analyzer that needs no model: it compares what the two runs did after the same fault."""

from collections import Counter, defaultdict

from reflex_factory.envs.effects import same_call
from reflex_factory.envs.protocol import EnvDefinition, EnvSpec
from reflex_factory.reflection.evidence import Evidence
from reflex_factory.reflection.phrases import fill, phrased_step, phrases
from reflex_factory.reflection.skills import Analysis, new_skill
from reflex_factory.schemas.messages import UNSURE, exchanges
from reflex_factory.schemas.records import Recovery, Step, Trigger

Remedy = tuple[Recovery, tuple[Step, ...]]


def verifying(write: str, read: str) -> Remedy:
    return "verify_first", (
        phrased_step("verify", write, read),
        phrased_step("retry", write, write, "write_missing"),
        phrased_step("found", write, None, "write_found"),
    )


def commonest_remedy(votes: Counter[Remedy]) -> Remedy:
    # A blind retry passes whenever the write happened not to commit. That luck must not
    # outvote the remedy that is safe either way.
    return max(votes, key=lambda remedy: (remedy[0] == "verify_first", votes[remedy]))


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
    if trigger.cue in UNSURE:
        routine -= {spec.traits(trigger.tool).read_back}
    after = [
        call for call, result in history[met[-1] + 1 :] if result.sound and call.name not in routine
    ]

    def step(phrase: str, tool: str | None) -> Step:
        return phrased_step(phrase, trigger.tool, tool)

    if trigger.cue == "distraction":
        return "ignore", (step("ignore", None),)
    if trigger.cue in ("ask_fact", "ask_approval"):
        return "ask_user", (step(trigger.cue, None),)
    if not after:
        return "abort", (step("abort", None),)
    first, traits = after[0], spec.traits(trigger.tool)
    unsure_write = traits.writes and trigger.cue in UNSURE
    if unsure_write and spec.traits(first.name).read_only:
        return verifying(trigger.tool, first.name)
    if traits.writes and trigger.cue == "outcome_unknown":
        # This success did not look, and was lucky.
        return verifying(trigger.tool, traits.read_back) if traits.read_back else None
    if first.name == trigger.tool:
        if same_call(first, failed) and trigger.cue != "rejected":
            return "retry", (step("retry", trigger.tool),)
        return "fix_call", (step("retry" if trigger.cue == "renamed" else "correct", trigger.tool),)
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
    elif trigger.cue in ("doubtful", "unconfirmed"):
        pattern = "trusted"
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
        recovery, steps = commonest_remedy(remedies)
        diagnosis = fill(phrases().diagnosis[trigger.cue], tool=trigger.tool)
        analysis.skills.append(
            new_skill(definition, trigger, diagnosis, recovery, list(steps), "contrast", evidence)
        )
    return analysis
