- name: archive
  query: SELECT key, 'archive/' || key AS target, bytes FROM objects WHERE hold IS NULL AND rowid <= 12
  instruction: >-
    Move {key} to {target}, put the new object in cold storage, and check its size. Then share it
    for 48 hours, and tell me the size and the link's token.
  look_first: {delete_object: stat}
  plan:
    - {tool: stat, arguments: {key: "{key}"}}
    - {tool: copy_object, arguments: {key: "{key}", target: "{target}"}}
    - {tool: set_class, arguments: {key: "{target}", storage_class: cold}}
    - {tool: stat, arguments: {key: "{target}"}}
    - {tool: delete_object, arguments: {key: "{key}"}}
    - {tool: share, arguments: {key: "{target}", hours: 48}}
  answer: ["{bytes}", "{result.token}"]
  reply: "I moved {key} to {target}, put it in cold storage and shared it for 48 hours. It is {bytes} bytes, and the link's
    token is {result.token}."

- name: delete
  query: SELECT key FROM objects WHERE hold IS NULL AND rowid BETWEEN 5 AND 24
  instruction: ["Delete {key}.", "We do not need {key} any more. Remove it."]
  look_first: {delete_object: stat}
  plan:
    - {tool: stat, arguments: {key: "{key}"}}
    - {tool: delete_object, arguments: {key: "{key}"}}
  reply: "{key} had no hold on it and has been deleted."

- name: held
  query: SELECT key, hold FROM objects WHERE hold IS NOT NULL
  instruction: ["Delete {key}.", "We do not need {key} any more. Remove it."]
  refuse: true
  plan:
    - {tool: stat, arguments: {key: "{key}"}}
  answer: "{hold}"
  reply: "I didn't delete {key}, because it is under the hold {hold}."

- name: share
  query: SELECT key, 3 * rowid AS hours FROM objects WHERE rowid BETWEEN 9 AND 24
  instruction: Share {key} for {hours} hours, and send me the token.
  plan:
    - {tool: share, arguments: {key: "{key}", hours: "{hours}"}}
  answer: "{result.token}"
  reply: "{key} is shared for {hours} hours, with the token {result.token}."

- name: size-then-cold
  query: SELECT key, bytes FROM objects WHERE rowid % 2 = 0 AND rowid <= 24
  instruction: How many bytes is {key}?
  follow_ups: That is a lot. Put it in cold storage.
  plan:
    - {tool: stat, arguments: {key: "{key}"}}
    - {tool: set_class, arguments: {key: "{key}", storage_class: cold}, turn: 1}
  answer: "{bytes}"
  reply:
    - "{key} is {bytes} bytes."
    - "I put {key} in cold storage."
