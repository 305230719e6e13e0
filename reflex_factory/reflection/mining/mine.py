"""Mines one environment. A trigger is mined again only if its pairs or its tools have changed."""

from collections import defaultdict
from dataclasses import dataclass, field

from reflex_factory.envs.migrations import read_migrations
from reflex_factory.envs.source import Source
from reflex_factory.episodes.case import Case
from reflex_factory.models.protocol import Model
from reflex_factory.reflection.mining.contrast import analyze_by_contrast
from reflex_factory.reflection.mining.llm_analyzer import analyze_by_model
from reflex_factory.reflection.pairing.evidence import Evidence
from reflex_factory.reflection.skills.drafts import Analysis, unknown_names
from reflex_factory.reflection.skills.guidance import in_words
from reflex_factory.reflection.validation.replays import spare_cases
from reflex_factory.reflection.validation.validate import from_logs, one_per_trigger, validate_skill
from reflex_factory.runtime.progress import together
from reflex_factory.schemas.records import CAUSES, Dropped, LibraryEntry, Skill, Stored, Trigger
from reflex_factory.schemas.settings import MineSettings
from reflex_factory.store.hashing import digest
from reflex_factory.store.reuse import Objection, Reuse
from reflex_factory.verdicts.facts.mentions import states


@dataclass
class Miner:
    """With no analyzer, skills are read off by contrast. `cause` says what has changed."""

    definition: Source
    policy: Model
    analyzer: Model | None
    settings: MineSettings
    logged: list[Skill] = field(default_factory=list)
    basis: str = ""
    earlier: Reuse[Skill] = field(default_factory=Reuse)
    earlier_entry: LibraryEntry | None = None
    cause: str = ""
    # Where a skill has too few failures to be replayed from, these make up the number.
    cases: list[Case] = field(default_factory=list)

    async def _objection(self, skill: Skill) -> Objection:
        gone = unknown_names(skill, self.definition.tools)
        return ("names what is gone", ", ".join(gone)) if gone else None

    async def _analysis(self, evidence: list[Evidence], changed: list[Evidence]) -> Analysis:
        if self.analyzer is None:
            return analyze_by_contrast(self.definition, evidence)
        per_prompt = self.settings.pairs_per_prompt
        analysis = await analyze_by_model(self.definition, changed, self.analyzer, per_prompt)
        # The model has read only the pairs that changed, so what it found in the others stays.
        if (entry := self.earlier_entry) and len(changed) < len(evidence):
            moved = read_migrations(self.definition.folder)
            gone = (*moved.tools, *moved.removed)
            holding = [
                each for each in entry.bad_patterns if not any(states(each, n) for n in gone)
            ]
            analysis.bad_patterns = list(dict.fromkeys(holding + analysis.bad_patterns))
            analysis.description = entry.description
        return analysis

    def _continued(self, skill: Skill) -> Skill:
        """A skill that takes an earlier one's place takes its id too."""
        renamed = read_migrations(self.definition.folder).tools
        for old in self.earlier.made.values():
            today = Trigger(
                tool=renamed.get(old.trigger.tool, old.trigger.tool), cue=old.trigger.cue
            )
            if today == skill.trigger and bool(old.logged_at) == bool(skill.logged_at):
                same = in_words(old) == in_words(skill)
                was = "It came out the same." if same else f"It was: {in_words(old)}"
                note = (
                    f"Mined again after: {self.cause or 'a change to its pairs or settings'}. {was}"
                )
                return skill.model_copy(update={"id": old.id, "history": [*old.history, note]})
        return skill

    async def _retired(self, outcomes: list[Skill | Dropped]) -> list[Stored]:
        now = {each.id: each for each in outcomes}
        for name, old in self.earlier.made.items():
            reason = getattr(now.get(name), "reason", "no pair shows its trigger")
            objection = await self._objection(old) or (reason, in_words(old))
            self.earlier.objections[name] = None if isinstance(now.get(name), Skill) else objection
        return [*self.earlier.retired()]

    async def mine(self, evidence: list[Evidence]) -> list[Stored]:
        """The library's entry, its skills, and what was dropped or retired."""
        if not evidence:
            return await self._retired([])
        definition, shown = self.definition, defaultdict(list)
        logged = from_logs(definition, self.logged, evidence)
        for each in evidence:
            runs = each.success.messages, each.failure.messages
            shown[each.trigger].append((each.pair.id, each.case.inputs_hash, *runs))
        for trigger, sources in shown.items():
            spare = spare_cases(trigger, evidence, self.cases, self.settings.replays)
            sources += [(case.variant.id, case.inputs_hash, [], []) for case in spare]
        basis = digest(self.basis, [(each.id, each.steps) for each in logged])
        bases = {trigger: digest(basis, trigger, pairs) for trigger, pairs in shown.items()}
        kept = {key: await self.earlier.take_all(bases[key], self._objection) for key in bases}
        analysis = await self._analysis(
            evidence, [each for each in evidence if not kept[each.trigger]]
        )
        candidates = [each for each in analysis.skills + logged if not kept.get(each.trigger)]
        validated = await together(
            validate_skill(definition, skill, evidence, self.policy, self.settings, self.cases)
            for skill in candidates
        )
        outcomes = [each for group in kept.values() for each in group]
        for outcome, skill in zip(one_per_trigger(validated), candidates, strict=True):
            # What an analyzer's outage left out must be mined on the next run.
            if not any(each.reason in CAUSES for each in analysis.dropped):
                outcome = outcome.model_copy(update={"basis": bases.get(skill.trigger, "")})
            outcomes.append(self._continued(outcome) if isinstance(outcome, Skill) else outcome)
        outcomes.sort(key=lambda each: each.id)
        entry = LibraryEntry(
            id=definition.id,
            env_id=definition.id,
            description=analysis.description,
            tools=definition.tools,
            bad_patterns=analysis.bad_patterns,
        )
        return [entry, *outcomes, *analysis.dropped, *await self._retired(outcomes)]
