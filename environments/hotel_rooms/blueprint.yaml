builtin: true
about: A hotel's property management system at the front desk.
system: |
  You are on the front desk with the receptionist.
  - Do not check a guest in while their room is dirty. Always look at the room first.
  - Post charges exactly as given; tax is added at night audit.
error: '{"type": "about:blank", "title": "{message}"}'
records:
  room: {number: 101..428, kind: single | double | suite, rate_eur: 90..260 by 5, condition: [clean, dirty], _count: 44}
  stay:
    confirmation: "@@####"
    guest: person
    room: -> room
    state: [due_in, in_house]
    departs: date 1..5
    _count: 14
  charge:
    {id: 300000..399999, stay: -> stay, outlet: bar | laundry | spa | parking, amount_eur: 12..70,
     _if: stay.state = in_house, _count: 12}
  wakeup: {id: "W###", room: -> room, at: time 5..8, _count: 2}
  job:
    {id: "ENG-####", room: -> room, fault: [Tap drips, TV has no signal, Safe is jammed, Radiator cold, Blind is stuck, Lamp
     flickers], _count: 2}
  taxi: {id: "TX###", stay: -> stay, at: time 6..11, _count: 2}
tools:
  pms_find_stay: {list: stay, by: guest~, doc: Find today's arrivals and in-house guests by name.}
  pms_get_stay: {get: stay, by: confirmation, doc: One reservation.}
  pms_list_stays: {list: stay, by: page?=@page, page_size: 8, doc: All current reservations.}
  pms_check_in:
    {update: stay, by: confirmation, set: state = in_house, refuse: {state = in_house: Already in house}, doc: Check in.}
  pms_check_out: {update: stay, by: confirmation, set: state = departed, doc: Check out.}
  pms_set_departure: {update: stay, by: confirmation, with: date=departs, doc: Change the departure date.}
  pms_move_room: {update: stay, by: confirmation, with: room, doc: Move a guest.}
  pms_get_room: {get: room, by: room=number, doc: "A room's type, rate and condition."}
  hk_room_status: {get: room, by: room=number, show: number condition, doc: Housekeeping's view of a room. No rates.}
  hk_mark_clean: {update: room, by: room=number, set: condition = clean, reply: "Room {number} released.", doc: Release a room.}
  hk_mark_dirty:
    {update: room, by: room=number, set: condition = dirty, reply: "Room {number} queued.", doc: Queue a room for cleaning.}
  folio_lines: {list: charge, by: confirmation=stay, results: table, doc: Extras on a guest's bill.}
  folio_total: {count: charge, by: confirmation=stay, sum: amount_eur, doc: Sum of the extras.}
  folio_post: {create: charge, with: confirmation=stay outlet amount_eur, doc: Post an extra.}
  folio_void: {delete: charge, by: line=id, doc: Void an extra.}
  pbx_set_wakeup: {create: wakeup, with: room time=at, reply: "Wake-up {id} set.", doc: Set tomorrow's wake-up call.}
  eng_report_fault: {create: job, with: room fault, doc: Raise a maintenance job.}
  eng_list_jobs: {list: job, by: room?, doc: Open maintenance jobs.}
  concierge_book_taxi: {create: taxi, with: confirmation=stay time=at, doc: Book a taxi for tomorrow.}
  pms_hotel_info: {reply: {breakfast: "06:30-10:30", checkout: "11:00"}, doc: Opening times.}
  pms_login: {renew: true, doc: Start a new desk session.}
tasks:
  which_room:
    pick: s = stay
    say: ["Which room is {s.guest} down for?", "room no. for {s.guest}?"]
    do: pms_find_stay(guest=s.guest)
    tell: s.room
    reply: "{s.guest} is down for room {s.room}."
  fault:
    pick: r = room; n = new job
    say: ['Maintenance job for room {r.number}: "{n.fault}".', 'Please report "{n.fault}" in {r.number}.']
    do: eng_report_fault(room=r, fault=n.fault)
    reply: 'I raised a maintenance job for room {r.number}: "{n.fault}".'
  release:
    pick: r = room if condition = dirty
    say: ["Housekeeping rang, {r.number} is done.", "mark room {r.number} clean"]
    do: hk_mark_clean(room=r)
    reply: "Room {r.number} is marked clean."
  arrive:
    pick: s = stay if state = due_in
    say: ["{s.guest} is here. Check them in.", "Can you check in {s.guest}?"]
    do: pms_find_stay(guest=s.guest); pms_get_room(room=s.room)
    cases:
      - if: s.room.condition = dirty
        refuse: true
        reply: "I haven't checked {s.guest} in, because room {s.room} is still dirty."
      - do: pms_check_in(confirmation=s)
        reply: "{s.guest} is checked in to room {s.room}."
  post:
    pick: s = stay if state = in_house; n = new charge
    say: ["Add a {n.outlet} charge of €{n.amount_eur} to {s.guest}'s bill.",
      "There's a {n.outlet} slip for {s.guest}, €{n.amount_eur}. Post it please."]
    do: pms_find_stay(guest=s.guest); folio_post(confirmation=s, outlet=n.outlet, amount_eur=n.amount_eur)
    reply: "Posted €{n.amount_eur} to {s.guest}'s bill as a {n.outlet} charge."
    then: {say: "What do their extras add up to now?", do: t = folio_total(confirmation=s), tell: t.sum,
      reply: "{s.guest}'s extras now come to €{t.sum}."}
  dispute:
    pick: c = charge
    say: ["{c.stay.guest} disputes the {c.outlet} charge and the manager agrees. Void it.",
      "Take the {c.outlet} line off {c.stay.guest}'s bill."]
    do: pms_find_stay(guest=c.stay.guest); folio_lines(confirmation=c.stay); folio_void(line=c)
    reply: "The €{c.amount_eur} {c.outlet} charge on {c.stay.guest}'s bill is voided."
  early:
    pick: s = stay if state = in_house; a = time 5..6; b = time 7..9; x = 15..40
    say: ["{s.guest} wants a wake-up at {a} and a taxi at {b} tomorrow.",
      "Early start for {s.guest} tomorrow: a wake-up call at {a} and a cab at {b}, please."]
    do: pms_find_stay(guest=s.guest); pbx_set_wakeup(room=s.room, time=a); concierge_book_taxi(confirmation=s, time=b)
    reply: "{s.guest} has a wake-up call set for {a} tomorrow and a taxi booked for {b}."
    then:
      say: They have also left some laundry with us. Post €{x} for it.
      do: folio_post(confirmation=s, outlet=laundry, amount_eur=x)
      reply: "I posted €{x} for laundry to {s.guest}'s bill."
  leave:
    pick: c = charge; x = 15..45 by 5
    say: ["{c.stay.guest} is leaving today after all. Add €{x} for parking, tell me what their extras come to and check them
      out.",
      "Early check-out for {c.stay.guest}, please. Post €{x} for parking first. How much do they owe in extras?"]
    do: pms_find_stay(guest=c.stay.guest); folio_post(confirmation=c.stay, outlet=parking, amount_eur=x); t =
      folio_total(confirmation=c.stay); pms_check_out(confirmation=c.stay)
    tell: t.sum
    reply: "I posted €{x} for parking and checked {c.stay.guest} out. Their extras come to €{t.sum}, parking included."
