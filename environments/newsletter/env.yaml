format_version: 1
description: A mailing service, with lists as arguments and mail that cannot be called back.
system_prompt: >-
  You run a newsletter. Never send to an address that has opted out: give the date on which it did.
  Sent mail cannot be recalled.
builtin: true
max_calls: 12
tools:
  subscriber: {read_only: true}
  preview: {read_only: true, id_argument: draft}
  outbox: {read_only: true}
  drafts_titled: {read_only: true}
  create_draft: {read_back: drafts_titled}
  set_sections: {id_argument: draft}
  send: {id_argument: draft, read_back: outbox}
  rotate_key: {refreshes_credentials: true}
