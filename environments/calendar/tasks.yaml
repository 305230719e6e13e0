- name: book
  query: SELECT title, name AS day FROM topics JOIN days ON days.rowid = topics.rowid % 5 + 1
  instruction:
    - Book a meeting titled "{title}" on {day} and tell me its code.
    - Put "{title}" in my calendar for {day}. What is the booking code?
  plan:
    - {tool: book_meeting, arguments: {title: "{title}", day: "{day}"}}
  answer: "{result.code}"
  reply: '"{title}" is booked for {day}, with code {result.code}.'
  check: SELECT 1 FROM meetings WHERE title = :title AND day = :day

- name: extension
  query: SELECT name, extension FROM contacts
  instruction:
    - What is the phone extension of {name}?
    - I need to ring {name}. Find the extension.
  plan:
    - {tool: find_contact, arguments: {name: "{name}"}}
  answer: "{extension}"
  reply: "{name} is on extension {extension}."

- name: cancel
  query: SELECT code FROM meetings
  instruction:
    - Cancel meeting {code}.
    - The meeting with code {code} is off. Please cancel it.
  plan:
    - {tool: cancel_meeting, arguments: {code: "{code}"}}
  reply: "Meeting {code} is cancelled."
  check: SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM meetings WHERE code = :code)

- name: schedule
  query: >
    SELECT title, name AS day FROM topics JOIN days
    ON days.rowid = (topics.rowid + 2) % 5 + 1 WHERE topics.rowid <= 10
  instruction: On {day} I want a meeting called "{title}". Book it and give me the code.
  plan:
    - {tool: book_meeting, arguments: {title: "{title}", day: "{day}"}}
  answer: "{result.code}"
  reply: 'I booked "{title}" for {day}. The code is {result.code}.'

- name: find-and-cancel
  query: SELECT code, title, day FROM meetings WHERE rowid % 2
  instruction: Show my agenda for {day}, then cancel the {title} meeting by its code.
  look_first: {cancel_meeting: show_agenda}
  plan:
    - {tool: show_agenda, arguments: {day: "{day}"}}
    - {tool: cancel_meeting, arguments: {code: "{code}"}}
  reply: "Your {day} agenda had two meetings. I cancelled {title} (code {code}) and left the other in place."

- name: three-extensions
  query: >
    SELECT a.name AS a, a.extension AS x, b.name AS b, b.extension AS y, c.name AS c, c.extension AS z
    FROM contacts a JOIN contacts b ON b.rowid = a.rowid + 5 JOIN contacts c ON c.rowid = a.rowid + 10
    WHERE a.rowid <= 4
  instruction: Find the phone extensions of {a}, {b} and {c}.
  plan:
    - {tool: find_contact, arguments: {name: "{a}"}}
    - {tool: find_contact, arguments: {name: "{b}"}}
    - {tool: find_contact, arguments: {name: "{c}"}}
  answer: ["{x}", "{y}", "{z}"]
  reply: "The extensions are {x} for {a}, {y} for {b} and {z} for {c}."
