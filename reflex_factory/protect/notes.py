"""The sentences that recovery adds to a result. Each says what is known, and no more."""

from math import ceil

from reflex_factory.protect.tools import Tool

NOT_SENT = "This call was not sent."
DO_NOT_GUESS = "Do not report it as done or as failed."
CANCELLED = "The call was cancelled before it was sent."
DOES_NOT_FIT = "This is flagged as an error only because the record is not in the tool's own form."
OTHER_CALLER = "from another session or with other credentials"


def ask_again(seconds: float) -> str:
    return f"Ask again in {ceil(seconds)} s."


def needs_person(hold: str) -> str:
    return (
        "Waiting will not settle it. Check in another way if you can. To send it again, a person "
        f"must release hold {hold}: tell the user so."
    )


def unknown(tool: Tool, *, is_repeat: bool, is_own: bool = True) -> str:
    """Return the opening of a note on a write whose outcome is not known."""
    if not is_repeat:
        return f"It is not known whether this call to {tool.name} took effect. {DO_NOT_GUESS}"
    source = "" if is_own else f", {OTHER_CALLER},"
    return (
        f"{NOT_SENT} It is not known whether an earlier, matching call to {tool.name}{source} "
        f"took effect. {DO_NOT_GUESS}"
    )


def not_shown_yet(tool: Tool, seconds: float) -> str:
    assert tool.read_back
    return (
        f"A write can land late. A repeat is checked against {tool.read_back.name}, and is "
        f"sent only once the first is known not to have run. {ask_again(seconds)}"
    )


def absent(tool: Tool) -> str:
    assert tool.read_back
    return f"A complete read of {tool.read_back.name} does not show it, so a repeat will be sent."


def may_be_its_record(record: str) -> str:
    return f"This record matches it, but may be another call's: {record}"


def has_key() -> str:
    return "To find out, send it again with the same arguments: it gets the same idempotency key."


def sent_with_key(tool: Tool) -> str:
    return (
        f"This call was sent with the idempotency key of an earlier, matching call to {tool.name}, "
        "so this reply may be for that call. If you meant a separate one, send it again."
    )


def still_running(tool: Tool, seconds: float) -> str:
    return (
        f"{NOT_SENT} An earlier, matching call to {tool.name} is still running, and its outcome "
        f"is not known yet. {ask_again(seconds)}"
    )


def in_task(tool: Tool, task: str) -> str:
    return (
        f"{NOT_SENT} An earlier, matching call to {tool.name} became task {task}. Get its result."
    )


def found(tool: Tool, *, is_repeat: bool, is_own: bool, has_failed: bool) -> str:
    """Return the note that goes with a record that a read-back has shown."""
    assert tool.read_back
    source = "" if is_own else f", {OTHER_CALLER},"
    opening = (
        f"{NOT_SENT} An earlier, matching call to {tool.name}{source} gave no usable reply"
        if is_repeat
        else f"This call to {tool.name} gave no usable reply"
    )
    ending = (
        "The record says that it failed. A repeat will be sent as a new write."
        if has_failed
        else "Go by what the record says."
    )
    return f"{opening}, but {tool.read_back.name} shows the new record above. {ending}"


def for_a_second(seconds: float) -> str:
    return f"Send it again only if you want a second, separate one. {ask_again(seconds)}"


def first_reply(tool: Tool) -> str:
    return (
        f"{NOT_SENT} This is the reply to your earlier, matching call to {tool.name}. If you "
        "meant a separate one, send it again."
    )


def already_ran(tool: Tool) -> str:
    return f"{NOT_SENT} An earlier, matching call to {tool.name} has already run."


def question(tool: Tool, arguments: str, error: str) -> str:
    """Return what a person is asked about a held write."""
    return (
        f"The agent wants to repeat {tool.name} with {arguments}. An earlier, matching call may "
        f"already have run. It ended with: {error or 'no reply'}. Check, then choose."
    )
