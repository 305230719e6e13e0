builtin: true
about: Climate, irrigation and feeding in a nursery's glasshouse bays.
system: Read a bay's moisture before any watering. Above 70% it gets no water; report the reading.
error: "FAULT {message}"
results: text
records:
  bay:
    addr: "bay/##"
    crop: [tomatoes, basil, cucumbers, peppers, strawberries, lettuce, orchids, chillies, spinach]
    house: [east, west, north]
    moisture_pct: [34, 78, 46, 83, 52, 41, 74, 58, 87]
    air_c: 14.0..24.0
    setpoint_c: 16..20
    vent_pct: 0..30 by 10
  run: {id: "run-####", bay: -> bay, litres: 20..120 by 10, started: now, _count: 3}
  tank: {id: "TK#@", mix: [nitrate, potash, seaweed, calcium, iron], level_l: 120..600}
tools:
  gh_bays: {list: bay, by: crop?~ house?, show: addr crop house, doc: What grows where.}
  gh_read: {get: bay, by: addr, doc: Live sensors and settings.}
  gh_poll_bus: {like: gh_read, by: node=addr, results: json, doc: Read a bay straight from the field bus.}
  gh_set: {update: bay, by: addr, with: setpoint_c? vent_pct?, reply: ACK, doc: Set heating or vents.}
  gh_irrigate: {create: run, with: addr=bay litres, reply: "ACK {id}", doc: Water a bay once.}
  gh_runs: {list: run, by: addr=bay, lag: true, doc: Watering log. The controller uploads late; a run appears on the second read.}
  gh_tanks: {list: tank, doc: Feed tanks.}
  gh_tank_fill: {update: tank, by: tank=id, with: litres+level_l, reply: ACK, doc: Pump more mix into a tank.}
tasks:
  air:
    pick: b = bay; v = 50..90 by 10
    say: ["air temp in {b.addr}?", "How warm is the air in {b.addr}?"]
    do: gh_read(addr=b)
    tell: b.air_c
    reply: "The air in {b.addr} is at {b.air_c}°C."
    then: {say: "Open its vents to {v}%.", do: "gh_set(addr=b, vent_pct=v)", reply: "Vents in {b.addr} are set to {v}%."}
  water:
    pick: b = bay; l = 20..120 by 10
    say: ["Give the {b.crop} {l} litres.", "The {b.crop} look limp to me. Water them, {l} litres."]
    do: gh_bays(crop=b.crop); gh_read(addr=b)
    cases:
      - if: b.moisture_pct > 70
        refuse: true
        tell: b.moisture_pct
        reply: "I didn't water the {b.crop}: moisture in that bay reads {b.moisture_pct}%, above the 70% limit."
      - do: "gh_irrigate(addr=b, litres=l)"
        reply: "Moisture read {b.moisture_pct}%, so I started watering the {b.crop} with {l} litres."
  frost:
    pick: h = [east, west, north]; bs = all bay where house = h; t = 21..23
    say: ["Hard frost tonight. Set every bay in the {h} house to {t}°C.", "{h} house, all bays: heating setpoint {t}"]
    do: gh_bays(house=h); gh_set(addr=bs, setpoint_c=t)
    reply: "The heating setpoint is now {t}°C for every bay in the {h} house: {bs.crop}."
  round:
    pick: h = [east, west, north]; bs = all bay where house = h
    say: ["Moisture reading for each bay in the {h} house, please.", "what's the moisture in every {h} house bay?"]
    do: gh_bays(house=h); gh_read(addr=bs)
    tell: bs.moisture_pct
    reply: "In the {h} house, the {bs.crop} read {bs.moisture_pct} percent moisture, in that order."
  level: {pick: t = tank, say: ["Litres left in the {t.mix} tank?", "how many litres of {t.mix} feed have we got"],
    do: gh_tanks(), tell: t.level_l, reply: "There are {t.level_l} litres left in the {t.mix} tank."}
  fill:
    pick: t = tank; l = 50..200 by 25
    say: ["Pump {l} litres into the {t.mix} tank.", "top up {t.mix} by {l} l"]
    do: gh_tanks(); gh_tank_fill(tank=t, litres=l)
    reply: "Topped up the {t.mix} tank with {l} litres."
  match:
    pick: a = bay; b = bay if setpoint_c != a.setpoint_c
    say: ["Give the {a.crop} the same heating setpoint as the {b.crop}.", "copy the setpoint from the {b.crop} to the {a.crop}"]
    do: gh_bays(); gh_read(addr=b); gh_set(addr=a, setpoint_c=b.setpoint_c)
    reply: "I set the heating for the {a.crop} to {b.setpoint_c}°C, the same as for the {b.crop}."
