builtin: true
about: IT hardware and consumables, and who holds what.
system: IT stockroom.
error: '{"status": "error", "messages": "{message}"}'
wrap: payload
records:
  user: {username: "u#####", name: person, desk: "#@-##", _count: 9}
  asset:
    tag: "IT-0####"
    kind: laptop | laptop | monitor | phone
    serial: "@@##@#####"
    holder: maybe -> user
    bought_on: date -1100..-60
    _count: 20
  consumable: {id: 1..60, name: [USB-C cables, wired mice, headsets, HDMI adapters, laptop sleeves, keyboards], in_stock: 12..60}
  repair: {ticket: "RP-####", tag: -> asset, fault: [Will not power on, Flickering screen], _count: 3}
  retired: {tag: "IT-9####", serial: "@@##@#####", disposed_on: date -400..-30, _count: 4}
tools:
  find_user: {list: user, by: search~name, doc: Find a member of staff.}
  list_hardware: {list: asset, by: kind? assigned_to?=holder page?=@page, page_size: 8,
    doc: List hardware. Spares have no holder.}
  hardware_by_tag: {get: asset, by: tag, doc: Look up by asset tag.}
  scan_label: {like: hardware_by_tag, by: barcode=tag, doc: Look up what a scanned label belongs to. The barcode is the tag.}
  hardware_by_serial: {get: asset, by: serial, doc: Look up by serial number.}
  disposed_by_serial: {get: retired, by: serial, doc: Look up hardware that has been disposed of.}
  check_out: {update: asset, by: tag, with: username=holder, refuse: {holder != null: Already checked out}, doc: Assign a spare.}
  check_in: {update: asset, by: tag, set: holder = null, doc: Take hardware back into stock.}
  register_hardware: {create: asset, with: kind serial bought_on, set: holder = null, doc: Register new hardware and get its tag.}
  list_consumables: {list: consumable, doc: Consumables and stock levels.}
  issue_consumable: {update: consumable, by: id, with: qty-in_stock, doc: Hand out consumables.}
  restock_consumable: {update: consumable, by: id, with: qty+in_stock, doc: Book in a delivery.}
  open_repair: {create: repair, with: tag fault, show: ticket, doc: Raise a ticket with the repair contractor.}
tasks:
  tag:
    pick: a = asset
    say: ["The sticker's come off the {a.kind} with serial {a.serial}. What's the asset tag?", "asset tag for s/n {a.serial}"]
    do: hardware_by_serial(serial=a.serial)
    tell: a.tag
    reply: "The {a.kind} with serial {a.serial} has asset tag {a.tag}."
  register:
    pick: n = new asset; d = date -6..-3
    say: ["Register a new {n.kind}, serial {n.serial}, bought {d}. What tag do I print?",
      "unboxed {n.kind} {n.serial}, bought {d}. add it and give me the tag for the sticker"]
    do: a = register_hardware(kind=n.kind, serial=n.serial, bought_on=d)
    tell: a.tag
    reply: "I registered the {n.kind} with serial {n.serial}, bought {d}. The tag to print is {a.tag}."
  restock:
    pick: c = consumable; q = 10..50 by 5
    say: ["Delivery of {q} {c.name} just came. Book it in.", "add {q} to the {c.name} stock"]
    do: list_consumables(); restock_consumable(id=c, qty=q)
    reply: "Booked {q} {c.name} into stock."
  repair:
    pick: a = asset; f = ['Cracked screen', 'Loose power socket']
    say: ['Open a repair for {a.tag}, "{f}", and give me the ticket.', '{a.tag} is faulty: "{f}". Raise a repair. Ticket number?']
    do: r = open_repair(tag=a, fault=f)
    tell: r.ticket
    reply: 'Repair ticket {r.ticket} is open for {a.tag}, with the fault "{f}".'
  serial:
    pick: a = asset if holder != null
    say: ["What's the serial of {a.holder.name}'s {a.kind}?",
      "The insurer needs the serial number of the {a.kind} that {a.holder.name} has."]
    do: find_user(search=a.holder.name); list_hardware(assigned_to=a.holder)
    tell: a.serial
    reply: "The serial number of {a.holder.name}'s {a.kind} is {a.serial}."
    then: {say: "They've just handed that {a.kind} back. Check it in.", do: check_in(tag=a),
      reply: "That {a.kind}, {a.tag}, is checked back in."}
  leaver:
    pick: u = user; xs = all asset where holder = u
    say: ["{u.name} left on Friday and returned everything. Check it all in.", "check in all hardware held by {u.name}"]
    do: find_user(search=u.name); list_hardware(assigned_to=u); check_in(tag=xs)
    reply: "I checked in all the hardware that {u.name} held: {xs.tag}."
  starter:
    pick: u = user; a = asset if holder = null; c = consumable; q = 2..3
    say: ["Check {a.tag} out to {u.name}, and book out {q} {c.name} for them too.",
      "{u.name} is collecting {a.tag} and {q} {c.name}. Record both."]
    do: find_user(search=u.name); check_out(tag=a, username=u); list_consumables(); issue_consumable(id=c, qty=q)
    reply: "{a.tag} is checked out to {u.name}, and I booked out {q} {c.name} as well."
