"""How full the sample stage keeps 64 slots at 200 ms, with episodes of 1 to 30 calls."""

from benchmarks.support.figures import at_least
from benchmarks.support.server import scripted_server
from benchmarks.support.workspaces import workspace_of
from tests.support.command import run_command

SLOTS, LATENCY = 64, 0.2


def main() -> None:
    with scripted_server(LATENCY) as server:
        pool = [{"name": "openai/wanderer", "api_base": server.url, "concurrency": SLOTS}]
        with workspace_of(40, pool, environments={"max_calls": 40}, faults={"variants": 1}) as root:
            run_command("run", "sample", cwd=root)
        traffic = server.traffic()
    detail = f"{traffic.requests:,} calls in {traffic.seconds:.0f} s"
    at_least("slots in use", 100 * traffic.rate * LATENCY / SLOTS, 90, "%", detail)


if __name__ == "__main__":
    main()
