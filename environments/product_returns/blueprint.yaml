builtin: true
about: Return authorisations and refunds for an electronics retailer.
system: |
  Returns desk. Goods can be sent back up to 30 days after delivery and no later.
  Refunds are for the full price paid unless the agent you are helping says otherwise.
results: text
error: "Request failed ({message})"
records:
  purchase:
    order_no: "###-#######"
    buyer: person
    item, paid_eur: [[Desk lamp, 39], [Soundbar, 149], [Webcam, 59], [Kettle, 45], [Router, 89], [Keyboard, 72], [Monitor, 219],
      [Earbuds, 65], [Toaster, 36], [Tablet, 279], [Printer, 119], [Hair dryer, 52], [Dash cam, 98], [Blender, 68]]
    days_since_delivery: [6, 9, 41, 12, 17, 55, 14, 26, 3, 8, 28, 37, 11, 27]
    _count: 56
  rma:
    id: "RMA-@@###"
    purchase: -> purchase
    reason: faulty | unwanted | damaged
    parcel: [awaited, received]
    _if: purchase.days_since_delivery < 25
    _count: 14
  refund: {id: "rf_%%%%%%%%", rma: -> rma, amount_eur: [5, 8], _count: 1}
  label: {tracking: "RT#########DE", rma: -> rma, _count: 2}
tools:
  find-purchase: {list: purchase, by: search~buyer/order_no, doc: Find purchases by buyer name or order number.}
  open-rma: {create: rma, with: order=purchase reason, set: parcel = awaited, reply: "{id}", doc: Authorise a return.}
  list-rmas: {list: rma, by: order=purchase, doc: Returns opened for an order.}
  get-rma: {get: rma, by: rma=id, doc: One return.}
  mark-received: {update: rma, by: rma=id, set: parcel = received, reply: "{id} checked in", doc: Check a returned parcel in.}
  send-label: {create: label, with: rma, reply: "Label emailed, tracking {tracking}", doc: Buy a prepaid label and email it.}
  issue-refund: {create: refund, with: rma amount=amount_eur, reply: "Refund {id} sent", doc: Refund euros to the original card.}
  list-refunds: {list: refund, by: rma, show: id, doc: References of the refunds made on a return.}
tasks:
  paid:
    pick: p = purchase
    say: ["How much was paid on order {p.order_no}?", "price paid for {p.order_no}?"]
    do: find-purchase(search=p.order_no)
    tell: p.paid_eur
    reply: The customer paid €{p.paid_eur} on order {p.order_no}.
  checkin:
    pick: r = rma if parcel = awaited
    say: ["{r.id} just came off the van. Check it in.", "mark {r.id} as arrived"]
    do: mark-received(rma=r)
    reply: "{r.id} is checked in as received."
  label:
    pick: r = rma if parcel = awaited
    say: ["Send a fresh label for {r.id} and tell me the tracking number.",
      "Customer lost the label for {r.id}. Send a new one and let me have the tracking number."]
    do: l = send-label(rma=r)
    tell: l.tracking
    reply: A new label for {r.id} has been emailed. The tracking number is {l.tracking}.
  start:
    pick: p = purchase if days_since_delivery > 25; why = faulty | unwanted | damaged
    say: ["{p.buyer} wants to send their order back as {why}. Open a return and give me the RMA number.",
      "Open a return for {p.buyer}, the item is {why}. What RMA number do I give them?"]
    do: find-purchase(search=p.buyer)
    cases:
      - {if: p.days_since_delivery > 30, refuse: true,
         reply: "I didn't open a return for {p.buyer}. Their order was delivered {p.days_since_delivery} days ago, and the
           limit is 30 days."}
      - do: r = open-rma(order=p, reason=why)
        tell: r.id
        reply: I opened a return for {p.buyer}'s order, with the reason "{why}". The RMA number is {r.id}.
  partial:
    pick: r = rma if parcel = received; a = 12..28
    say: ["Parts are missing from {r.id}, so refund only €{a}.", "We settled on €{a} for {r.id}. Pay that out."]
    do: issue-refund(rma=r, amount=a)
    reply: I refunded €{a} on {r.id}.
    then: {say: "Which order number was that?", do: get-rma(rma=r), tell: r.purchase, reply: "That was order {r.purchase}."}
  full:
    pick: r = rma if parcel = received
    say: ["{r.id} passed inspection. Refund the full price and tell me how much that was.",
      "Full refund on {r.id}, please. What's the amount?"]
    do: get-rma(rma=r); find-purchase(search=r.purchase); issue-refund(rma=r, amount=r.purchase.paid_eur)
    tell: r.purchase.paid_eur
    reply: "{r.id} is refunded in full, which came to €{r.purchase.paid_eur}."
  counter:
    pick: p = purchase; r = rma where purchase = p if parcel = awaited
    say: ["{p.buyer} has brought their return to the counter. Check it in and refund them.",
      "Parcel here from {p.buyer} with no RMA number on it. Book it in against their return and refund in full."]
    do: find-purchase(search=p.buyer); list-rmas(order=p); mark-received(rma=r); issue-refund(rma=r, amount=p.paid_eur)
    reply: "{p.buyer}'s return, {r.id}, is checked in, and I refunded the full €{p.paid_eur}."
  arrived:
    pick: r = rma if parcel = awaited
    say: ["{r.id} has arrived and it's all there. Check it in and refund in full.",
      "book in {r.id} and give the customer their money back"]
    do: get-rma(rma=r); find-purchase(search=r.purchase); mark-received(rma=r); issue-refund(rma=r, amount=r.purchase.paid_eur)
    reply: I checked in {r.id} and refunded {r.purchase.buyer} the full €{r.purchase.paid_eur}.
