"""What a stage is. Each built-in one has a module here, and a place in pipeline.py."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from reflex_factory.models.hub import model_identity
from reflex_factory.models.sources import require_weights
from reflex_factory.schemas.errors import FactoryError, UnknownWeightsError
from reflex_factory.schemas.model_settings import ModelSettings
from reflex_factory.schemas.records import FORMAT_VERSION, Dropped, Stored
from reflex_factory.schemas.registry import Registry
from reflex_factory.schemas.settings import Settings
from reflex_factory.schemas.suites import Facts, Suite, expect
from reflex_factory.store.hashing import digest
from reflex_factory.store.tables import Table, dropped_by, retired_by
from reflex_factory.tasks.forecast import Forecast, Spending
from reflex_factory.tasks.stage_run import Shard, StageRun
from reflex_factory.verdicts.readers.opening import reader_name
from reflex_factory.workspace.code_version import code_version
from reflex_factory.workspace.paths import Workspace

DRIVER = "reflex_factory.tasks.driver"
MOST_NAMED = 5
Metrics = dict[str, Any]
Roles = Mapping[str, ModelSettings | None]


def identity(role: ModelSettings | None) -> dict[str, Any] | None:
    return model_identity(role) | {"called": role.name} if role else None


def first_few(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def skip_lines(dropped: Iterable[Dropped]) -> Iterator[str]:
    """One for each cause, which hundreds of environments may share."""
    places: dict[str, list[str]] = defaultdict(list)
    for each in dropped:
        if each.reason.endswith("skipped"):
            places[f"{each.reason}: {each.detail}"].append(each.env_id)
    for cause, names in places.items():
        yield f"  {first_few(names, MOST_NAMED)}: {cause}"


class Stage:
    """A step of the pipeline: its inputs, settings, work, gate and forecast."""

    registry = Registry("stage")
    name: str
    # What it reads under data/, beyond the stages of `reads`.
    needs: Sequence[str] = ()
    reads: Sequence[Table[Any]] = ()
    # The first is its main table.
    writes: Sequence[Table[Any]] = ()
    # What the report's funnel calls the first of its `kept` counts. Empty leaves it out.
    unit = ""
    # It runs or grades episodes, so their settings and the reader are among its inputs.
    plays = False
    # DVC leaves its output in place while it runs.
    persists = True

    @property
    def follows(self) -> list[str]:
        return list(dict.fromkeys([*self.needs, *(table.stage for table in self.reads)]))

    @property
    def metrics_file(self) -> str | None:
        return f"metrics/{self.name}.json"

    def deps(self) -> list[str]:
        return [f"data/{each}" for each in (f"probe/stages/{self.name}.json", *self.follows)]

    def inputs(self, workspace: Workspace) -> dict[str, Any]:
        """What can change its output. Here, its own section of the settings and its models."""
        section = {self.name: getattr(workspace.settings, self.name, None)}
        return section | {
            name: identity(role) for name, role in self.roles(workspace.settings).items()
        }

    def triggers(self, settings: Settings) -> dict[str, Any]:
        """What has it run again, and makes no shard stale by itself."""
        return {}

    def roles(self, settings: Settings) -> Roles:
        """The models to try before a run, by their place under `models`."""
        return {}

    def weights(self, settings: Settings) -> list[tuple[str, str]]:
        """Each source that it loads, after the setting that names it."""
        return []

    def if_idle(self, workspace: Workspace) -> Metrics | None:
        """Its metrics, if it has nothing to do. No Prefect is started then."""
        return None

    async def work(self, run: StageRun) -> Metrics:
        """Writes into `run.staged`. Counts under `kept` and `dropped` go to the summary."""
        raise NotImplementedError

    def suite(self, settings: Settings) -> Suite:
        """What its gate expects. With nothing, it has no gate."""
        return {}

    async def facts(self, run: StageRun) -> Facts:
        """What the gate checks, found again from the staged files."""
        return {}

    async def forecast(self, run: StageRun, forecast: Forecast) -> list[Spending]:
        return []

    def summary(self, run: StageRun, metrics: Metrics, work: str) -> str:
        kept = ", ".join(f"{count} {name}" for name, count in metrics.get("kept", {}).items())
        dropped = "; ".join(f"{why} ({count})" for why, count in metrics.get("dropped", {}).items())
        return f"{self.name}: {kept or 'done'} ({work})" + f"\n  dropped: {dropped}" * bool(dropped)

    def check_weights(self, settings: Settings) -> None:
        """Raises FactoryError if they could not be used. It runs before any call is paid for."""

    def require_weights(self, settings: Settings) -> None:
        for setting, source in self.weights(settings):
            try:
                require_weights(source)
            except FactoryError as error:
                raise UnknownWeightsError(f"{setting}: {error}") from error

    def code(self, workspace: Workspace) -> str:
        """Return a hash of the code that it runs, the workspace's plugins included."""
        theirs = [part.__module__ for part in workspace.plugins if not issubclass(part, Stage)]
        return code_version(self.__module__, DRIVER, *theirs)

    def stamp(self, workspace: Workspace) -> dict[str, Any]:
        """All that its output depends on, apart from the data that it reads."""
        self.require_weights(settings := workspace.settings)
        stamp: dict[str, Any] = {"format_version": FORMAT_VERSION, "code": self.code(workspace)}
        if self.plays:
            episodes = {"seed": settings.seed, "max_calls": settings.environments.max_calls}
            stamp |= episodes | {"reader": reader_name(settings)}
        return stamp | self.inputs(workspace)


class ShardStage(Stage):
    """A stage that works on one environment at a time, and redoes only the stale ones."""

    needs: Sequence[str] = ["probe/contracts"]

    @property
    def tables(self) -> list[Table[Any]]:
        return [*self.writes, dropped_by(self.name)]

    async def before(self, run: StageRun) -> None:
        """What must be done before it can be known which shards are stale."""

    async def prepare(self, run: StageRun) -> None:
        """Work for all of `run.rebuilt` together."""

    def shared(self, run: StageRun) -> str | None:
        """A hash of what each shard reads of other environments."""
        return None

    async def build(self, shard: Shard) -> Sequence[Stored]:
        """The environment's records. Each goes to the stage's table of its type."""
        raise NotImplementedError

    async def shard_facts(self, shard: Shard) -> Facts:
        return {self.writes[0].name: [dict(each) for each in shard.read(self.writes[0])]}

    def suite(self, settings: Settings) -> Suite:
        return {self.writes[0].name: expect("It made no record.")}

    def fingerprints(self, run: StageRun) -> dict[str, str]:
        shared, contract = self.shared(run), run.workspace.contract_hash
        return {
            each.env_id: digest(
                run.stamp, shared, contract(each.env_id), [*map(each.content, self.reads)]
            )
            for each in run.shards()
        }

    async def work(self, run: StageRun) -> Metrics:
        """The driver has built the shards by now, so this counts them."""
        main = self.writes[0]
        kept, dropped = Counter({main.name: 0}), Counter[str]()
        for shard in run.shards():
            for record in shard.read(main):
                kept.update([main.name, *self.subtotals(record)])
            dropped.update(each.reason for each in shard.read(dropped_by(self.name)))
        dropped.update(each.reason for each in run.dropped)
        return {"kept": dict(kept), "dropped": dict(dropped.most_common())}

    def subtotals(self, record: Any) -> list[str]:
        return [getattr(record, name) for name in ("split", "kind") if hasattr(record, name)]

    async def facts(self, run: StageRun) -> Facts:
        facts: Facts = defaultdict(list)
        for shard in run.shards():
            for table, rows in (await self.shard_facts(shard)).items():
                facts[table] += rows
            run.workspace.release(shard.env_id)
        return facts

    def summary(self, run: StageRun, metrics: Metrics, work: str) -> str:
        work = f"{len(run.rebuilt)} of {len(run.workspace.folders)} shards built, {work}"
        lines = [super().summary(run, metrics, work)]
        lines += skip_lines(run.read_all(dropped_by(self.name)))
        for env_id in run.rebuilt if retired_by(self.name) in self.writes else ():
            retired = run.shard(env_id).read(retired_by(self.name))
            for reason, count in Counter(each.reason for each in retired).most_common():
                named = self.named([each.id for each in retired if each.reason == reason])
                lines.append(f"  {env_id}: retired {count}: {reason}{named}")
        return "\n".join(lines)

    def named(self, retired: list[str]) -> str:
        return ""
