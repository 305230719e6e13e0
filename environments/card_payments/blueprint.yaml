builtin: true
about: A card processor's charges, refunds and payouts.
system: |
  Amounts are in US dollars.
  Look at a charge before refunding it. One that is under dispute must not be refunded.
error: '{"error": {"type": "invalid_request_error", "message": "{message}"}}'
missing: "No such {record}: '{value}'"
records:
  customer: {id: "cus_%%%%%%%%", name: person, email: email, card_last4: 1000..9999, _count: 10}
  charge:
    id: "ch_%%%%%%%%%%"
    customer: -> customer
    description: [Pottery class, Glaze kit, Wheel hire, Kiln firing, Gift voucher, Tool set, Studio pass, Clay order,
      Apron and towel,
      Raku workshop, Shelf rental, Private lesson]
    amount_usd: 25..120
    refunded_usd: [0]
    dispute: maybe "dp_%%%%%%"
  refund: {id: "re_%%%%%%%%", charge: -> charge, amount_usd: 1..9, _count: 0}
  payout: {id: "po_%%%%%%%%", amount_usd: 200..900 by 10, created: now, _count: 3}
tools:
  customers_search: {list: customer, by: query~name/email, doc: Search customers by name or email.}
  charges_list: {list: charge, by: customer? starting_after?=@cursor, page_size: 5, doc: List charges.}
  charges_retrieve: {get: charge, by: charge=id, doc: Retrieve a charge.}
  charges_create:
    {create: charge, with: customer amount=amount_usd description idempotency_key?=@key, set: refunded_usd = 0;
      dispute = null,
     doc: Charge a customer's saved card.}
  refunds_create:
    {create: refund, with: charge amount=amount_usd idempotency_key?=@key,
     set: charge.refunded_usd = charge.refunded_usd + amount_usd, doc: Refund all or part of a charge.}
  refunds_list: {list: refund, by: charge, doc: Refunds of a charge.}
  payouts_create: {create: payout, with: amount=amount_usd, doc: Pay out to the bank account.}
  payouts_list: {list: payout, lag: true, doc: Recent payouts. A new one may only be listed at the second attempt.}
tasks:
  card:
    pick: c = customer
    say: ["Last four digits of {c.name}'s card?", "{c.name} asks which card we have on file. What does it end in?"]
    do: customers_search(query=c.name)
    tell: c.card_last4
    reply: "The card on file for {c.name} ends in {c.card_last4}."
  payout:
    pick: x = 300..1500 by 50
    say: ["Pay out ${x} to our bank.", "need a payout of ${x} before rent is due"]
    do: payouts_create(amount=x)
    reply: "I created a payout of ${x} to your bank account."
  charge:
    pick: c = customer; x = 15..60 by 5; d = ['Broken bowl', 'Extra firing', 'Late pickup']
    say: ['Charge {c.name} ${x} for "{d}".', 'Put ${x} on the card of {c.name}, description "{d}".']
    do: customers_search(query=c.name); charges_create(customer=c, amount=x, description=d)
    reply: '{c.name}''s card has been charged ${x} for "{d}".'
  refund:
    pick: h = charge
    say: ["Refund {h.id} in full.", "customer cancelled, give back all of {h.id}"]
    do: charges_retrieve(charge=h)
    cases:
      - {if: h.dispute != null, refuse: true,
        reply: "I didn't refund {h.id}. It is under dispute ({h.dispute}), and a disputed charge must not be refunded."}
      - do: refunds_create(charge=h, amount=h.amount_usd)
        reply: "Charge {h.id} is refunded in full, ${h.amount_usd}."
  goodwill:
    pick: h = charge if dispute = null; x = 5..20
    say: ['{h.customer.name} was unhappy with "{h.description}". Refund ${x} of it.',
      'knock ${x} off what {h.customer.name} paid for "{h.description}", as a refund']
    do: customers_search(query=h.customer.name); charges_list(customer=h.customer); r = refunds_create(charge=h, amount=x)
    reply: 'I refunded ${x} of what {h.customer.name} paid for "{h.description}".'
  wrong_card:
    pick: h = charge if dispute = null; c = customer if id != h.customer
    say: ["{h.id} went on the wrong person. Refund it fully and charge {c.name} the same, same description.",
      "Oops, {h.id} was meant for {c.name}. Full refund, then bill them with the same amount and description."]
    do: charges_retrieve(charge=h); customers_search(query=c.name); refunds_create(charge=h, amount=h.amount_usd);
      charges_create(customer=c, amount=h.amount_usd, description=h.description)
    reply: 'The full ${h.amount_usd} of {h.id} is refunded, and I charged {c.name} the same amount for "{h.description}".'
  paid:
    pick: h = charge
    say: ["What was {h.id} for?", "I don't recognise charge {h.id}. What was bought?"]
    do: charges_retrieve(charge=h)
    tell: h.description
    reply: 'Charge {h.id} was ${h.amount_usd} for "{h.description}".'
    then: {say: "Charge that customer another $8 for \"Postage\".",
      do: "charges_create(customer=h.customer, amount=8, description=Postage)",
      reply: 'I charged the same customer $8 for "Postage".'}
  two_charges:
    pick: a = customer; b = customer if id != a; x = 20..60 by 5; d = ['Evening class', 'Open studio', 'Glazing session']
    say: ['Charge {a.name} and {b.name} ${x} each for "{d}".',
      '{a.name} and {b.name} came to "{d}". Put ${x} on each card with that description.']
    do: customers_search(query=a.name); customers_search(query=b.name); charges_create(customer=a, amount=x, description=d);
      charges_create(customer=b, amount=x, description=d)
    reply: '{a.name} and {b.name} have each been charged ${x} for "{d}".'
