builtin: true
about: A museum's objects, their locations, loans and condition reports.
system: You work for the registrar. Objects graded fragile never go out on loan.
records:
  room: {code: "G-##", name: [Long Gallery, East Wing, Print Room, Basement Store, Conservation Lab, North Court]}
  object:
    accession: "19##.##.#"
    title, medium: [[Heron Jug, stoneware], [Harbour at Dusk, oil on canvas], [Bridal Chest, oak], [Star Quilt, cotton],
      [Ferryman, bronze],
      [Moth Study, watercolour], [Tide Clock, brass], [Amber Comb, amber], [River Map, ink on vellum], [Fox Mask, lacquer],
      [Blue Flask, glass], [Guild Banner, silk]]
    room: -> room
    grade: [sound, sound, fragile]
    insured_eur: 4000..95000 by 500
  borrower: {id: "B##", name: [Saltmarsh Gallery, Northgate Museum, Weavers Hall, Lakeside Institute], contact: email, _count: 4}
  loan: {id: "LN-####", object: -> object, borrower: -> borrower, until: date -200..-30, _if: object.grade = sound, _count: 2}
  report: {id: "CR%%%%", object: -> object, finding: [light surface dust, label is loose, no change since last check,
    mount needs replacing], _count: 3}
tools:
  objects_search: {list: object, by: title?~ room_code?=room, show: accession title medium room, doc: Search the catalogue.}
  objects_registrar_file: {get: object, by: accession, doc: "The internal record, with condition grade and insured value."}
  objects_web_label: {get: object, by: accession, show: title medium, doc: What the public website shows.}
  objects_relocate: {update: object, by: accession, with: room_code=room, show: accession room, doc: Record a move.}
  objects_revalue: {update: object, by: accession, with: eur=insured_eur, show: accession insured_eur,
    doc: Set the insured value.}
  rooms_list: {list: room, doc: Galleries and stores.}
  borrowers_list: {list: borrower, doc: Approved borrowers.}
  loans_open: {create: loan, with: accession=object borrower_id=borrower until, doc: Agree an outgoing loan.}
  loans_list: {list: loan, by: accession?=object borrower_id?=borrower, doc: Past and agreed loans.}
  loans_extend: {update: loan, by: loan_id=id, with: until, doc: Change a loan's end.}
  reports_add: {create: report, with: accession=object finding, doc: File a condition report.}
  reports_list: {list: report, by: accession=object, show: id object, doc: "Reports on file, without their text."}
tasks:
  value:
    pick: o = object; v = = o.insured_eur + 2500
    say: ["What is {o.accession} insured for?", "insured value of {o.accession}?"]
    do: objects_registrar_file(accession=o)
    tell: o.insured_eur
    reply: "{o.accession}, {o.title}, is insured for €{o.insured_eur}."
    then: {say: "The new appraisal says {v} euros. Update it.", do: "objects_revalue(accession=o, eur=v)",
      reply: "I updated the insured value of {o.title} to €{v}."}
  where:
    pick: o = object
    say: ["A visitor is looking for {o.title}. Where is it at the moment?", "Which room is {o.title} in?"]
    do: objects_search(title=o.title); rooms_list()
    tell: o.room.name
    reply: "{o.title} is in the {o.room.name}."
  lend:
    pick: o = object; b = borrower; d = date 60..180
    say: ["Lend {o.title} to {b.name} until {d}.", "{b.name} asks for {o.title} through {d}. Set up the loan."]
    do: objects_search(title=o.title); objects_registrar_file(accession=o)
    cases:
      - {if: o.grade = fragile, refuse: true,
         reply: "I didn't set up the loan to {b.name}. {o.title} is graded fragile, and fragile objects never go out on
           loan."}
      - do: borrowers_list(); loans_open(accession=o, borrower_id=b, until=d)
        reply: The loan of {o.title} to {b.name} is set up, until {d}.
  move:
    pick: o = object; r = room if code != o.room
    say: ["We've carried {o.title} to the {r.name}. Record it.", "new location for {o.title}: {r.name}"]
    do: objects_search(title=o.title); rooms_list(); objects_relocate(accession=o, room_code=r)
    reply: "{o.title} is now recorded as being in the {r.name}."
  survey:
    pick: r = room; os = all object where room = r; t = [light surface dust, no change since last check, no sign of pests]
    say: ['I checked the {r.name}. File "{t}" for each object there.',
      'Condition report "{t}" on everything in the {r.name}, please.']
    do: rooms_list(); objects_search(room_code=r); reports_add(accession=os, finding=t)
    reply: 'I filed "{t}" for each object in the {r.name}: {os.title}.'
  report:
    pick: o = object; n = new report
    say: ['Condition report for {o.accession}: "{n.finding}".', 'file "{n.finding}" against {o.accession}']
    do: reports_add(accession=o, finding=n.finding)
    reply: The condition report "{n.finding}" is filed against {o.accession}.
  contact: {pick: b = borrower, say: ["Email address for {b.name}?", "What email do we have for {b.name}?"],
    do: borrowers_list(), tell: b.contact, reply: "The email we have for {b.name} is {b.contact}."}
