"""How full the sample stage keeps 64 slots at 200 ms, with episodes of 2 to 30 calls.

Timed from the first request to the last reply. The last long episodes leave slots idle for some
seconds whatever the order, so a short run and a longer one are both shown.
"""

from benchmarks.support.figures import at_least
from benchmarks.support.server import scripted_server
from benchmarks.support.workspaces import workspace_of
from tests.support.command import run_command

SLOTS, LATENCY = 64, 0.2
SHAPE = {"environments": {"max_calls": 40}, "faults": {"variants": 1}}


def measure(environments: int) -> None:
    with scripted_server(LATENCY) as server:
        pool = [{"name": "openai/wanderer", "concurrency": SLOTS, "api_base": server.url}]
        with workspace_of(environments, pool, **SHAPE) as root:
            run_command("run", "sample", cwd=root)
        traffic = server.traffic()
    share = traffic.rate * LATENCY / SLOTS
    detail = f"{traffic.requests:,} calls in {traffic.seconds:.0f} s"
    at_least(f"slots in use, {environments} environments", 100 * share, 90, "%", detail)


def main() -> None:
    for environments in (40, 160):
        measure(environments)


if __name__ == "__main__":
    main()
