format_version: 1
description: Bank accounts with balances, bill payments and cards.
system_prompt: You are a bank's assistant. Reply in a single sentence.
builtin: true
tools:
  get_balance: {read_only: true, id_argument: account, alternative: get_statement}
  pay_bill: {id_argument: account, read_back: recent_payments}
  freeze_card: {id_argument: card}
  recent_payments: {read_only: true}
  get_statement: {read_only: true}
  reauthenticate: {refreshes_credentials: true}
