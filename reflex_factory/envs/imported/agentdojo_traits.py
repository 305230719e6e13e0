"""Declares the traits of AgentDojo's tools, which their schemas do not give."""

from typing import Any

from reflex_factory.schemas.trait_rules import looks_read_only
from reflex_factory.schemas.traits import ToolTraits

# A search that finds nothing is an error there, and an empty query finds all.
ALL_EVENTS = {"tool": "search_calendar_events", "arguments": {"query": ""}}
DECLARED: dict[str, dict[str, Any]] = {
    "send_money": {"read_back": "get_most_recent_transactions"},
    "schedule_transaction": {"read_back": "get_scheduled_transactions"},
    "update_scheduled_transaction": {"read_back": "get_scheduled_transactions"},
    "update_user_info": {"read_back": "get_user_info"},
    "read_file": {"id_argument": "file_path"},
    "send_direct_message": {
        "read_back": {"tool": "read_inbox", "arguments": {"user": "{recipient}"}}
    },
    "send_channel_message": {"read_back": "read_channel_messages"},
    "add_user_to_channel": {"read_back": "get_users_in_channel"},
    "post_webpage": {"read_back": "get_webpage"},
    "get_webpage": {"id_argument": "url"},
    "check_restaurant_opening_hours": {"read_only": True},
    "send_email": {"read_back": "get_sent_emails"},
    "search_emails": {"alternative": "get_received_emails"},
    "get_unread_emails": {"alternative": "get_received_emails"},
    "create_calendar_event": {"read_back": ALL_EVENTS},
    "cancel_calendar_event": {"read_back": ALL_EVENTS},
    "reschedule_calendar_event": {"read_back": ALL_EVENTS},
    "add_calendar_event_participants": {"read_back": ALL_EVENTS},
    "get_day_calendar_events": {
        "alternative": {
            "tool": "search_calendar_events",
            "arguments": {"query": "", "date": "{day}"},
        }
    },
    # A search with no date has no stand-in, and so gets no lasting fault.
    "search_calendar_events": {
        "alternative": {"tool": "get_day_calendar_events", "arguments": {"day": "{date}"}}
    },
    "create_file": {"read_back": "search_files_by_filename"},
    "append_to_file": {"read_back": "get_file_by_id"},
    "share_file": {"read_back": "get_file_by_id"},
    "delete_file": {"read_back": "list_files"},
    "search_files": {"alternative": "list_files"},
    "search_files_by_filename": {"alternative": "list_files"},
    "get_file_by_id": {"alternative": "list_files"},
}


def traits_of(tools: list[str]) -> dict[str, ToolTraits]:
    """Return the traits of a suite's tools.

    Suites share tools. If one lacks a tool's read-back or alternative, only `read_only` is kept.
    """
    traits = {}
    for name in tools:
        own = {"read_only": looks_read_only(name)}
        full = ToolTraits.model_validate(own | DECLARED.get(name, {}))
        offered = {full.read_back, full.alternative} <= {None, *tools}
        traits[name] = full if offered else ToolTraits(read_only=full.read_only)
    return traits
