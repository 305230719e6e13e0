builtin: true
about: Regional public holidays and the closure days that an employer adds for its offices.
system: The regions are provinces of the islands where the firm trades.
results: table
records:
  region: {code: "IS-@@", name: [Norvale, Eastmere, Sunholm, Westray Sound, Caldera]}
  holiday:
    id: "h####"
    region: -> region
    name: [Charter Day, Lantern Day, Founders Day, Herring Feast, Union Day, Seed Day, Mariners Day, Peace Day, Bridge Day,
      Kite Day,
      Miners Day, Language Day, Orchard Day]
    date: date 5..170
    statute: "Act ##/19##"
  office: {id: 10..99, name: [head office, support centre, warehouse, design studio, print works, sales office],
    region: -> region}
  closure: {id: "c-%%%%", office: -> office, date: date 5..90, reason: [Stocktake, Rewiring, Staff outing, Deep clean, Training],
    _count: 4}
tools:
  regions: {list: region, doc: Region codes.}
  holidays: {list: holiday, by: region? name?~, sort: date, doc: Coming public holidays.}
  offices: {list: office, doc: Offices and their regions.}
  closures: {list: closure, by: office, doc: Days on which an office is marked closed.}
  close_office: {create: closure, with: office date reason, reply: "Closure {id} saved.", doc: Mark an office closed for a day.}
  reopen_office: {delete: closure, by: closure=id, reply: Closure removed., doc: Remove a closure.}
tasks:
  law:
    pick: h = holiday
    say: ["Which act makes {h.name} a holiday?", "Legal asks for the statute behind {h.name}."]
    do: holidays(name=h.name)
    tell: h.statute
    reply: "{h.name} is a holiday under {h.statute}."
    then: {say: "And which region observes it?", do: regions(), tell: h.region.name,
      reply: "It is observed in {h.region.name}."}
  next:
    pick: r = region; h = holiday where region = r lowest date
    say: ["What's the next public holiday in {r.name} called?", "name of the next holiday in {r.name}?"]
    do: regions(); holidays(region=r)
    tell: h.name
    reply: "The next public holiday in {r.name} is {h.name}."
  close:
    pick: o = office; n = new closure
    say: ['Mark the {o.name} closed on {n.date}, reason "{n.reason}".',
      'The {o.name} shuts on {n.date} for "{n.reason}". Put it in.']
    do: offices(); close_office(office=o, date=n.date, reason=n.reason)
    reply: 'I marked the {o.name} closed on {n.date}, with the reason "{n.reason}".'
  observe:
    pick: o = office; h = holiday if region = o.region
    say: ["Close the {o.name} on {h.name}, with the holiday's name as the reason.",
      'the {o.name} is off for {h.name}, add a closure with reason "{h.name}"']
    do: offices(); holidays(name=h.name); close_office(office=o, date=h.date, reason=h.name)
    reply: 'The {o.name} is marked closed on {h.date}, with "{h.name}" as the reason.'
  year:
    pick: o = office; hs = all holiday where region = o.region
    say: ["Close the {o.name} on each public holiday of its region. Use each holiday's name as the reason.",
      "Load the local holidays as closures for the {o.name}, with each holiday's name as the reason."]
    do: offices(); holidays(region=o.region); close_office(office=o, date=hs.date, reason=hs.name)
    reply: "I added closures at the {o.name} for {hs.name}, each with the holiday's name as the reason."
  reopen:
    pick: c = closure
    say: ['The "{c.reason}" day at the {c.office.name} is off. Remove the closure.',
      'delete the {c.office.name} closure for "{c.reason}"']
    do: offices(); closures(office=c.office); reopen_office(closure=c)
    reply: 'The "{c.reason}" closure at the {c.office.name} on {c.date} has been removed.'
  code: {pick: r = region, say: ["region code for {r.name}?", "Payroll needs the code of {r.name}."],
    do: regions(), tell: r.code,
    reply: "{r.name} has the region code {r.code}."}
  shut_three:
    pick: a = office; b = office if id != a; c = office if id != a and id != b; d = date 14..18; r = [Staff outing, Training]
    say: ['The {a.name}, {b.name} and {c.name} are all shut on {d}. Mark them closed, reason "{r}".',
      'close the {a.name}, the {b.name} and the {c.name} on {d} for "{r}"']
    do: offices(); close_office(office=a, date=d, reason=r); close_office(office=b, date=d, reason=r);
      close_office(office=c, date=d, reason=r)
    reply: 'All three are marked closed on {d} for "{r}": the {a.name}, the {b.name} and the {c.name}.'
