"""The report stage: a static site from the metrics, the shards and the gates' results."""

from collections.abc import Sequence
from pathlib import Path

from reflex_factory.report.site import write_site
from reflex_factory.tasks.data_docs import data_docs
from reflex_factory.tasks.stage import Metrics, Stage
from reflex_factory.tasks.stage_run import StageRun
from reflex_factory.workspace.paths import Workspace


class Report(Stage):
    name, persists, metrics_file = "report", False, None

    def __init__(self, earlier: Sequence[Stage]) -> None:
        self._earlier = earlier
        self.needs = ["probe/changes.json", *(each.name for each in earlier)]

    def deps(self) -> list[str]:
        return [*super().deps(), *filter(None, (each.metrics_file for each in self._earlier))]

    def write(self, folder: Path, workspace: Workspace | None, included: list[Path]) -> None:
        units = {each.name: each.unit for each in self._earlier if each.unit}
        gates = data_docs(workspace, [each.name for each in self._earlier]) if workspace else {}
        write_site(folder, workspace, included, gates, units)

    async def work(self, run: StageRun) -> Metrics:
        self.write(run.staged, run.workspace, [])
        return {}

    def summary(self, run: StageRun, metrics: Metrics, work: str) -> str:
        return f"report: {run.workspace.report.relative_to(run.workspace.root)}"
