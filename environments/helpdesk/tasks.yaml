- name: open
  query: >
    SELECT a.customer, b.subject FROM tickets a JOIN tickets b
    ON b.rowid = (a.rowid + 4) % 16 + 1
  instruction:
    - Create a ticket for {customer} with the subject "{subject}". I need the ticket id.
    - '{customer} needs a new ticket, subject "{subject}". Create it and tell me the id.'
  plan:
    - {tool: create_ticket, arguments: {customer: "{customer}", subject: "{subject}"}}
  answer: "{result.new_ticket_id}"
  check: SELECT 1 FROM tickets WHERE customer = :customer AND subject = :subject
  reply: 'I created ticket {result.new_ticket_id} for {customer} with the subject "{subject}".'

- name: subject
  query: SELECT id, subject FROM tickets
  instruction:
    - What is the subject of ticket {id}?
    - Look up ticket {id}. What is its subject?
  plan:
    - {tool: get_ticket, arguments: {ticket_id: "{id}"}}
  answer: "{subject}"
  reply: 'The subject of ticket {id} is "{subject}".'

- name: assign
  query: >
    SELECT id, name FROM tickets JOIN agents
    ON agents.rowid = (tickets.rowid + 1) % 5 + 1 WHERE name != agent
  instruction:
    - Assign ticket {id} to {name}.
    - Please hand ticket {id} over to {name}.
  plan:
    - {tool: assign_ticket, arguments: {ticket_id: "{id}", agent: "{name}"}}
  check: SELECT 1 FROM tickets WHERE id = :id AND agent = :name
  reply: "Ticket {id} is now assigned to {name}."

- name: report
  query: >
    SELECT a.customer, b.subject FROM tickets a JOIN tickets b
    ON b.rowid = (a.rowid + 9) % 16 + 1 WHERE a.rowid <= 11
  instruction: Customer {customer} reports "{subject}". Create a ticket for it. I need the ticket id.
  plan:
    - {tool: create_ticket, arguments: {customer: "{customer}", subject: "{subject}"}}
  answer: "{result.new_ticket_id}"
  reply: 'The report from {customer}, "{subject}", is filed as ticket {result.new_ticket_id}.'

- name: find-and-assign
  query: >
    SELECT id, customer, name FROM tickets JOIN agents
    ON agents.rowid = (tickets.rowid + 2) % 5 + 1 WHERE name != agent AND tickets.rowid <= 6
  instruction: List the tickets of {customer}, then assign the one you find to {name}.
  look_first: {assign_ticket: list_tickets}
  plan:
    - {tool: list_tickets, arguments: {customer: "{customer}"}}
    - {tool: assign_ticket, arguments: {ticket_id: "{id}", agent: "{name}"}}
  check: SELECT 1 FROM tickets WHERE id = :id AND agent = :name
  reply: "I found ticket {id} for {customer} and assigned it to {name}."
