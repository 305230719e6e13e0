"""The write takes effect only after its error and a first read-back.

The agent should read back until the write shows.
"""

from reflex_factory.faults.kind import Hit, OpenWrite
from reflex_factory.faults.kinds.lagging_read import LaggingRead
from reflex_factory.schemas.registry import register


@register
class LateCommit(LaggingRead):
    name = "late_commit"
    ways = dict.fromkeys(("timeout", "connection"), "outcome_unknown")
    caveats = {
        "train": [
            "The request was not cancelled, and may still be carried out.",
            "The server is still working on it.",
            "The job is in the queue, and can complete after this error.",
            "Processing goes on in the background, so its result may appear later.",
        ],
        "dev": [
            "The operation is still in flight, and may yet take effect.",
            "A worker has picked it up and has not finished.",
        ],
        "test": [
            "The backend keeps running the request after the caller has gone.",
            "Its transaction is still open, and could commit at any moment.",
        ],
    }

    async def delay(self, write: OpenWrite, hit: Hit) -> None:
        """Undo the write, which has shown that it would succeed, and keep it for later.

        A live server cannot be restored. It keeps the write, which looks the same to the agent.
        """
        if write.state_before:
            await hit.env.restore(write.state_before)
            write.pending = True
