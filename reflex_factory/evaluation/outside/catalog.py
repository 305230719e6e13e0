"""Lists the benchmark harnesses on offer, and where each one comes from."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from reflex_factory.envs.imported import bfcl_package

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Repository:
    """A harness's source is this commit of a git repository."""

    url: str
    commit: str


@dataclass(frozen=True)
class Release:
    """A harness's source is this pinned package, which `unpack` fetches into a folder."""

    pin: str
    unpack: Callable[[], Path]


@dataclass(frozen=True)
class Harness:
    """Describes a benchmark's own code: where to get it, how to run it and what it reports."""

    name: str
    origin: Repository | Release
    # A folder is recognised as a checkout of the harness by having this file.
    landmark: str
    # The first subset is the default.
    subsets: tuple[str, ...]
    metric: str
    # Its modules are imported from this folder of its source.
    import_root: str = "."
    pythons: tuple[str, ...] = ("3.11", "3.12")
    # This folder holds its drivers/NAME.py and requirements/NAME.txt.
    home: Path = HERE

    @property
    def driver(self) -> Path:
        return self.home / "drivers" / f"{self.name}.py"

    @property
    def requirements(self) -> Path:
        return self.home / "requirements" / f"{self.name}.txt"


_OFFERED = [
    Harness(
        "tau2",
        Repository(
            "https://github.com/sierra-research/tau2-bench",
            "a2c024725189473d2d7cea3a5cfdbcc67478e41f",
        ),
        landmark="src/tau2/run.py",
        subsets=("retail", "airline", "telecom"),
        metric="pass^1",
        import_root="src",
        pythons=("3.12", "3.13"),
    ),
    Harness(
        "bfcl",
        Release(bfcl_package.RELEASE, bfcl_package.package),
        landmark="bfcl_eval/_llm_response_generation.py",
        subsets=(
            *("non_live", "simple_python", "simple_java", "simple_javascript"),
            *("multiple", "parallel", "parallel_multiple", "irrelevance"),
            *("live", "live_simple", "live_multiple", "live_parallel", "live_parallel_multiple"),
            *("live_irrelevance", "live_relevance", "memory_kv", "memory_rec_sum"),
        ),
        metric="accuracy",
    ),
    Harness(
        "acebench",
        Repository(
            "https://github.com/chenchen0103/ACEBench", "56dd66cf6439b0d9655ee1b353e4cd745c6f664e"
        ),
        landmark="model_inference/apimodel_inference.py",
        subsets=("all", "normal", "special", "agent"),
        metric="accuracy",
    ),
    Harness(
        "toolsandbox",
        Repository(
            "https://github.com/apple/ToolSandbox", "165848b9a78cead7ca7fe7c89c688b58e6501219"
        ),
        landmark="tool_sandbox/cli/utils.py",
        subsets=(
            *("offline", "single_tool_call", "multiple_tool_call", "multiple_user_turn"),
            *("state_dependency", "canonicalization", "insufficient_information"),
        ),
        metric="similarity",
    ),
    Harness(
        "vitabench",
        Repository(
            "https://github.com/meituan-longcat/vitabench",
            "96f3b8529d8ea38d330de2405af7e32a1454f6cd",
        ),
        landmark="src/vita/run.py",
        subsets=("delivery", "delivery_zh", "instore"),
        metric="average reward",
        import_root="src",
    ),
]
HARNESSES = {harness.name: harness for harness in _OFFERED}
