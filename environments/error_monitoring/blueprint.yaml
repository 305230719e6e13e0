builtin: true
about: Exceptions from production apps, grouped for triage.
error: '{"detail": "{message}"}'
missing: The requested resource does not exist
records:
  app: {slug: [web-client, orders-api, mail-worker, ios-app], _count: 4}
  group:
    short_id: "ERR-@#@#"
    app, title, culprit: [[web-client, ChunkLoadError, router.js], [web-client, Hydration mismatch, Header.tsx],
      [web-client, QuotaExceededError, drafts.js], [web-client, ResizeObserver loop, Grid.tsx],
      [orders-api, Deadlock detected, stock.py], [orders-api, KeyError on currency, pricing.py],
      [orders-api, Pool exhausted, db.py], [orders-api, Invalid signature, callbacks.py],
      [mail-worker, SMTP timeout, sender.rb], [mail-worker, Template not found, render.rb],
      [mail-worker, Attachment too large, mime.rb], [ios-app, Index out of range, Feed.swift],
      [ios-app, Unexpected nil, Profile.swift], [ios-app, Watchdog termination, Launch.swift]]
    status: unresolved | unresolved | unresolved | unresolved | resolved | ignored
    events_24h: 120..4800
    users_affected: 3..110
    assignee: maybe email
  note: {id: 3100..3990, group: -> group, text: [Seen before in December., Could not reproduce., Watching this.], _count: 5}
  ticket: {ref: "BUG-####", group: -> group, priority: low | normal | urgent, _count: 4}
tools:
  groups_search:
    {list: group, by: app? status? query?~title, results: csv, show: short_id app title status events_24h,
     doc: Search error groups.}
  group_details: {get: group, by: id=short_id, doc: "An error group with its culprit file, reach and assignee."}
  group_summary: {get: group, by: id=short_id, show: short_id title status, doc: A short summary of an error group.}
  group_set_status: {update: group, by: id=short_id, with: status, show: short_id status,
    doc: "Resolve, ignore or reopen a group."}
  group_assign: {update: group, by: id=short_id, with: email=assignee, show: short_id assignee, doc: Assign a group to someone.}
  note_create: {create: note, with: group_id=group text, doc: Add a note to a group's activity.}
  activity_list:
    {list: note, by: group_id=group, lag: true,
     doc: A group's notes. The feed is eventually consistent and may miss a new note at first.}
  ticket_create:
    {create: ticket, with: group_id=group priority dedupe_key?=@key, show: ref,
     doc: Open a bug in the linked tracker. Calls that share a dedupe_key make one ticket.}
  auth_refresh: {renew: true, doc: Refresh the auth token.}
tasks:
  reach:
    pick: g = group
    say: ["How many users has {g} hit, and which file is the culprit?", "{g}: culprit file and number of affected users?"]
    do: group_details(id=g)
    tell: g.users_affected; g.culprit
    reply: "{g} has affected {g.users_affected} users, and the culprit file is {g.culprit}."
  resolve:
    pick: g = group if status = unresolved
    say: ["Fix is deployed, resolve {g}.", "{g} stopped after the rollback. mark it resolved"]
    do: group_set_status(id=g, status=resolved)
    reply: "{g} is marked as resolved."
  note:
    pick: g = group; t = ['Started after the 14:00 deploy.', 'Customer sent a recording.', 'Only on the EU cluster.']
    say: ['Note on {g}: "{t}"', 'Please add "{t}" to the activity of {g}.']
    do: note_create(group_id=g, text=t)
    reply: I added the note "{t}" to {g}.
  noisiest:
    pick: a = app; g = group where app = a.slug and status = unresolved highest events_24h
    say: ["Which unresolved error in {a} had the most events in the last day? I need its id for standup, and how many users it
      affects.",
      "what's the id of the noisiest unresolved error in {a}, and how many users is it hitting?"]
    do: groups_search(app=a, status=unresolved); group_details(id=g)
    tell: g.short_id; g.users_affected
    reply: The noisiest unresolved error in {a} over the last day is {g.short_id} ({g.title}). It affects
      {g.users_affected} users.
    then:
      say: Open an urgent bug for it and give me the reference.
      do: t = ticket_create(group_id=g, priority=urgent)
      tell: t.ref
      reply: I opened an urgent bug for {g.short_id}, with the reference {t.ref}.
  triage:
    pick: g = group if status = unresolved
    say: ["File a bug for {g}: urgent if it affects over 50 users, else normal. What's the ref?",
      "{g} needs a ticket. More than 50 users affected means urgent, otherwise normal. Send me the reference."]
    do: group_details(id=g)
    cases:
      - {if: g.users_affected > 50, do: "t = ticket_create(group_id=g, priority=urgent)", tell: t.ref,
         reply: "{g} affects {g.users_affected} users, so I filed the bug as urgent. The reference is {t.ref}."}
      - {do: "t = ticket_create(group_id=g, priority=normal)", tell: t.ref,
         reply: "I filed {t.ref} at normal priority, since {g} affects {g.users_affected} users."}
  hand_off:
    pick: g = group if status = unresolved; e = email; t = ['Agreed in triage.', 'Same cause as last week.']
    say: ['Assign the "{g.title}" error to {e}, add the note "{t}" and open a low priority bug for it.',
      '"{g.title}" goes to {e}. It also needs a low priority ticket and this note: "{t}"']
    do: groups_search(query=g.title); group_assign(id=g, email=e); note_create(group_id=g, text=t);
      ticket_create(group_id=g, priority=low)
    reply: I assigned "{g.title}" ({g}) to {e}, added the note "{t}" and opened a low priority bug for it.
  mute_app:
    pick: a = app; gs = all group where app = a.slug and status = unresolved
    say: ["We're replacing {a} next week, so ignore all of its unresolved errors.", "set everything unresolved in {a} to ignored"]
    do: groups_search(app=a, status=unresolved); group_set_status(id=gs, status=ignored)
    reply: "The errors that were unresolved in {a} are all set to ignored: {gs}."
