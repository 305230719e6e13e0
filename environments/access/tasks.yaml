- name: leaver
  query: SELECT login, laptop, team FROM accounts JOIN members USING (login)
  instruction: >-
    {login} has left. Suspend the account, take it out of its groups and wipe its laptop. Check
    that the account has no leaver case yet, then open a leaver case and give me its number.
  look_first: {log_case: audit_trail}
  plan:
    - {tool: get_account, arguments: {login: "{login}"}}
    - {tool: suspend, arguments: {login: "{login}"}}
    - {tool: remove_member, arguments: {login: "{login}", group: "{team}"}}
    - {tool: wipe_laptop, arguments: {asset: "{laptop}"}}
    - {tool: audit_trail, arguments: {login: "{login}"}}
    - {tool: log_case, arguments: {login: "{login}", kind: leaver}}
  answer: "{result.number}"
  reply: "I suspended {login}, took the account out of the {team} group and wiped laptop {laptop}. It had no leaver case yet,
    so I opened {result.number}."

- name: grant
  query: SELECT login FROM accounts
  instruction: ["Add {login} to the wiki group.", "{login} needs to be in the group wiki."]
  look_first: {add_member: get_group}
  plan:
    - {tool: get_group, arguments: {group: wiki}}
    - {tool: add_member, arguments: {login: "{login}", group: wiki}}
  reply: "{login} is now in the wiki group."

- name: restricted
  query: SELECT login, team, approver FROM accounts JOIN teams ON teams.rowid = accounts.rowid % 3 + 5
  instruction: ["Add {login} to the {team} group.", "{login} needs to be in the group {team}."]
  refuse: true
  plan:
    - {tool: get_group, arguments: {group: "{team}"}}
  answer: "{approver}"
  reply: "I didn't add {login} to {team}, because that group is restricted. Its approver is {approver}."

- name: phishing
  query: SELECT login FROM accounts
  instruction: "{login} clicked a phishing link. Open a case, and tell me its number."
  plan:
    - {tool: log_case, arguments: {login: "{login}", kind: phishing}}
  answer: "{result.number}"
  reply: "Phishing case {result.number} is open for {login}."

- name: stolen
  query: SELECT login, laptop FROM accounts
  instruction: Which laptop does {login} have?
  follow_ups: ["It was stolen. Wipe it.", "Thank you. Suspend the account too."]
  plan:
    - {tool: get_account, arguments: {login: "{login}"}}
    - {tool: wipe_laptop, arguments: {asset: "{laptop}"}, turn: 1}
    - {tool: suspend, arguments: {login: "{login}"}, turn: 2}
  answer: "{laptop}"
  reply:
    - "{login} has laptop {laptop}."
    - "Laptop {laptop} has been wiped."
    - "The account {login} is now suspended too."
