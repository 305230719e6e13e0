builtin: true
about: Meeting rooms in one building, booked by the hour.
system: Rooms are booked in one-hour slots. Never book a room for more people than it seats; say how many it seats instead.
results: table
missing: "There is no {record} '{value}'."
records:
  room:
    code: "R#@#"
    name, seats, floor: [[Heron, 4, 1], [Otter, 6, 1], [Badger, 12, 1], [Kestrel, 5, 2], [Marten, 8, 2], [Osprey, 20, 2],
      [Wren, 3, 3], [Curlew, 10, 3]]
    phone_ext: 2100..2999
  booking:
    ref: "BK#####"
    room: -> room
    day: date 1..9
    start: ["09:00", "10:00", "11:00", "14:00", "15:00"]
    host: person
    attendees: 2..3
    _count: 12
  order: {id: "CAT-###", booking: -> booking, item: coffee | sandwiches | fruit, portions: 2..3, _count: 3}
tools:
  list-rooms: {list: room, by: name?~ floor?, doc: Rooms with their seats and phones.}
  find-bookings: {list: booking, by: host?~ room? day?, doc: Search bookings.}
  room-display:
    {list: booking, by: room, show: day start, doc: What the panel by a room's door shows. It has busy times only.}
  book-room:
    {create: booking, with: room day start host headcount=attendees, unique: room day start, reply: "Booked: {ref}",
     notes: {start: "HH:MM", room: The room's code}, doc: Book a room for one hour.}
  move-booking: {update: booking, by: ref, with: room? day? start?, unique: room day start, doc: Change a booking's room or time.}
  release-booking: {delete: booking, by: ref, reply: "{ref} released", doc: Give a slot back.}
  order-catering: {create: order, with: booking-ref=booking item portions, reply: "Kitchen ticket {id}", doc: Order refreshments.}
  list-catering: {list: order, by: booking-ref=booking, doc: Refreshments ordered for a booking.}
tasks:
  extension:
    pick: r = room
    say: ["What's the phone extension in {r.name}?", "need to ring the {r.name} room, ext?"]
    do: list-rooms(name=r.name)
    tell: r.phone_ext
    reply: "{r.name} is on extension {r.phone_ext}."
  release:
    pick: b = booking
    say: ["We won't need {b.ref} after all.", "release {b.ref}, meeting's off"]
    do: release-booking(ref=b)
    reply: I released booking {b.ref}.
  coffee:
    pick: b = booking; n = 2..4
    say: ["Coffee for {n} on booking {b.ref}, please.", "{b.ref}: order {n} portions of coffee"]
    do: order-catering(booking-ref=b, item=coffee, portions=n)
    reply: Coffee for {n} is ordered on booking {b.ref}.
  book:
    pick: r = room; p = person; d = date 1..4; n = 4..10
    say: ["Book {r.name} on {d} at 16:00 for {n} people, host {p}.",
      "{p} is hosting a meeting of {n} on {d} at 16:00. Can you book {r.name}?"]
    do: list-rooms(name=r.name)
    cases:
      - {if: r.seats < n, refuse: true, tell: r.seats,
         reply: "I didn't book {r.name}, because it only seats {r.seats} and the meeting is for {n}."}
      - do: book-room(room=r, day=d, start='16:00', host=p, headcount=n)
        reply: "{r.name} is booked on {d} at 16:00 for {n} people, with {p} as host."
  snug:
    pick: n = 5..11; r = room where seats >= n lowest seats; p = person; d = date 7..11
    say: ["Reserve the smallest room that seats {n} for {p}, {d} at 12:00, with sandwiches for all {n}. Which room is it?",
      "Lunch meeting of {n} on {d}, 12:00, host {p}. Take the smallest room that fits, order sandwiches for everyone,
      and let me know where we are."]
    do: list-rooms(); b = book-room(room=r, day=d, start='12:00', host=p, headcount=n);
      order-catering(booking-ref=b.ref, item=sandwiches, portions=n)
    tell: r.name
    reply: The smallest room that fits {n} is {r.name}. I booked it for {p} on {d} at 12:00 and ordered sandwiches for
      everyone.
  later:
    pick: b = booking
    say: ["Push {b.host}'s meeting to 17:00, same day and room.", "{b.host} asks to start at 17:00 instead. Move the booking."]
    do: find-bookings(host=b.host); move-booking(ref=b, start='17:00')
    reply: "{b.host}'s meeting now starts at 17:00, on the same day and in the same room."
    then:
      say: Add fruit too, a portion for each attendee.
      do: order-catering(booking-ref=b, item=fruit, portions=b.attendees)
      reply: I ordered {b.attendees} portions of fruit, one for each attendee.
  swap:
    pick: b = booking; r = room if code != b.room
    say: ["Move {b.host}'s booking to {r.name} and order one coffee per attendee.",
      "{b.host} would rather be in {r.name}. Switch rooms, and get everyone attending a coffee."]
    do: find-bookings(host=b.host); list-rooms(name=r.name); move-booking(ref=b, room=r);
      order-catering(booking-ref=b, item=coffee, portions=b.attendees)
    reply: I moved {b.host}'s booking to {r.name} and ordered {b.attendees} coffees, one per attendee.
  both_off:
    pick: a = booking; b = booking if host != a.host
    say: ["{a.host} and {b.host} are both off sick. Release their rooms.", "cancel the room bookings for {a.host} and {b.host}"]
    do: find-bookings(host=a.host); find-bookings(host=b.host); release-booking(ref=a); release-booking(ref=b)
    reply: "Both bookings are released: {a.ref} for {a.host} and {b.ref} for {b.host}."
