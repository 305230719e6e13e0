builtin: true
about: Field operations for a docked bike share scheme.
system: A locked e-bike goes back into service only with at least 50% charge.
results: csv
error: "err,{message}"
records:
  station:
    id: 10..99
    name: [Canal Basin, Corn Exchange, Infirmary, Lido, Old Gasworks, Stadium East, Town Hall, Viaduct, Botanic Gate]
  bike: {frame: "B#####", station: -> station, battery_pct: 5..100, state: [rentable, rentable, locked], _count: 33}
  ticket: {id: "WO####", bike: -> bike, part: brakes | chain | tyre | saddle | lights | battery, _count: 4}
tools:
  stations: {list: station, show: id name, doc: Station ids.}
  ebikes: {list: bike, by: station? frame?, doc: "E-bikes, by station id or frame number."}
  lock: {update: bike, by: frame, set: state = locked, reply: ok, doc: Stop a bike being hired.}
  unlock: {update: bike, by: frame, set: state = rentable, reply: ok, doc: Return a bike to service.}
  workorder: {create: ticket, with: frame=bike part, reply: "{id}", doc: Raise a repair.}
tasks:
  battery:
    pick: b = bike
    say: ["battery on {b.frame}?", "How much charge has {b.frame} got?"]
    do: ebikes(frame=b)
    tell: b.battery_pct
    reply: "{b.frame} has {b.battery_pct}% charge."
  repair:
    pick: b = bike; p = brakes | chain | tyre | saddle | lights
    say: ["raise a repair for the {p} on {b.frame}. I need the number for the tag",
      "Put in a work order for the {p} on {b.frame}, please. What number do I write on the tag?"]
    do: t = workorder(frame=b, part=p)
    tell: t.id
    reply: "I raised a repair for the {p} on {b.frame}. The number for the tag is {t.id}."
  find:
    pick: b = bike
    say: ["What's the name of the station where {b.frame} is docked?", "I'm after {b.frame}. what's the station called?"]
    do: ebikes(frame=b); stations()
    tell: b.station.name
    reply: "{b.frame} is docked at {b.station.name}."
  release:
    pick: b = bike if state = locked
    say: ["{b.frame} has been fixed, unlock it.", "can {b.frame} go back out? unlock it if so"]
    do: ebikes(frame=b)
    cases:
      - {if: b.battery_pct < 50, refuse: true,
        reply: "I've left {b.frame} locked. It has only {b.battery_pct}% charge and needs at least 50% to go back into
          service."}
      - do: unlock(frame=b)
        reply: "{b.frame} has {b.battery_pct}% charge, so I unlocked it and it's back in service."
  unsafe:
    pick: b = bike if state = rentable; p = brakes | chain | tyre
    say: ["Rider reports trouble with the {p} on {b.frame}. Lock it and raise a repair.",
      "{b.frame}: {p} gone. take it out of service + work order"]
    do: lock(frame=b); workorder(frame=b, part=p)
    reply: "{b.frame} is locked, and I raised a work order for its {p}."
    then: {say: "Its lights need a work order too.", do: "workorder(frame=b, part=lights)",
      reply: "There's now a work order for the lights on {b.frame} too."}
  flood:
    pick: s = station; bs = all bike where station = s and state = rentable
    say: ["{s.name} is flooding. Lock every e-bike there that can still be hired.",
      "roadworks at {s.name}, lock all the rentable e-bikes"]
    do: stations(); ebikes(station=s); lock(frame=bs)
    reply: "Every e-bike that was still rentable at {s.name} is now locked: {bs.frame}."
  flattest:
    pick: s = station; b = bike where station = s lowest battery_pct if state = rentable
    say: ["The van has room for one more from {s.name}. Lock the e-bike there with the least charge and raise a battery job on
      it.",
      "at {s.name}, lock whichever e-bike is flattest and put in a work order for its battery"]
    do: stations(); ebikes(station=s); lock(frame=b); workorder(frame=b, part=battery)
    reply: "The e-bike with the least charge at {s.name} is {b.frame}, at {b.battery_pct}%. I locked it and raised a work
      order for its battery."
