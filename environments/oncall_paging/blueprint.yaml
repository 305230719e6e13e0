builtin: true
about: Incidents, on-call cover and pages for an operations team.
system: |
  You assist the incident commander. Pages wake people up, so send each one once.
  Do not page anybody who has already had 4 or more pages this week.
wrap: response
error: '{"error": {"code": 2001, "message": "{message}"}}'
records:
  responder: {id: "P@@#@#", name: person, phone: phone, pages_this_week: 0..6, _count: 9}
  service:
    id: "S@#@@#"
    name: [Payments, Search, Login, Notifications, Media, Reporting]
    on_call: -> responder
  incident:
    number: 2300..2890
    service: -> service
    title: [Latency above target, Health check failing, Error rate climbing, Disk nearly full, Queue backing up, Replica lagging,
      Memory leak suspected, Timeouts from upstream, CPU pinned, Nightly job stuck, Cache hit rate down, Pods restarting,
      Connections refused, Stale data served, Clock drift, Packet loss, Slow queries, Thread pool full, Bad gateway spike]
    urgency: high | low
    status: triggered | triggered | acknowledged | acknowledged | resolved
    _count: 15
  page: {id: "pg_%%%%%%", incident: -> incident, responder: -> responder, channel: sms | voice | push, _count: 5}
  entry: {id: "N#####", incident: -> incident, content: [Investigating., Graphs attached., Vendor contacted.], _count: 6}
  cover: {id: "O@###", service: -> service, responder: -> responder, day: date 1..20, _count: 5}
tools:
  ListServices: {list: service, by: Query?~name, show: id name on_call on_call_name=on_call.name,
    doc: Services and who is on call.}
  FindResponders: {list: responder, by: Name~name, show: id name, doc: Find responders by name.}
  GetResponder: {get: responder, by: ResponderId=id, doc: A responder's phone number and page load.}
  ListIncidents: {list: incident, by: ServiceId?=service Status?=status, doc: List incidents.}
  GetIncident: {get: incident, by: Number=number, doc: Get one incident.}
  TriggerIncident:
    {create: incident, with: ServiceId=service Title=title Urgency=urgency, set: status = triggered,
     doc: Open an incident. Pages nobody.}
  AcknowledgeIncident: {update: incident, by: Number=number, set: status = acknowledged, show: number status, doc: Acknowledge.}
  ResolveIncident: {update: incident, by: Number=number, set: status = resolved, show: number status, doc: Resolve.}
  SendPage:
    {create: page, with: Incident=incident ResponderId=responder Channel=channel, reply: "Page {id} queued.",
     set: responder.pages_this_week = responder.pages_this_week + 1, doc: Page a responder about an incident.}
  AddTimelineEntry: {create: entry, with: Incident=incident Content=content, doc: Write on an incident's timeline.}
  AppendStatusNote: {like: AddTimelineEntry, with: IncidentNumber=incident Note=content,
    doc: The older way to write on a timeline.}
  GetTimeline: {list: entry, by: Incident=incident, doc: Read an incident's timeline.}
  CreateOverride:
    {create: cover, with: ServiceId=service ResponderId=responder Date=day,
     doc: Have someone cover a service's on-call for a day.}
  ListOverrides: {list: cover, by: ServiceId=service, doc: Upcoming cover for a service.}
tasks:
  ack:
    pick: i = incident if status = triggered
    say: ["ack {i.number}", "I'm looking at incident {i.number}, acknowledge it for me."]
    do: AcknowledgeIncident(Number=i)
    reply: Incident {i.number} is acknowledged.
  who:
    pick: s = service
    say: ["Who's on call for {s.name}?", "need the name of whoever has the {s.name} pager"]
    do: ListServices(Query=s.name)
    tell: s.on_call.name
    reply: "{s.on_call.name} is on call for {s.name}."
    then: {say: "And their phone number?", do: GetResponder(ResponderId=s.on_call), tell: s.on_call.phone,
      reply: "You can reach {s.on_call.name} on {s.on_call.phone}."}
  timeline:
    pick: i = incident if status != resolved; t = ['Rollback started.', 'Status page updated.', 'Failing over to standby.']
    say: ['Timeline for {i.number}: "{t}"', 'Record "{t}" on incident {i.number}.']
    do: AddTimelineEntry(Incident=i, Content=t)
    reply: 'Added to the timeline of incident {i.number}: "{t}"'
  declare:
    pick: s = service; n = new incident
    say: ['Open a {n.urgency} urgency incident on {s.name}, "{n.title}", and give me the number.',
      '{s.name} is in trouble. New incident "{n.title}", urgency {n.urgency}. What number do I give the team?']
    do: ListServices(Query=s.name); i = TriggerIncident(ServiceId=s, Title=n.title, Urgency=n.urgency)
    tell: i.number
    reply: I opened "{n.title}" on {s.name} with {n.urgency} urgency. It's incident {i.number}.
  page:
    pick: i = incident if status != resolved; r = responder; c = sms | voice | push
    say: ["Page {r.name} by {c} about incident {i.number}.", "we need {r.name} on {i.number}, send a page ({c})"]
    do: FindResponders(Name=r.name); GetResponder(ResponderId=r)
    cases:
      - {if: r.pages_this_week >= 4, refuse: true,
         reply: "I didn't page {r.name}. They've already had {r.pages_this_week} pages this week, and I can't page anyone
           who has had 4 or more."}
      - do: SendPage(Incident=i, ResponderId=r, Channel=c)
        reply: The {c} page to {r.name} about incident {i.number} is queued.
  page_owner:
    pick: i = incident if status = triggered and service.on_call.pages_this_week < 4; c = sms | voice
    say: ["Nobody has picked up {i.number}. Page whoever is on call for its service, by {c}.",
      "page the on-call for incident {i.number} by {c}, please"]
    do: GetIncident(Number=i); ListServices(); GetResponder(ResponderId=i.service.on_call);
      SendPage(Incident=i, ResponderId=i.service.on_call, Channel=c)
    reply: "{i.service.on_call.name} is on call for {i.service.name}, so I queued a page to them by {c} about incident
      {i.number}."
  swap:
    pick: s = service; r = responder if id != s.on_call; d = date 2..12
    say: ["{r.name} will cover {s.name} on {d}. Put that in.", "Add an on-call override for {s.name}: {r.name}, {d}."]
    do: ListServices(Query=s.name); FindResponders(Name=r.name); CreateOverride(ServiceId=s, ResponderId=r, Date=d)
    reply: "The override is in: {r.name} covers {s.name} on {d}."
  all_clear:
    pick: s = service; xs = all incident where service = s and status != resolved
    say: ["{s.name} is healthy again. Resolve everything still open on it.",
      "all clear on {s.name}, resolve its unresolved incidents"]
    do: ListServices(Query=s.name); ListIncidents(ServiceId=s); ResolveIncident(Number=xs)
    reply: "I resolved everything still open on {s.name}: incidents {xs.number}."
  escalate:
    pick: s = service if on_call.pages_this_week < 4; n = new incident; c = sms | voice
    say: ['Open a high urgency incident on {s.name}, "{n.title}", and page its on-call by {c}.',
      '{s.name} is in trouble. raise "{n.title}" as high urgency and page whoever is on call ({c})']
    do: ListServices(Query=s.name); i = TriggerIncident(ServiceId=s, Title=n.title, Urgency=high);
      GetResponder(ResponderId=s.on_call); SendPage(Incident=i.number, ResponderId=s.on_call, Channel=c)
    reply: '"{n.title}" is open on {s.name} as a high urgency incident. I queued a page by {c} to {s.on_call.name}, who is
      on call.'
