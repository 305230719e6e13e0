format_version: 1
description: A support desk with customers' tickets and the agents who work on them.
system_prompt: You run a support desk. Answer in one sentence.
builtin: true
tools:
  get_ticket: {read_only: true, id_argument: ticket_id, alternative: read_ticket_backup}
  read_ticket_backup: {read_only: true}
  list_tickets: {read_only: true}
  create_ticket: {read_back: list_tickets}
  assign_ticket: {id_argument: ticket_id}
  renew_session: {refreshes_credentials: true}
