"""Defines one exception for each boundary, so that a failure is blamed on the right party."""

from typing import Literal

# Why an episode has no verdict.
Cause = Literal[
    "model outage",
    "request refused",
    "context exceeded",
    "content filter",
    "judge failure",
    "tool server failure",
    "tool code crashed",
]


class FactoryError(Exception):
    """Stops the run. The message names the cause and the cure, and is shown without a traceback."""


class GateError(FactoryError):
    """A stage's output failed its expectation suite and was not published."""


class NewerFormatError(FactoryError):
    """A later release wrote the file. Unlike a damaged one, it must not be made anew."""


class UnknownWeightsError(FactoryError):
    """A model to train or score is no folder, and neither the hub nor its cache has it."""


class BudgetSpentError(FactoryError):
    """The run has spent what it may. Every reply that was paid for is in the cache."""


class ModelUnavailableError(Exception):
    """A model gave no reply. Its episode is excluded; the agent did not fail."""

    def __init__(self, message: str, cause: Cause = "model outage") -> None:
        super().__init__(message)
        self.cause = cause


class ToolError(Exception):
    """Raise this in a tool to refuse a call. The agent sees the message, and nothing is written."""


class ServerUnavailableError(FactoryError):
    """An environment's server hung or died. In an episode that costs the episode, and no more."""

    cause: Cause = "tool server failure"


class CodeCrashedError(ServerUnavailableError):
    """Sandboxed code hung or died. Unlike an outage, it will do so again."""

    cause: Cause = "tool code crashed"
