"""From the flags of `evaluate` to policies, cases and scores."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from reflex_factory.cli.benchmarks import outside_scores
from reflex_factory.envs.folders import all_folders, find_folder, new_folder, selected_folders
from reflex_factory.episodes.agent_command import CommandProgram
from reflex_factory.episodes.case import Case
from reflex_factory.episodes.case_set import CaseSet
from reflex_factory.episodes.variants.drawing import load_cases
from reflex_factory.evaluation.caveats import result_warnings, tool_warnings
from reflex_factory.evaluation.junit import write_junit
from reflex_factory.evaluation.outside.running import BenchmarkRun
from reflex_factory.evaluation.policies import Policy, manifest_of, run_policies
from reflex_factory.evaluation.saved import SCORES, regraded, save_results
from reflex_factory.evaluation.scores import scoreboard
from reflex_factory.evaluation.selection import select_cases, unscored_note
from reflex_factory.evaluation.strategies.inputs import gather_inputs
from reflex_factory.evaluation.strategies.player import split_strategy
from reflex_factory.faults.catalog import Catalog
from reflex_factory.models.hub import ModelHub
from reflex_factory.onboarding.logs.survey import Survey
from reflex_factory.schemas.errors import FactoryError
from reflex_factory.schemas.logged import LOGS
from reflex_factory.schemas.model_settings import PoolMember
from reflex_factory.schemas.records import STRATEGIES, Split
from reflex_factory.schemas.settings import EvaluateSettings, Settings
from reflex_factory.store.atomic import write_json
from reflex_factory.store.secrets import without_keys
from reflex_factory.store.tables import LOGGED_SKILLS, SKILLS, WORDINGS, R, Table
from reflex_factory.store.user_files import read_text, shown
from reflex_factory.verdicts.readers.opening import open_reader
from reflex_factory.workspace.create import model_from_flags
from reflex_factory.workspace.paths import Workspace, find_root

# A workspace's limit suits its small policy, and would cut off a model that thinks first.
ENDPOINT_MAX_TOKENS = 4096
CHECKPOINTS = ("base", "resft", "orpo")
Outcome = tuple[dict[str, Any], list[str]]


def _source(name: str) -> str:
    if "+" in name and "/" not in name.rpartition("+")[2]:
        raise FactoryError(
            f"There is no strategy {name.rpartition('+')[2]!r}. Choose from: "
            f"{', '.join(STRATEGIES)}."
        )
    return f"local/{Workspace.here().weights(name)}" if name in CHECKPOINTS else name


def named_policies(
    names: list[str],
    flags: dict[str, list[str] | None],
    max_tokens: int | None,
    sampling: EvaluateSettings,
    send_reasoning: bool = False,
) -> list[Policy]:
    """Each of `flags` has one value for all the models that are not local, or one for each."""
    named = [split_strategy(name) for name in names]
    sources = [_source(model) for model, _ in named]
    remote = [index for index, source in enumerate(sources) if not source.startswith("local/")]
    for flag, values in flags.items():
        if values and len(values) not in (1, len(remote)):
            raise FactoryError(
                f"Give --{flag.replace('_', '-')} once, or once for each of the "
                f"{len(remote)} models that are not local."
            )
    longest = max(sampling.max_tokens, ENDPOINT_MAX_TOKENS * bool(remote))
    shared = sampling.model_dump(include={"temperature", "top_p", "extra_body", "concurrency"})
    shared["send_reasoning"] = send_reasoning
    policies = []
    for index, (name, source) in enumerate(zip(names, sources, strict=True)):
        own: dict[str, Any] = {
            flag: values[remote.index(index) % len(values)]
            for flag, values in flags.items()
            if values and index in remote
        }
        own["price"] = own["price"].split(",") if "price" in own else None
        if index not in remote:
            # As the pipeline scores it.
            own["bfloat16"] = True
        model = model_from_flags(name=source, max_tokens=max_tokens or longest, **shared, **own)
        # One name behind two endpoints, such as before and after a deployment.
        label = name + f"@{index + 1}" * (name in names[:index])
        policies.append(Policy(label, model, named[index][1]))
    return policies


def agent_policies(
    commands: list[str], names: list[str], timeout: float | None, concurrency: int | None
) -> list[Policy]:
    if names and len(names) != len(commands):
        raise FactoryError("Give --name once for each --agent, in the same order.")
    limits = {"timeout": timeout, "concurrency": concurrency}
    given = {key: value for key, value in limits.items() if value}
    labels = names or [without_keys(each) for each in commands]
    policies = []
    for index, (command, name) in enumerate(zip(commands, labels, strict=True)):
        # A wrong command stops the run before any work.
        CommandProgram(command)
        member = PoolMember.model_validate({"name": "agent", "agent": command} | given)
        policies.append(Policy(name + f"@{index + 1}" * (name in labels[:index]), member))
    return policies


def before_and_after(
    policies: list[Policy], recover: bool, instructions: Path | None
) -> list[Policy]:
    """The given policies, and then the helped forms of each plain one."""
    text = read_text(instructions).strip() if instructions else ""
    if instructions and not text:
        raise FactoryError(f"{shown(instructions)} is empty. Give --instructions a text.")
    found = {each.name: each for each in policies}
    for each in (each for each in policies if each.strategy is None):
        if text:
            name = f"{each.name}+instructions"
            found[name] = replace(each, name=name, instructions=text)
        if recover:
            name = f"{each.name}+recover"
            found[name] = replace(each, name=name, strategy="recover")
    return list(found.values())


def logged_faults(files: list[Path], settings: Settings, split: Split) -> Catalog:
    """Nothing is trained here, so every wording goes to the split that is scored."""
    pool = split if split in ("dev", "test") else "train"
    survey = Survey(settings.logs.hide).read(files)
    for line in survey.problem_lines():
        print(line, file=sys.stderr)
    found = survey.wordings()
    if not (usable := [each.model_copy(update={"pool": pool}) for each in found if each.pool]):
        raise FactoryError(
            "The logs hold no error that can be injected. `reflex-factory logs FILE` shows how "
            "theirs were sorted; business refusals and unsorted errors are never injected."
        )
    return Catalog(usable, replay=True)


def with_roles(settings: Settings, roles: dict[str, tuple[str | None, ...]]) -> Settings:
    """Return the settings with each role whose name, URL or key variable a flag gives."""
    cast = {
        role: model_from_flags(
            name=name,
            api_base=url,
            api_key_env=key_variable,
            max_tokens=None if str(name).startswith("local/") else ENDPOINT_MAX_TOKENS,
        )
        for role, (name, url, key_variable) in roles.items()
        if name or url or key_variable
    }
    return settings.model_copy(update={"models": settings.models.model_copy(update=cast)})


def with_overrides(settings: Settings, kinds: list[str] | None, **evaluate: Any) -> Settings:
    given = {name: value for name, value in evaluate.items() if value is not None}
    changes: dict[str, Any] = {"evaluate": settings.evaluate.model_copy(update=given)}
    if kinds:
        changes["faults"] = settings.faults.model_copy(
            update={"kinds": kinds, "evaluation_kinds": []}
        )
    return settings.model_copy(update=changes)


class Comparison:
    def __init__(
        self,
        settings: Settings,
        environments: Path,
        policies: list[Policy],
        catalog: Catalog | None = None,
        junit: Path | None = None,
    ) -> None:
        self._catalog, self._junit = catalog, junit
        self.settings = settings
        self.policies = policies
        self._environments = environments
        self._workspace = Workspace(root) if (root := find_root()) else None

    def _published(self, table: Table[R]) -> list[R]:
        """Nothing, outside a workspace or before the stage has run."""
        if (workspace := self._workspace) is None:
            return []
        ids = [LOGS] if table.stage == LOGS else workspace.folders
        published = (env_id for env_id in ids if workspace.has(table, env_id))
        return [each for env_id in published for each in workspace.read(table, env_id)]

    def _folders(self, names: list[str], split: Split) -> tuple[str, dict[str, Path]]:
        """The scope, and its environments by what finds them again."""
        if names:
            found = {find_folder(self._environments, name): name for name in names}
            known = all_folders(self._environments)
            return "chosen", {
                name if name in known or ":" in name else str(folder): folder
                for folder, name in found.items()
            }
        section = self.settings.environments
        selected = selected_folders(self._environments, section)
        reserved = section.untrained
        unseen = {name: folder for name, folder in selected.items() if reserved.get(name) == split}
        trained = {name: folder for name, folder in selected.items() if name not in reserved}
        if unseen or not trained:
            return "unseen_environments", unseen or selected
        return "unseen_tasks", trained

    async def _case_sets(
        self, folders: list[Path], split: Split, models: ModelHub
    ) -> dict[str, CaseSet]:
        """The scored environments, and those that a strategy learns from."""
        settings, catalog = self.settings, self._catalog or Catalog(self._published(WORDINGS))
        noisy = "user_noise" in settings.evaluate.conditions and settings.models.user
        writer = models.get(noisy) if noisy else None
        reader = open_reader(settings, models)
        # An untrained environment has one split. Any other split of it is an ordinary one's.
        lifted = {"test": ["gate"], "dev": ["held_out"]}.get(split, ["gate", "held_out"])
        section = settings.environments.model_copy(update={name: [] for name in lifted})
        scored = settings.model_copy(update={"environments": section})
        case_sets = {
            folder.name: await load_cases(folder, scored, catalog, writer, reader)
            for folder in folders
        }
        strategies = {policy.strategy for policy in self.policies}
        advised = "recover" in strategies and (
            settings.strategies.skill_files or self._published(SKILLS)
        )
        if advised or strategies & {"skills", "expel"}:
            for name, folder in selected_folders(self._environments, settings.environments).items():
                case_sets[name] = case_sets.get(name) or await load_cases(
                    folder, settings, catalog, None, reader
                )
        return case_sets

    def _cases(self, case_sets: list[CaseSet], split: Split, warnings: list[str]) -> list[Case]:
        chosen = self.settings.evaluate
        cases = select_cases(case_sets, split, dict.fromkeys(chosen.conditions, chosen.episodes))
        covered = {case.variant.condition for case in cases}
        empty = [each for each in chosen.conditions if each not in covered]
        problem = (
            f"No task of the {split} split has a {' or '.join(empty)} variant. `reflex-factory "
            "env check ENV` shows the splits and kinds."
        )
        if empty and not cases:
            raise FactoryError(problem)
        if empty:
            warnings.append(problem)
        if note := unscored_note(case_sets, cases, "--episodes"):
            warnings.append(note)
        return cases

    async def run(
        self, env: list[str], split: Split | None, save: Path | None, runs: list[BenchmarkRun]
    ) -> Outcome:
        settings, split = self.settings, split or self.settings.evaluate.split
        if save and save.exists():
            raise FactoryError(f"{shown(save)} exists already. Name a new folder for --save.")
        conditions = settings.evaluate.conditions
        scope, folders = self._folders(env, split) if conditions else ("chosen", {})
        async with ModelHub(seed=settings.seed) as models:
            warnings = await tool_warnings(self.policies, models)
            case_sets = await self._case_sets([*folders.values()], split, models)
            warnings += [
                f"{folder.name} is held out, so all of its tasks are test tasks. Tune on others."
                for folder in folders.values()
                if split != "test" and folder.name in settings.environments.held_out
            ]
            cases = self._cases(
                [case_sets[folder.name] for folder in folders.values()], split, warnings
            )
            root = self._workspace.root if self._workspace else Path.cwd()
            skills = self._published(SKILLS) + self._published(LOGGED_SKILLS)
            inputs = gather_inputs(root, settings, lambda: case_sets, skills)
            manifest = manifest_of(self.policies, {scope: cases}, split, settings)
            outside = await outside_scores(runs, self.policies, settings, models)
            results = await run_policies(self.policies, cases, settings, models, inputs)
            sources = {
                folder.name: source
                for source, folder in folders.items()
                if folder.name in manifest.scopes[scope]
            }
            facts = {
                name: each.model_copy(update={"benchmarks": outside[name]})
                for name, each in manifest.policies.items()
            }
            manifest = manifest.model_copy(update={"scopes": {scope: sources}, "policies": facts})
            scores = await scoreboard(results, manifest)
        if self._junit:
            write_junit(self._junit, results)
        if save:
            with new_folder(save) as staged:
                save_results(staged, results, manifest)
                write_json(staged / SCORES, scores)
        return scores, warnings + result_warnings(results, manifest, settings)


async def rescored(
    folder: Path, settings: Settings, environments: Path, junit: Path | None = None
) -> Outcome:
    async with ModelHub() as models:
        results, manifest, kept = await regraded(
            folder, environments, open_reader(settings, models)
        )
        scores = await scoreboard(results, manifest)
    if junit:
        write_junit(junit, results)
    warning = (
        f"{kept} trajectories no longer replay, as their environment has changed. They keep "
        "their old verdicts."
    )
    return scores, [warning] * bool(kept)
