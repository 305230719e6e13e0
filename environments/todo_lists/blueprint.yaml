builtin: true
about: A personal to-do list.
system: Keep it short. I'm usually on my phone.
results: text
records:
  todo:
    n: 100..999
    what, list: [[Descale the kettle, home], [Bleed the radiators, home], [Fix the gate, home], [Oil the hinges, home],
      [Send the timesheet, work], [Draft the report, work], [Book the appraisal, work], [Update my bio, work], [Buy stamps,
      errands],
      [Collect dry cleaning, errands], [Return the drill, errands], [Get a key cut, errands], [Clear the gutters, home],
      [Order toner, work], [Post the parcel, errands], [Defrost the freezer, home], [Renew my pass, work]]
    due: date -6..9
    state: open | open | open | open | done
    _count: 14
tools:
  todos: {list: todo, by: text?~what list? state?, sort: due, doc: "Show to-dos, soonest first. Lists: home, work, errands."}
  add: {create: todo, with: what list due, set: state = open, reply: "Added #{n}", doc: New to-do.}
  tick: {update: todo, by: n, set: state = done, reply: "Done: {what}", refuse: {state = done: Already ticked.}, doc: Mark done.}
  snooze: {update: todo, by: n, with: until=due, reply: "{what}: due {due}", doc: Change the due date.}
tasks:
  add:
    pick: t = new todo
    say: ['add "{t.what}" to {t.list}, due {t.due}', 'Before I forget: "{t.what}", {t.list} list, by {t.due}.']
    do: add(what=t.what, list=t.list, due=t.due)
    reply: Added "{t.what}" to {t.list}, due {t.due}.
  tick_number:
    pick: t = todo if state = open
    say: ["tick off {t.n}", "Number {t.n} is done."]
    do: tick(n=t)
    reply: Number {t.n} is ticked off.
  next:
    pick: l = [home, work, errands]; t = todo where list = l and state = open lowest due; d = date 10..16
    say: ["what's the earliest-due thing still open on my {l} list?",
      "Of what's left on my {l} list, what is due first, overdue included?"]
    do: todos(list=l, state=open)
    tell: t.what
    reply: '"{t.what}" is due first.'
    then: {say: "no chance. make it {d}", do: "snooze(n=t, until=d)", reply: "Moved it to {d}."}
  snooze:
    pick: t = todo if state = open; d = date 10..20
    say: ['"{t.what}" can wait till {d}', 'No time for "{t.what}". Push it to {d}.']
    do: todos(text=t.what); snooze(n=t, until=d)
    reply: '"{t.what}" is now due {d}.'
  again:
    pick: t = todo if state = open; d = date 25..50
    say: ['Tick "{t.what}" and add it again on the same list for {d}.',
      'did "{t.what}". tick it + make a fresh one due {d}, same list']
    do: todos(text=t.what); tick(n=t); add(what=t.what, list=t.list, due=d)
    reply: Ticked "{t.what}" and added a fresh one to {t.list}, due {d}.
  away:
    pick: l = [home, work, errands]; ts = all todo where list = l and state = open; d = date 14..24
    say: ["I'm going away. Make everything still open on my {l} list due {d}.", "snooze all open {l} items to {d}"]
    do: todos(list=l, state=open); snooze(n=ts, until=d)
    reply: Everything open on your {l} list is now due {d}.
  two:
    pick: a = new todo; b = ['Ring the bank', 'Recycle the batteries']; d = date 1..6
    say: ['Two for {d}: "{a.what}" on {a.list} and "{b}" on errands.',
      'add "{b}" (errands) and "{a.what}" ({a.list}), both due {d}']
    do: add(what=a.what, list=a.list, due=d); add(what=b, list=errands, due=d)
    reply: 'Both added for {d}: "{a.what}" on {a.list} and "{b}" on errands.'
  did_two:
    pick: a = todo if state = open; b = todo if state = open and n != a
    say: ['did "{a.what}" and "{b.what}", tick them off', 'Good day: "{a.what}" and "{b.what}" are both done.']
    do: todos(text=a.what); todos(text=b.what); tick(n=a); tick(n=b)
    reply: Ticked off "{a.what}" and "{b.what}".
