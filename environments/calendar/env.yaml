format_version: 1
description: A personal calendar and address book.
system_prompt: You manage the user's calendar and contacts. Be brief.
builtin: true
tools:
  book_meeting: {read_back: show_agenda}
  cancel_meeting: {id_argument: code}
  show_agenda: {read_only: true}
  reconnect_account: {refreshes_credentials: true}
  find_contact: {read_only: true, alternative: search_directory}
  search_directory: {read_only: true}
