builtin: true
about: A hair salon's diary.
system: |
  You are the receptionist's assistant at a hair salon.
  Colour is booked only for clients with a patch test on file. Cuts and blow-dries need none.
results: text
records:
  stylist: {id: "st#@", name: [Imogen, Kofi, Renée, Dario, Suki]}
  client:
    id: 2000..2999
    name: person
    mobile: phone
    patch_test: [on file, none, on file]
    _count: 15
  visit:
    {id: "A-%%%%", client: -> client, stylist: -> stylist, service: cut | blowdry | colour, day: date 1..12, at: time 9..17,
     _if: client.patch_test = 'on file', _count: 8}
  text: {id: "sms####", client: -> client, body: [See you soon], _count: 1}
tools:
  client-find: {list: client, by: name~, show: id name mobile patch_test, doc: Look a client up.}
  client-set-mobile: {update: client, by: client=id, with: mobile, show: id mobile, doc: Change a mobile number.}
  client-text: {create: text, with: client body, reply: Text queued., doc: Send the client a text.}
  stylist-list: {list: stylist, doc: The team.}
  diary-search: {list: visit, by: client? stylist? day?, results: table, doc: Upcoming appointments.}
  diary-book:
    {create: visit, with: client stylist service when.day=day when.time=at, reply: "Booked, ref {id}", doc: Make an appointment.}
  diary-move: {update: visit, by: ref=id, with: day time=at, doc: Reschedule an appointment.}
  diary-cancel: {delete: visit, by: ref=id, reply: Cancelled., doc: Cancel an appointment.}
  till-sign-in: {renew: true, doc: Sign back in when the till has locked.}
tasks:
  mobile:
    pick: c = client
    say: ["What's {c.name}'s mobile?", "need to ring {c.name}, number?"]
    do: client-find(name=c.name)
    tell: c.mobile
    reply: "{c.name}'s mobile is {c.mobile}."
  move:
    pick: v = visit; d = date 13..20; t = time 9..16
    say: ["Move {v.id} to {d} at {t}.", "The client on {v.id} can't make it. They'll come {d}, {t} instead."]
    do: diary-move(ref=v, day=d, time=t)
    reply: "Appointment {v.id} is moved to {d} at {t}."
  colour:
    pick: c = client; s = stylist; d = date 13..20; t = time 9..15
    say: ["Book {c.name} a colour with {s.name}, {d} at {t}.", "Can you put {c.name} in with {s.name} for a colour on {d}, {t}?"]
    do: client-find(name=c.name)
    cases:
      - {if: c.patch_test = none, refuse: true,
         reply: "I haven't booked the colour, because {c.name} has no patch test on file."}
      - do: stylist-list(); diary-book(client=c, stylist=s, service=colour, when.day=d, when.time=t)
        reply: "{c.name} is booked for a colour with {s.name} on {d} at {t}."
  next:
    pick: c = client; v = visit where client = c
    say: ["When is {c.name} next in? Day and time.", "{c.name} has forgotten their appointment. Which date, what time?"]
    do: client-find(name=c.name); diary-search(client=c)
    tell: v.day; v.at
    reply: "{c.name} is next in on {v.day} at {v.at}."
    then: {say: "Oh, they're away then. Cancel it.", do: diary-cancel(ref=v),
      reply: "I've cancelled {c.name}'s appointment on {v.day}."}
  text:
    pick: c = client; b = [Your scarf is at reception, Your shampoo order has arrived, Please call the salon]
    say: ['Text {c.name}: "{b}"', 'Could you send "{b}" to {c.name}?']
    do: client-find(name=c.name); client-text(client=c, body=b)
    reply: 'The text "{b}" is queued to go to {c.name}.'
  rebook:
    pick: c = client; v = visit where client = c; d = date 42..56
    say: ["{c.name} wants a repeat of their coming appointment on {d}: same stylist, service and time.",
      "Book {c.name} in again for {d}, same stylist, service and time as their next visit."]
    do: client-find(name=c.name); diary-search(client=c);
      diary-book(client=c, stylist=v.stylist, service=v.service, when.day=d, when.time=v.at)
    reply: "I booked {c.name} in for another {v.service} on {d} at {v.at}, with the same stylist."
  sick:
    pick: c = client; v = visit where client = c; b = [So sorry we had to cancel, Please ring us to rebook]
    say: ['We have to cancel {c.name}. Take it out of the diary and text them "{b}".',
      'Cancel the appointment for {c.name}, then send "{b}".']
    do: client-find(name=c.name); diary-search(client=c); diary-cancel(ref=v); client-text(client=c, body=b)
    reply: '{c.name}''s appointment on {v.day} is cancelled, and the text "{b}" is queued to go to them.'
  together:
    pick: a = client; b = client if id != a; s = stylist; d = date 13..20; t = time 9..11; u = time 13..16
    say: ["Two cuts with {s.name} on {d}: {a.name} at {t} and {b.name} at {u}.",
      "{s.name} can fit in two cuts on {d}. Put {a.name} in at {t} and {b.name} at {u}."]
    do: client-find(name=a.name); client-find(name=b.name); stylist-list(); diary-book(client=a, stylist=s, service=cut,
      when.day=d, when.time=t); diary-book(client=b, stylist=s, service=cut, when.day=d, when.time=u)
    reply: "Both cuts are booked with {s.name} on {d}: {a.name} at {t} and {b.name} at {u}."
