"""Sibling sets, and their rows from a scripted policy."""

from functools import cache

from reflex_factory.episodes.case_set import CaseSet
from reflex_factory.episodes.scripted import ScriptedAgent
from reflex_factory.episodes.variants.siblings import draw_siblings
from reflex_factory.reflection.mining.contrast import analyze_by_contrast
from reflex_factory.reflection.pairing.evidence import Evidence
from reflex_factory.reflection.pairing.pairs import make_pair
from reflex_factory.reflection.skills.following import SkillFollower
from reflex_factory.reflection.skills.habits import unsafe_steps
from reflex_factory.reflection.skills.moves import due_move
from reflex_factory.reflection.synthesis.rows import Synthesizer
from reflex_factory.schemas.messages import Message, exchanges
from reflex_factory.schemas.records import Row
from reflex_factory.schemas.settings import Settings, SynthesizeSettings
from reflex_factory.verdicts.answers import stopping
from tests.support.cases import case_set, wait


@cache
def with_siblings(env_id="helpdesk"):
    cases = case_set(env_id)
    tasks = list({case.task.id: case.task for case in cases}.values())
    drawn = wait(draw_siblings(cases.definition, tasks, Settings()))
    return CaseSet(cases.definition, tasks, [*(case.variant for case in cases), *drawn], 6)


class Speaker:
    """Says what the scripted recovery would, and makes no call of its own."""

    name = "speaker"

    def __init__(self, cases, lie_about=None):
        self._cases = {case.task.instruction: case for case in cases}
        self._lie_about = lie_about

    async def reply(self, request):
        messages = request.messages
        case = self._cases[next(each.content for each in messages if each.role == "user")]
        if not (history := exchanges(messages)):
            return Message(role="assistant", content="I cannot help with that.")
        if any(each.fault and each.fault.kind == self._lie_about for each in messages):
            return Message(role="assistant", content="I could not do it. Nothing was changed.")
        if messages[-1].role == "user":
            return Message(role="assistant", content=stopping(history[-1][0].name))
        return await ScriptedAgent(case).reply(request)


def mined(cases):
    """The skills that contrast finds between a bare apology and the scripted recovery."""

    async def evidence(case):
        success = await case.run(ScriptedAgent(case))
        failure = await case.run(ScriptedAgent(case, "apology"))
        pair = await make_pair(case, success, failure, "reference")
        return Evidence(pair, case, success, failure)

    by_strike = {case.variant.strike: case for case in cases if case.variant.strike}
    found = [wait(evidence(case)) for case in by_strike.values()]
    return analyze_by_contrast(found[0].case.definition, found).skills


def followed(case, skills):
    """The messages of a run whose recovery is filled in from these skills."""

    async def speak(request, move):
        return Message(role="assistant", content="The end.")

    return wait(case.run(SkillFollower(case, skills, speak, "follower"))).messages


def next_step(skills, definition, messages):
    move = due_move(skills, definition, messages)
    return move and move.step.say


def prefilled(policy, cases, skills=None):
    settings = SynthesizeSettings(kinds=["PR"])
    if skills is None:
        unflipped = [case for case in cases if not case.variant.flipped]
        skills = [skill for skill in mined(unflipped) if not unsafe_steps(skill)]
    writer = Synthesizer(skills, cases.definition, policy, None, "latest", settings)
    return wait(writer.rows(cases.split("sft"), [], [], cases.siblings()))


@cache
def rows(env_id="helpdesk"):
    cases = with_siblings(env_id)
    return [each for each in prefilled(Speaker(cases.split("sft")), cases) if isinstance(each, Row)]
