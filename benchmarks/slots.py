"""How full the sample stage keeps 64 slots, with episodes of 2 to 30 calls.

At 200 ms they take 320 calls a second, which a slow core cannot make. One second shows the
scheduling alone.
"""

from benchmarks.support.figures import at_least
from benchmarks.support.server import scripted_server
from benchmarks.support.workspaces import workspace_of
from tests.support.command import run_command
from tests.support.stages import edit_settings

SLOTS, LATENCIES = 64, (0.2, 1.0)


def main() -> None:
    pool = [{"name": "openai/wanderer", "concurrency": SLOTS}]
    with workspace_of(40, pool, environments={"max_calls": 40}, faults={"variants": 1}) as root:
        for latency in LATENCIES:
            with scripted_server(latency) as server:
                role = pool[0] | {"api_base": server.url}
                roles = {"pool": [role], "policy": role}
                edit_settings(root, lambda each, roles=roles: each.update(models=roles))
                run_command("run", "sample", cwd=root)
                traffic = server.traffic()
            what, share = f"slots in use at {latency} s", traffic.rate * latency / SLOTS
            detail = f"{traffic.requests:,} calls in {traffic.seconds:.0f} s"
            at_least(what, 100 * share, 90, "%", detail)


if __name__ == "__main__":
    main()
