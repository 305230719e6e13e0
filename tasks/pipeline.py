"""Lists the pipeline's stages in order."""

from reflex_factory.schemas.errors import FactoryError
from reflex_factory.tasks.corpus import Corpus
from reflex_factory.tasks.environments import Environments
from reflex_factory.tasks.evaluate import Evaluate
from reflex_factory.tasks.faults import Faults
from reflex_factory.tasks.logs import Logs
from reflex_factory.tasks.mine import Mine
from reflex_factory.tasks.orpo import Orpo
from reflex_factory.tasks.pair import Pair
from reflex_factory.tasks.recheck import Recheck
from reflex_factory.tasks.report import Report
from reflex_factory.tasks.resft import Resft
from reflex_factory.tasks.sample import Sample
from reflex_factory.tasks.stage import Stage
from reflex_factory.tasks.synthesize import Synthesize

PROBE = "probe"
DATA = [Environments, Logs, Faults, Sample, Pair, Mine, Synthesize, Corpus]
BUILT_IN = [*DATA, Recheck, Resft, Orpo, Evaluate]


def stages() -> dict[str, Stage]:
    """Return the stages after the probe, by name and in order.

    A plugin's stage comes right after the last stage that it reads.
    """
    found = [stage_class() for stage_class in BUILT_IN]
    for stage in (stage_class() for stage_class in Stage.registry.added.values()):
        names = [PROBE, *(earlier.name for earlier in found)]
        follows = [path.partition("/")[0] for path in stage.follows]
        if stage.name in (*names, Report.name) or not set(follows) <= set(names):
            raise FactoryError(
                f"The stage {stage.name} needs a name of its own, and may follow only these: "
                f"{', '.join(names)}."
            )
        found.insert(max(map(names.index, follows), default=0), stage)
    return {stage.name: stage for stage in (*found, Report(found))}


def stages_through(last: str | None) -> list[Stage]:
    """Return the stages up to and including `last`, or all of them if it is None."""
    names = [PROBE, *stages()]
    if last not in (None, *names):
        raise FactoryError(f"There is no stage {last}. The stages: {', '.join(names)}.")
    return list(stages().values())[: names.index(last or names[-1])]
