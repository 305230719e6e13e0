"""Writes what a user says to correct the agent in a UR row."""

from reflex_factory.episodes.transcript import transcript
from reflex_factory.models.protocol import Model, ask
from reflex_factory.reflection.skills.action import ACTIONS
from reflex_factory.reflection.skills.guidance import in_words
from reflex_factory.reflection.skills.phrases import fill, phrases
from reflex_factory.runtime.templates import render_prompt
from reflex_factory.schemas.messages import Message
from reflex_factory.schemas.records import CorrectionStyle, Skill
from reflex_factory.store.hashing import pick


async def correction(
    skill: Skill, style: CorrectionStyle, history: list[Message], user: Model | None
) -> Message:
    """Return a user turn that gives the skill's advice, in other words and in the given style.

    The `user` model writes it. A template is used if there is no model, or if its reply is empty.
    """
    text = ""
    if user:
        prompt = render_prompt(
            __file__, "correct", transcript=transcript(history), advice=in_words(skill), style=style
        )
        text = await ask(user, prompt)
    if not text.strip():
        templates = phrases().correction | ACTIONS[skill.recovery].corrections
        template = pick(templates[style], transcript(history))
        text = fill(template, tool=skill.trigger.tool, other=skill.steps[0].tool)
    return Message(role="user", content=text, correction=True)
