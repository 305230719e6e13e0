"""Decides which of an environment's skills must be mined again, and keeps their ids and history."""

from collections import defaultdict

from reflex_factory.envs.migrations import read_migrations
from reflex_factory.envs.protocol import EnvDefinition
from reflex_factory.reflection.evidence import Evidence
from reflex_factory.reflection.guidance import in_words
from reflex_factory.reflection.skills import unknown_names
from reflex_factory.schemas.records import CAUSES, Dropped, Retired, Skill, Trigger
from reflex_factory.store.hashing import digest

Outcome = Skill | Dropped


class Remining:
    """A trigger is mined again only if its pairs have changed, or its skill names what is gone."""

    def __init__(
        self,
        definition: EnvDefinition,
        evidence: list[Evidence],
        earlier: list[Outcome],
        basis: str,
        cause: str,
    ) -> None:
        self._definition = definition
        self._cause = cause or "a change to its pairs or settings"
        self._skills = [each for each in earlier if isinstance(each, Skill)]
        shown = defaultdict(list)
        for each in evidence:
            shown[each.trigger].append(
                (each.pair.id, each.case.basis, each.success.messages, each.failure.messages)
            )
        self._bases = {trigger: digest(basis, trigger, pairs) for trigger, pairs in shown.items()}
        broken = {each.basis for each in self._skills if unknown_names(each, definition.tools)}
        settled = (
            set(self._bases.values())
            - broken
            - {
                each.basis
                for each in earlier
                if isinstance(each, Dropped) and each.reason in CAUSES
            }
        )
        self.kept = [each for each in earlier if each.basis in settled]
        known = {each.basis for each in self.kept}
        self.evidence = [each for each in evidence if self._bases[each.trigger] not in known]

    def dated(self, outcome: Outcome, trigger: Trigger) -> Outcome:
        return outcome.model_copy(update={"basis": self._bases.get(trigger, "")})

    def _today(self, skill: Skill) -> Trigger:
        renamed = read_migrations(self._definition.folder).tools
        return Trigger(
            tool=renamed.get(skill.trigger.tool, skill.trigger.tool), cue=skill.trigger.cue
        )

    def continued(self, outcome: Outcome) -> Outcome:
        """A skill that takes an earlier one's place takes its id too."""
        if not isinstance(outcome, Skill):
            return outcome
        old = next(
            (
                each
                for each in self._skills
                if self._today(each) == outcome.trigger
                and bool(each.logged_at) == bool(outcome.logged_at)
            ),
            None,
        )
        if old is None:
            return outcome
        was = (
            f"It was: {in_words(old)}"
            if in_words(old) != in_words(outcome)
            else "It came out the same."
        )
        return outcome.model_copy(
            update={
                "id": old.id,
                "history": [*old.history, f"Mined again after: {self._cause}. {was}"],
            }
        )

    def retired(self, outcomes: list[Outcome]) -> list[Retired]:
        now = {each.id: each for each in outcomes}
        found = []
        for old in (each for each in self._skills if not isinstance(now.get(each.id), Skill)):
            gone, failed = unknown_names(old, self._definition.tools), now.get(old.id)
            reason = (
                "names what is gone"
                if gone
                else failed.reason
                if isinstance(failed, Dropped)
                else "no pair shows its trigger"
            )
            found.append(
                Retired(
                    id=old.id,
                    env_id=old.env_id,
                    reason=reason,
                    detail=", ".join(gone) or in_words(old),
                )
            )
        return found
