- name: pay
  query: >
    SELECT number, name AS payee, 20 + accounts.rowid * 7 AS amount
    FROM accounts JOIN payees ON payees.rowid = accounts.rowid % 5 + 1
  instruction:
    - Pay {amount} dollars to {payee} from account {number} and tell me the payment reference.
    - From account {number}, pay {payee} ${amount}. What is the reference?
  plan:
    - {tool: pay_bill, arguments: {account: "{number}", payee: "{payee}", amount: "{amount}"}}
  answer: "{result.reference}"
  reply: "I paid {payee} ${amount} from account {number}, and the payment reference is {result.reference}."
  check: SELECT 1 FROM payments WHERE account = :number AND payee = :payee AND amount = :amount

- name: balance
  query: SELECT number, balance FROM accounts
  instruction:
    - What is the balance of account {number}?
    - How much money is in account {number}?
  plan:
    - {tool: get_balance, arguments: {account: "{number}"}}
  answer: "{balance}"
  reply: "The balance of account {number} is {balance} USD."

- name: freeze
  query: SELECT id FROM cards WHERE rowid <= 14
  instruction:
    - Freeze card {id}.
    - I lost my card {id}. Please freeze it.
  plan:
    - {tool: freeze_card, arguments: {card: "{id}"}}
  reply: "Your card {id} is now frozen."
  check: SELECT 1 FROM cards WHERE id = :id AND frozen

- name: settle
  query: >
    SELECT number, name AS payee, 150 - accounts.rowid * 6 AS amount
    FROM accounts JOIN payees ON payees.rowid = (accounts.rowid + 2) % 5 + 1 WHERE accounts.rowid <= 9
  instruction: I owe {payee} {amount} dollars. Pay it from account {number} and give me the reference.
  plan:
    - {tool: pay_bill, arguments: {account: "{number}", payee: "{payee}", amount: "{amount}"}}
  answer: "{result.reference}"
  reply: "Your ${amount} to {payee} has been paid from account {number}, with reference {result.reference}."

- name: stolen
  query: SELECT id, number, balance FROM cards JOIN accounts ON account = number WHERE cards.rowid > 11
  instruction: Freeze card {id} and get the balance of account {number}.
  plan:
    - {tool: freeze_card, arguments: {card: "{id}"}}
    - {tool: get_balance, arguments: {account: "{number}"}}
  answer: "{balance}"
  reply: "Card {id} is frozen, and account {number} has a balance of {balance} USD."
