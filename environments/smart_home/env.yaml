format_version: 1
description: The devices of a house, with nested results and no credentials to refresh.
system_prompt: >-
  You control a house. Never set a thermostat above its room's limit: leave it, and say what the
  limit is. A factory reset cannot be undone.
builtin: true
max_calls: 12
tools:
  room_status: {read_only: true, alternative: poll_sensors}
  poll_sensors: {read_only: true}
  timers: {read_only: true}
  add_timer: {read_back: timers}
  factory_reset: {id_argument: sensor}
