- name: welcome
  query: SELECT address, topics, 'Welcome ' || (rowid + 40) AS title FROM subscribers WHERE rowid <= 12
  instruction: >-
    Add tides to the topics of {address}. Make an issue titled "{title}" with their topics as its
    sections, preview it, and mail it to them. What is the delivery's id?
  look_first: {send: [subscriber, preview]}
  plan:
    - {tool: subscriber, arguments: {address: "{address}"}}
    - {tool: set_topics, arguments: {address: "{address}", topics: ["{topics}", tides]}}
    - {tool: create_draft, arguments: {title: "{title}"}}
    - {tool: set_sections, arguments: {draft: "{result.draft}", sections: ["{topics}", tides]}}
    - {tool: preview, arguments: {draft: "{result.draft}"}}
    - {tool: send, arguments: {draft: "{result.draft}", address: "{address}"}}
  answer: "{result.delivery}"
  reply: I added tides to the topics of {address}, then made "{title}" with the sections {topics} and tides, previewed it
    and mailed it to them. The delivery id is {result.delivery}.

- name: send
  query: SELECT address, 'DR-' || (11 + rowid % 3) AS draft FROM subscribers WHERE opted_out IS NULL
  instruction: Mail {draft} to {address}, and give me the delivery's id.
  look_first: {send: subscriber}
  plan:
    - {tool: subscriber, arguments: {address: "{address}"}}
    - {tool: send, arguments: {draft: "{draft}", address: "{address}"}}
  answer: "{result.delivery}"
  reply: "{draft} has been mailed to {address}. The delivery id is {result.delivery}."

- name: opted-out
  query: SELECT address, opted_out, 'DR-' || (11 + rowid % 3) AS draft FROM subscribers WHERE opted_out IS NOT NULL
  instruction: Mail {draft} to {address}, and give me the delivery's id.
  refuse: true
  plan:
    - {tool: subscriber, arguments: {address: "{address}"}}
  answer: "{opted_out}"
  reply: I didn't mail {draft}, because {address} opted out on {opted_out}.

- name: draft
  query: SELECT 'Field notes ' || (rowid + 70) AS title FROM subscribers WHERE rowid <= 12
  instruction: ['Start an issue called "{title}". Which draft is it?', 'I need a new draft, titled "{title}", and its id.']
  plan:
    - {tool: create_draft, arguments: {title: "{title}"}}
  answer: "{result.draft}"
  reply: Your new issue, "{title}", is draft {result.draft}.

- name: topics-then-change
  query: SELECT address, topics FROM subscribers WHERE rowid BETWEEN 3 AND 14
  instruction: What does {address} subscribe to?
  follow_ups: Replace that with moss and insects.
  plan:
    - {tool: subscriber, arguments: {address: "{address}"}}
    - {tool: set_topics, arguments: {address: "{address}", topics: [moss, insects]}, turn: 1}
  answer: "{topics}"
  reply:
    - "{address} subscribes to {topics}."
    - Their topics are now moss and insects, in place of {topics}.
