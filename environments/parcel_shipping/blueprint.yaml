builtin: true
about: Multi-carrier labels, tracking and collections for a mail room.
system: A label can't be voided once the carrier has scanned the parcel, so track it first.
records:
  service:
    code, label, days, price_usd: [[GND, Ground, 5, 8.45], [SVR, Saver, 3, 12.95], [TWO, Second Day, 2, 19.25],
      [OVN, Overnight, 1, 34.75]]
    _count: 4
  contact: {id: "adr_%%%%%%%%", name: person, street: address, _count: 12}
  shipment:
    tracking: "9Z##########"
    to: -> contact
    service: -> service
    weight_kg: 0.4..9.0
    status, last_scan: [[in_transit, Reno hub], [in_transit, Tulsa hub], [label_only, null], [in_transit, Dayton depot],
      [label_only, null]]
    _count: 12
  pickup: {id: "PU######", day: date 1..9, parcels: 2..15, _count: 2}
tools:
  ship_address_search: {list: contact, by: name~, doc: Search saved recipients.}
  ship_rates: {list: service, doc: Flat rates up to 10 kg with transit days.}
  ship_label_buy:
    {create: shipment, with: to.address_id=to service_code=service parcel.weight_kg=weight_kg idempotency_key?=@key,
     set: status = label_only, doc: Buy a label. The account is charged at once.}
  ship_label_void:
    {delete: shipment, by: tracking, refuse: {status = in_transit: The carrier already has this parcel.},
      doc: Void an unused label.}
  ship_list:
    {list: shipment, by: address_id?=to offset?=@offset, page_size: 5, show: tracking to service weight_kg, doc: Labels bought.}
  ship_track: {get: shipment, by: tracking, show: tracking status last_scan, doc: Latest tracking event.}
  carrier_trace: {like: ship_track, by: barcode=tracking, doc: Ask the carrier directly where a parcel is.}
  ship_pickup_book: {create: pickup, with: date=day parcel_count=parcels, doc: Book a collection from the mail room.}
tasks:
  track:
    pick: s = shipment if status = in_transit
    say: ["Where was {s.tracking} last scanned?", "any idea where {s.tracking} has got to"]
    do: ship_track(tracking=s)
    tell: s.last_scan
    reply: "{s.tracking} was last scanned at the {s.last_scan}."
  pickup:
    pick: n = new pickup
    say: ["Book a collection of {n.parcels} parcels for {n.day}. What's the booking reference?",
      "We'll have {n.parcels} boxes ready on {n.day}. Get a driver and give me the reference."]
    do: p = ship_pickup_book(date=n.day, parcel_count=n.parcels)
    tell: p.id
    reply: A collection of {n.parcels} parcels is booked for {n.day}. The reference is {p.id}.
  void:
    pick: s = shipment
    say: ["Please void the label {s.tracking}.", "That order was cancelled. Can you void {s.tracking}?"]
    do: ship_track(tracking=s)
    cases:
      - {if: s.status = in_transit, refuse: true,
         reply: "I didn't void {s.tracking}, because the carrier has already scanned it. It's in transit, last seen at the
           {s.last_scan}."}
      - do: ship_label_void(tracking=s)
        reply: The label {s.tracking} hadn't been scanned, so I voided it.
  cheapest:
    pick: c = contact; d = 2..4; v = service where days <= d lowest price_usd; w = 0.5..8.0
    say: ["A {w} kg box has to reach {c.name} within {d} days. Buy the cheapest label that does it and give me the tracking
      number.",
      "cheapest label to {c.name}, {w} kg, {d} days in transit at most. tracking no. back please"]
    do: ship_address_search(name=c.name); ship_rates(); s = ship_label_buy(to.address_id=c, service_code=v, parcel.weight_kg=w)
    tell: s.tracking
    reply: "{v.label}, at ${v.price_usd}, is the cheapest service within {d} days, so I bought that label for the {w} kg
      parcel to {c.name}. The tracking number is {s.tracking}."
    then: {say: "Book a pickup for it tomorrow, 8 January. Just 1 parcel.",
      do: "ship_pickup_book(date='2030-01-08', parcel_count=1)",
      reply: "The pickup is booked for tomorrow, 8 January, for 1 parcel."}
  whereis:
    pick: c = contact; s = shipment where to = c if status = in_transit
    say: ["{c.name} is asking after their parcel. Where was it last seen?", "Last scan on the package we sent {c.name}?"]
    do: ship_address_search(name=c.name); ship_list(address_id=c); ship_track(tracking=s)
    tell: s.last_scan
    reply: "{c.name}'s parcel is in transit and was last scanned at the {s.last_scan}."
  resend:
    pick: c = contact; s = shipment where to = c if status = in_transit
    say: ["We're sending {c.name} a replacement. Buy another label with the same service and weight as their first.",
      "Duplicate the label we bought for {c.name}; there's a second identical box."]
    do: ship_address_search(name=c.name); ship_list(address_id=c);
      ship_label_buy(to.address_id=c, service_code=s.service, parcel.weight_kg=s.weight_kg)
    reply: I bought another label for {c.name} with the same service ({s.service}) and weight ({s.weight_kg} kg) as the
      first.
  samples:
    pick: a = contact; b = contact if id != a; v = service; w = 0.5..3.0
    say: ["Sample kits, {w} kg each, to {a.name} and {b.name} by {v.label}. Buy the labels.",
      "Two {v.label} labels at {w} kg: one for {a.name}, one for {b.name}."]
    do: ship_address_search(name=a.name); ship_address_search(name=b.name); ship_rates();
      ship_label_buy(to.address_id=a, service_code=v, parcel.weight_kg=w);
        ship_label_buy(to.address_id=b, service_code=v, parcel.weight_kg=w)
    reply: I bought two {v.label} labels at {w} kg each, one for {a.name} and one for {b.name}.
