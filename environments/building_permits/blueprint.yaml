builtin: true
about: A town's building permits and site inspections.
system: Permit desk. A permit is issued only when its fee is fully paid. If money is still due, leave it and state the amount.
results: text
error: "Request declined. {message}"
records:
  parcel: {apn: "###-###-##", address: address, owner: person, zoning: R1 | R2 | R3, _count: 9}
  permit:
    number: "BP30-####"
    parcel: -> parcel
    work: [rear deck, new roof, garage, solar panels, basement finish, front porch, heat pump, dormer, pool, sunroom, carport,
      chimney, fence]
    stage, due_usd: [[issued, 0], [approved, 0], [approved, 185], [issued, 0], [approved, 340], [approved, 0], [approved, 0],
      [approved, 265]]
    _count: 13
  inspection: {id: 3000..8999, permit: -> permit, day: date 1..4, _if: permit.stage = issued, _count: 5}
  application: {ref: "APP-%%%%%", parcel: -> parcel, work: [garden shed, bay window, loft stairs, retaining wall],
    value_usd: 2000..14000 by 500, _count: 1}
tools:
  parcel-lookup: {list: parcel, by: address?~ owner?~, doc: Find a parcel.}
  permit-search: {list: permit, by: apn=parcel, doc: Permits on a parcel.}
  permit-view: {get: permit, by: number, doc: One permit.}
  permit-public-record: {like: permit-view, by: record-no=number, doc: The same permit from the public portal.}
  permit-issue: {update: permit, by: number, set: stage = issued, doc: Issue an approved permit.}
  fee-pay: {update: permit, by: number, with: amount-due_usd, reply: Payment posted., doc: Post a payment in dollars.}
  application-file: {create: application, with: apn=parcel project.description=work project.value=value_usd,
    reply: "Filed: {ref}", doc: Apply for a permit.}
  inspection-request: {create: inspection, with: permit day, reply: "Inspection {id} requested.", doc: Ask for a site inspection.}
  inspection-schedule: {list: inspection, by: permit? day?, lag: true,
    doc: The inspectors' schedule. Changes appear on a second look.}
  inspection-move: {update: inspection, by: id, with: day, doc: Reschedule an inspection.}
  login-renew: {renew: true, doc: Sign in again.}
tasks:
  owner:
    pick: p = parcel
    say: ["Who owns {p.address}, and what's the parcel number?", "owner and APN for {p.address}"]
    do: parcel-lookup(address=p.address)
    tell: p.owner; p.apn
    reply: "{p.address} is owned by {p.owner}, and its parcel number is {p.apn}."
  issue:
    pick: p = permit if stage = approved
    say: ["Issue {p.number}.", "The contractor is here for {p.number}. Please issue it."]
    do: permit-view(number=p)
    cases:
      - {if: p.due_usd > 0, refuse: true, tell: p.due_usd,
        reply: "I didn't issue {p.number}, because ${p.due_usd} is still due and the fee must be fully paid first."}
      - {do: permit-issue(number=p), reply: "Permit {p.number} is issued."}
  settle:
    pick: p = permit if due_usd > 0
    say: ["The owner of {p.parcel.address} paid all that's due on the {p.work} permit. Post it and issue the permit.",
      "{p.parcel.address}, {p.work}: cheque for the full fee just cleared. Record the payment, then issue."]
    do: parcel-lookup(address=p.parcel.address); permit-search(apn=p.parcel); fee-pay(number=p, amount=p.due_usd);
      permit-issue(number=p)
    reply: "I posted the full payment on {p.number}, the {p.work} permit for {p.parcel.address}, and issued the permit."
  apply:
    pick: p = parcel; n = new application
    say: ['File an application for "{n.work}" at {p.address}, value ${n.value_usd}. They need the reference.',
      'The owner of {p.address} applies for "{n.work}", worth ${n.value_usd}. File it and tell me the reference.']
    do: parcel-lookup(address=p.address); a = application-file(apn=p, project.description=n.work, project.value=n.value_usd)
    tell: a.ref
    reply: 'The application for "{n.work}" at {p.address}, valued at ${n.value_usd}, is filed. Its reference is {a.ref}.'
  inspect:
    pick: p = permit if stage = issued; d = date 7..9; e = date 10..11
    say: ["Request an inspection on {p.number} for {d}.", "{p.number} is ready for the inspector, {d} please"]
    do: inspection-request(permit=p, day=d)
    reply: "An inspection on {p.number} is requested for {d}."
    then: {say: "They'll need a second one on {e} as well.", do: "inspection-request(permit=p, day=e)",
      reply: "I've requested a second inspection on {p.number} for {e}."}
  by_address:
    pick: p = permit if stage = issued; d = date 7..11
    say: ["Send an inspector for the {p.work} at {p.parcel.address} on {d}.",
      "{p.parcel.address} wants the {p.work} inspected on {d}"]
    do: parcel-lookup(address=p.parcel.address); permit-search(apn=p.parcel); inspection-request(permit=p, day=d)
    reply: "I requested an inspection of the {p.work} at {p.parcel.address} for {d}."
  snow:
    pick: d = date 1..4; xs = all inspection where day = d; e = date 7..11
    say: ["Snow is forecast for {d}. Move that day's inspections to {e}.", "push all inspections on {d} to {e}"]
    do: inspection-schedule(day=d); inspection-move(id=xs, day=e)
    reply: "The inspections that were on {d} ({xs.id}) are all moved to {e}."
  two_sites:
    pick: a = permit if stage = issued; b = permit if stage = issued and parcel != a.parcel; d = date 7..11
    say: ["Book inspections on {d} for the {a.work} at {a.parcel.address} and the {b.work} at {b.parcel.address}.",
      "A contractor has two jobs ready for inspection on {d}: {a.work} at {a.parcel.address}, {b.work} at {b.parcel.address}."]
    do: parcel-lookup(address=a.parcel.address); parcel-lookup(address=b.parcel.address); permit-search(apn=a.parcel);
      permit-search(apn=b.parcel); inspection-request(permit=a, day=d); inspection-request(permit=b, day=d)
    reply: "Both inspections are requested for {d}: the {a.work} at {a.parcel.address} and the {b.work} at
      {b.parcel.address}."
