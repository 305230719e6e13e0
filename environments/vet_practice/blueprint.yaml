builtin: true
about: "A small-animal practice: clients, patients, diary, vaccinations and accounts."
system: >
  You're on reception at a veterinary surgery. Before booking an appointment, check the client's account. If they owe
  over £250, don't book; say how much is owed.
missing: "Sorry, we have no {record} {value}."
records:
  client: {id: 1000..9999, name: person, phone: phone, owes_gbp: [45.50, 312.80, 88.20, 405.10, 129.90, 61.40, 274.60, 150.75]}
  vet: {id: "V#@", name: person, _count: 3}
  pet:
    id: "P-####"
    name, species, weight_kg, vaccine: [[Biscuit, dog, 12.4, leptospirosis], [Mog, cat, 4.2, leukaemia],
      [Clover, rabbit, 1.9, myxomatosis],
      [Rufus, dog, 28.6, rabies], [Tansy, cat, 3.6, rabies], [Juno, dog, 19.3, distemper], [Pickle, ferret, 1.2, distemper],
      [Otis, cat, 5.8, calicivirus], [Nettle, rabbit, 2.3, myxomatosis], [Bruno, dog, 34.1, parvovirus],
        [Ziggy, cat, 4.7, leukaemia]]
    owner: -> client
    microchip: "9810########"
  appointment: {id: "A#####", pet: -> pet, vet: -> vet, day: date 1..9, at: time 9..17, _count: 8}
  jab: {id: "J####", pet: -> pet, batch: "@@####", given: now, _count: 2}
  note: {id: "n%%%%", pet: -> pet, text: [nervous on the table, needs a quiet room, owner prefers texts], _count: 2}
  reminder: {id: "R####", client: -> client, text: [Your order is ready], _count: 1}
  product: {sku: "RX-###", name: [flea drops, worming tablets, ear cleaner, joint chews, recovery cone], price_gbp: 6.00..32.00}
tools:
  find_client: {list: client, by: name~, doc: Search clients.}
  get_client: {get: client, by: client_id=id, doc: Contact details and what is owed.}
  update_phone: {update: client, by: client_id=id, with: phone, doc: Change a phone number.}
  take_payment: {update: client, by: client_id=id, with: amount-owes_gbp, reply: Payment recorded.,
    doc: Record a payment in pounds.}
  add_charge: {update: client, by: client_id=id, with: amount+owes_gbp, reply: Charge added., doc: Put pounds on an account.}
  find_pet: {list: pet, by: name?~ owner_id?=owner, show: id name species owner, doc: Search patients.}
  get_pet: {get: pet, by: pet_id=id, show: id name species weight_kg microchip owner, doc: A patient's card.}
  lookup_microchip: {get: pet, by: chip=microchip, show: id name owner, doc: Identify an animal from its chip.}
  list_vets: {list: vet, doc: Our vets.}
  list_appointments: {list: appointment, by: pet_id?=pet vet_id?=vet day?, doc: The diary.}
  book_appointment: {create: appointment, with: pet_id=pet vet_id=vet day at, doc: Book a consultation.}
  move_appointment: {update: appointment, by: id, with: day? at? vet_id?=vet, doc: Change an appointment.}
  cancel_appointment: {delete: appointment, by: id, doc: Free the slot.}
  record_vaccination: {create: jab, with: pet_id=pet batch, doc: Record today's booster by vial batch.}
  list_vaccinations: {list: jab, by: pet_id=pet, doc: Boosters given.}
  add_note: {create: note, with: pet_id=pet text, reply: Noted., doc: Add a handling note.}
  text_client: {create: reminder, with: client_id=client message=text, reply: Text sent., doc: Send an SMS.}
  price_list: {list: product, by: item?~name, doc: Counter products.}
  out_of_hours: {reply: Ring 555-0142 after 18:30., doc: Emergency cover.}
tasks:
  price: {pick: p = product, say: ["What do we charge for the {p.name}?", "price of {p.name}?"], do: price_list(item=p.name),
    tell: p.price_gbp, reply: "We charge £{p.price_gbp} for the {p.name}."}
  stray:
    pick: p = pet
    say: ["A stray came in with chip {p.microchip}. Owner's name and number?",
      "Scanned {p.microchip}. Who's the owner, and what's their phone?"]
    do: lookup_microchip(chip=p.microchip); get_client(client_id=p.owner)
    tell: p.owner.name; p.owner.phone
    reply: That chip is {p.name}'s. The owner is {p.owner.name}, on {p.owner.phone}.
    then: {say: 'No answer. Text them "Your pet is safe with us".',
      do: "text_client(client_id=p.owner, message='Your pet is safe with us')",
      reply: 'I texted {p.owner.name} "Your pet is safe with us".'}
  book:
    pick: p = pet; v = vet; d = date 10..11; t = time 9..16
    say: ["Book {p.name} the {p.species} with {v.name}, {d} at {t}.",
      "Can {v.name} see {p.name} on {d} at {t}? Put it in the diary."]
    do: find_pet(name=p.name); get_client(client_id=p.owner)
    cases:
      - {if: p.owner.owes_gbp > 250, refuse: true, tell: p.owner.owes_gbp,
        reply: "I haven't booked {p.name} in, because the owner, {p.owner.name}, owes £{p.owner.owes_gbp}, which is over
          our £250 limit."}
      - do: list_vets(); book_appointment(pet_id=p, vet_id=v, day=d, at=t)
        reply: "{p.name} is booked in with {v.name} on {d} at {t}."
  booster:
    pick: p = pet; n = new jab
    say: ["{p.name} just had the {p.vaccine} booster, batch {n.batch}. Record it.", "log booster batch {n.batch} for {p.name}"]
    do: find_pet(name=p.name); record_vaccination(pet_id=p, batch=n.batch)
    reply: Today's booster is on {p.name}'s record, with batch {n.batch}.
  pay:
    pick: c = client; m = 10..45 by 5
    say: ["Client {c.id} paid £{m} cash, please record it.", "take £{m} off what client {c.id} owes, they've just paid"]
    do: take_payment(client_id=c, amount=m)
    reply: I recorded a payment of £{m} from client {c.id}.
  sell:
    pick: c = client; p = product
    say: ["{c.name} is taking the {p.name} home. Put that on their account.", "charge {c.name} for 1 x {p.name}"]
    do: find_client(name=c.name); price_list(item=p.name); add_charge(client_id=c, amount=p.price_gbp)
    reply: I put £{p.price_gbp} on {c.name}'s account for the {p.name}.
  cover:
    pick: a = vet; b = vet if id != a.id; xs = all appointment where vet = a
    say: ["{a.name} is off sick. Give all their appointments to {b.name}, same times.",
      "move {a.name}'s whole diary over to {b.name}"]
    do: list_vets(); list_appointments(vet_id=a); move_appointment(id=xs, vet_id=b)
    reply: All of {a.name}'s appointments are now with {b.name}, on the same days and at the same times.
  weight:
    pick: p = pet
    say: ["I'm working out a dose. What does {p.name} weigh?", "{p.name}'s weight in kg?"]
    do: find_pet(name=p.name); get_pet(pet_id=p)
    tell: p.weight_kg
    reply: "{p.name} weighs {p.weight_kg} kg."
