builtin: true
about: A fitness studio's weekly classes, where each booking costs one credit.
system: hey! you're the studio's booking bot. no credits = no booking, so check before you book anyone in.
error: '{"ok": false, "why": "{message}"}'
records:
  member: {handle: "fit####", name: person, credits: [0, 4, 7, 0, 12, 9, 3], _count: 14}
  class:
    id: 400..499
    name: [Spin, Boxfit, Pilates, Kettlebells, Yin Yoga, Barre, Circuits, Rowing]
    day: date 1..6
    starts: time 6..20
    coach: first_name
  booking: {id: "b%%%%%", member: -> member, class: -> class, _count: 10}
tools:
  who: {list: member, by: name~, doc: find a member and their credits}
  schedule: {list: class, doc: this week's classes}
  book:
    {create: booking, with: member class_id=class, set: member.credits = member.credits - 1,
     refuse: {member.credits < 1: out of credits}, doc: book a member (by handle) into a class}
  bookings: {list: booking, by: member, show: id class name=class.name, doc: what a member is booked into}
  unbook: {delete: booking, by: id, set: member.credits = member.credits + 1, doc: cancel and hand the credit back}
  add_credits: {update: member, by: member=handle, with: n+credits, doc: add credits}
tasks:
  coach:
    pick: c = class
    say: ["who's taking {c.name} this week and what time?", "Coach and start time for {c.name}?"]
    do: schedule()
    tell: c.coach; c.starts
    reply: "{c.coach} is taking {c.name} this week, starting at {c.starts}."
  pack:
    pick: m = member; n = [5, 10, 20]
    say: ["member {m.handle} bought a pack of {n} credits", "Please add {n} credits for the handle {m.handle}."]
    do: add_credits(member=m, n=n)
    reply: "Added {n} credits for {m.handle}!"
  left:
    pick: m = member if credits > 0
    say: ["how many credits has {m.name} got", "{m.name} is asking for their credit balance."]
    do: who(name=m.name)
    tell: m.credits
    reply: "{m.name} has {m.credits} credits left."
  book:
    pick: m = member; c = class
    say: ["Book {m.name} into {c.name}.", "can you put {m.name} in {c.name} this week pls"]
    do: who(name=m.name)
    cases:
      - if: m.credits = 0
        refuse: true
        reply: "Sorry, I didn't book {m.name} into {c.name}: they have {m.credits} credits, and a booking needs one."
      - do: schedule(); book(member=m, class_id=c)
        reply: "{m.name} is booked into {c.name} on {c.day} at {c.starts}!"
  drop:
    pick: b = booking
    say: ["{b.member.name} pulled a hamstring, take them off {b.class.name}", "Cancel {b.class.name} for {b.member.name}."]
    do: who(name=b.member.name); bookings(member=b.member); unbook(id=b)
    reply: "Done, {b.member.name}'s {b.class.name} booking is cancelled."
  renew:
    pick: m = member if credits = 0; c = class; d = class if id != c; n = [5, 10]
    say: ["{m.name} just paid for {n} credits and wants to use one on {c.name}.",
      "load {n} credits for {m.name} then book them on {c.name}"]
    do: who(name=m.name); add_credits(member=m, n=n); schedule(); book(member=m, class_id=c)
    reply: "All set! I added {n} credits for {m.name} and booked them into {c.name}."
    then: {say: "{d.name} too please", do: "book(member=m, class_id=d)", reply: "{m.name} is booked into {d.name} too."}
  switch:
    pick: b = booking if member.credits > 0; c = class if id != b.class
    say: ["Move {b.member.name} from {b.class.name} to {c.name}.",
      "{b.member.name} would rather do {c.name} than {b.class.name}, swap it"]
    do: who(name=b.member.name); bookings(member=b.member); schedule(); unbook(id=b); book(member=b.member, class_id=c)
    reply: "Swapped! {b.member.name} is out of {b.class.name} and booked into {c.name}."
