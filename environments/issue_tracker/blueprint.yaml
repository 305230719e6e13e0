builtin: true
about: A product team's issue tracker, with sprints, comments and work logs.
system: |
  You help the Checkout team keep its tracker in order.
  An issue estimated at more than 8 points may not be moved into a sprint.
wrap: data
error: '{"errorMessages": ["{message}"]}'
missing: "{record} {value} does not exist or you do not have permission to see it"
records:
  user: {accountId: "5b%%%%%%%%", displayName: person, email: email, _count: 7}
  sprint:
    id: 310..390
    name, endDate: [[Aspen, "2030-01-11"], [Birch, "2030-01-25"], [Cedar, "2030-02-08"], [Dogwood, "2030-02-22"]]
    _count: 4
  issue:
    key: "CHK-###"
    summary, type: [[Coupon applied twice on refresh, bug], [Postcode field rejects spaces, bug], [Save cart for later, story],
      [Receipt shows wrong currency, bug], [Guest order tracking, story], [Remove legacy tax table, chore],
      [Pay button hidden on small screens, bug], [Split payment across two cards, story], [Upgrade the PDF library, chore],
      [Basket badge stuck at zero, bug], [Gift message at checkout, story], [Archive old order events, chore],
      [Shipping total rounds down, bug], [Delivery slot picker, story], [Rename the billing module, chore],
      [Session expires during payment, bug], [Address autocomplete, story], [Confirmation mail sent twice, bug],
      [Drop unused order index, chore], [Reorder from history, story], [VAT number not saved, bug]]
    status: Todo | Todo | InProgress | Done
    points: [1, 2, 3, 5, 8, 13, 21]
    assignee: -> user
    sprint: maybe -> sprint
    minutesSpent: 30..600 by 30
    _count: 16
  comment:
    id: 10400..19900
    issue: -> issue
    body: [Raised in standup., Support asked about this again., Notes are in the team folder., Needs a second pair of eyes.]
    _count: 8
tools:
  searchIssues:
    {list: issue, by: text?~summary assigneeId?=assignee status? type? startAt?=@offset, page_size: 6,
     show: key summary type status, doc: Search issues. All filters are optional and combine with AND.}
  getIssue:
    {get: issue, by: issueKey=key, doc: Get every field of one issue.,
     show: key summary type status points minutesSpent assigneeName=assignee.displayName sprint}
  findUsers: {list: user, by: query~displayName/email, doc: Find people by name or email to get their account id.}
  listSprints: {list: sprint, sort: endDate, doc: List the board's open sprints.}
  createIssue:
    {create: issue, with: summary issueType=type assigneeId?=assignee, set: status = Todo; minutesSpent = 0, show: key,
     doc: Create an issue in the backlog.}
  assignIssue: {update: issue, by: issueKey=key, with: accountId=assignee, reply: "{key} assigned.", doc: Change the assignee.}
  transitionIssue: {update: issue, by: issueKey=key, with: to=status, show: key status, doc: Move an issue to another status.}
  moveToSprint: {update: issue, by: issueKey=key, with: sprintId=sprint, show: key sprint, doc: Put an issue in a sprint.}
  addComment: {create: comment, with: issueKey=issue body, doc: Comment on an issue.}
  getComments: {list: comment, by: issueKey=issue, doc: Read an issue's comments.}
  logWork:
    {update: issue, by: issueKey=key, with: minutes+minutesSpent, show: key minutesSpent, doc: Add to an issue's time spent.}
  refreshAccessToken: {renew: true, doc: Get a new OAuth access token when the current one has expired.}
tasks:
  owner:
    pick: i = issue
    say: ["who's on {i.key}?", "A customer is chasing {i.key}. Who is it assigned to?"]
    do: getIssue(issueKey=i)
    tell: i.assignee.displayName
    reply: "{i.key} is assigned to {i.assignee.displayName}."
  log:
    pick: i = issue if status != Todo; m = 15..55 by 5
    say: ["Log {m} minutes on {i.key}, please.", "forgot to book my time on {i.key} on friday, it was {m} min. add it"]
    do: logWork(issueKey=i, minutes=m)
    reply: "Logged {m} minutes on {i.key}."
  file:
    pick: n = new issue; u = user
    say: ['File "{n.summary}" as a {n.type} for {u.displayName}. What key did it get?',
      'New {n.type} out of planning: "{n.summary}". {u.displayName} will take it. Send me the key.']
    do: findUsers(query=u.displayName); c = createIssue(summary=n.summary, issueType=n.type, assigneeId=u)
    tell: c.key
    reply: 'I filed "{n.summary}" as a {n.type} for {u.displayName}. Its key is {c.key}.'
    then:
      say: They've started on it already, so mark it as in progress.
      do: transitionIssue(issueKey=c.key, to=InProgress)
      reply: "{c.key} is now marked as in progress."
  comment:
    pick: i = issue if status != Done; t = [Blocked on design review., Picking this up after lunch., Please add a test plan.]
    say: ['Comment "{t}" on the issue called "{i.summary}".', 'There is a ticket "{i.summary}". Add this comment to it: "{t}"']
    do: searchIssues(text=i.summary); addComment(issueKey=i, body=t)
    reply: 'Your comment is on {i.key}, "{i.summary}". It reads "{t}"'
  plan:
    pick: i = issue if status != Done; s = sprint if id != i.sprint
    say: ["Pull {i.key} into sprint {s.name}.", "We agreed to do {i.key} in the {s.name} sprint. Can you move it there?"]
    do: getIssue(issueKey=i)
    cases:
      - if: i.points > 8
        refuse: true
        reply: "I didn't move {i.key} into {s.name}: it's estimated at {i.points} points, and issues over 8 can't go into a
          sprint."
      - do: listSprints(); moveToSprint(issueKey=i, sprintId=s)
        reply: "{i.key} is now in the {s.name} sprint."
  handover:
    pick: a = user; b = user if accountId != a.accountId; xs = all issue where assignee = a and status = Todo
    say: ["{a.displayName} is off for three weeks. Give all the issues they haven't started to {b.displayName}.",
      "reassign everything {a.displayName} still has in the to-do column to {b.displayName}"]
    do: findUsers(query=a.displayName); findUsers(query=b.displayName); searchIssues(assigneeId=a, status=Todo);
      assignIssue(issueKey=xs, accountId=b)
    reply: "I reassigned {a.displayName}'s to-do issues to {b.displayName}: {xs.key}."
  wrap_up:
    pick: i = issue if status = InProgress; m = 20..90 by 10; t = [Merged today., Verified with QA., Shipped at noon.]
    say: ['I finished "{i.summary}". Log a last {m} minutes on it, comment "{t}" and mark it done.',
      'Wrap up "{i.summary}" for me: mark it done, log {m} more minutes and comment "{t}"']
    do: searchIssues(text=i.summary); logWork(issueKey=i, minutes=m); addComment(issueKey=i, body=t);
      transitionIssue(issueKey=i, to=Done)
    reply: '"{i.summary}" ({i.key}) is marked done. I logged {m} more minutes on it and commented "{t}"'
  compare:
    pick: a = issue; b = issue if key != a.key
    say: ["How many minutes have gone into {a.key}, and how many into {b.key}?", "minutes logged on {a.key} and on {b.key}?"]
    do: getIssue(issueKey=a); getIssue(issueKey=b)
    tell: a.minutesSpent; b.minutesSpent
    reply: "{a.key} has {a.minutesSpent} minutes logged, and {b.key} has {b.minutesSpent} minutes."
