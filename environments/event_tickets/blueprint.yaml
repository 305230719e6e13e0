builtin: true
about: The box office of a small concert hall.
system: Box office. We never part-fill an order.
results: table
error: "!! {message}"
records:
  show:
    id: "ev_####"
    title: [Winter Strings, Lantern Revue, Midnight Brass, Comedy Night, Songs of the Sea, Organ Marathon, Tango Nuevo, Folk
      Circle, Piano at Noon]
    night: date 2..45
    price_gbp: 12..38
    seats_left: [2, 64, 3, 120, 47, 85, 2, 31, 58]
  sale: {ref: "BO-@@@##", show: -> show, buyer: person, seats: 1..4, total_gbp: = show.price_gbp * seats, _count: 12}
  waiter: {id: 1..400, show: -> show, email: email, _count: 3}
tools:
  shows-list: {list: show, by: title?~title, doc: What's on.}
  sales-find: {list: sale, by: buyer~, show: ref buyer show title=show.title seats total_gbp, doc: Sales by buyer name.}
  sales-create:
    {create: sale, with: show_id=show buyer seats, set: show.seats_left = show.seats_left - seats, doc: Sell seats.}
  sales-refund:
    {delete: sale, by: ref, set: show.seats_left = show.seats_left + seats, reply: "{ref} refunded", doc: Refund a sale.}
  sales-rename: {update: sale, by: ref, with: buyer, doc: Transfer tickets to another name.}
  alerts-subscribe:
    {create: waiter, with: show_id=show email, reply: subscribed, doc: Email someone when more seats are released.}
tasks:
  left:
    pick: s = show
    say: ["How many seats left for {s.title}?", "is {s.title} selling? seats remaining pls"]
    do: shows-list(title=s.title)
    tell: s.seats_left
    reply: "{s.title} has {s.seats_left} seats left."
  refund:
    pick: x = sale
    say: ["Refund {x.ref}.", "the people on {x.ref} can't come, give them their money back"]
    do: sales-refund(ref=x)
    reply: Booking {x.ref} has been refunded.
  sell:
    pick: s = show; p = person; q = 4..8
    say: ["{q} for {s.title}, name of {p}. What's the total?", "Sell {p} {q} seats for {s.title} and tell me what to charge."]
    do: shows-list(title=s.title)
    cases:
      - {if: s.seats_left < q, refuse: true,
         reply: "I didn't sell {p} the {q} seats. {s.title} has only {s.seats_left} left, and we never part-fill an order."}
      - {do: "x = sales-create(show_id=s, buyer=p, seats=q)", tell: x.total_gbp,
         reply: "I sold {p} {q} seats for {s.title}. The total is £{x.total_gbp}."}
  transfer:
    pick: x = sale; p = person
    say: ["{x.buyer} is giving their tickets to {p}. Change the name.", "put {x.buyer}'s booking in the name of {p}"]
    do: sales-find(buyer=x.buyer); sales-rename(ref=x, buyer=p)
    reply: Booking {x.ref} for {x.show.title} is now in the name of {p}.
  notify:
    pick: s = show if seats_left < 5; e = email
    say: ["Let {e} know if more seats come up for {s.title}.", "Add {e} to the release alert for {s.title}."]
    do: shows-list(title=s.title); alerts-subscribe(show_id=s, email=e)
    reply: "{e} is on the alert list for new seats at {s.title}."
  exchange:
    pick: x = sale; s = show if seats_left > 10 and id != x.show
    say: ["{x.buyer} booked the wrong show. Refund it and sell them the same number of seats for {s.title}. New ref?",
      "Exchange {x.buyer}'s seats for as many at {s.title}, and give me the new reference."]
    do: sales-find(buyer=x.buyer); shows-list(title=s.title); y = sales-create(show_id=s, buyer=x.buyer, seats=x.seats);
      sales-refund(ref=x)
    tell: y.ref
    reply: I refunded {x.buyer}'s booking for {x.show.title} and sold them the same number of seats for {s.title}. The new
      reference is {y.ref}.
  double:
    pick: a = show if seats_left > 10; b = show if seats_left > 10 and id != a; p = person; q = 2..4
    say: ["{p} wants {q} seats for {a.title} and {q} for {b.title}.", "Book {q} each at {a.title} and {b.title} under {p}."]
    do: shows-list(); sales-create(show_id=a, buyer=p, seats=q); sales-create(show_id=b, buyer=p, seats=q)
    reply: "{p} is booked for {q} seats at {a.title} and {q} at {b.title}."
    then: {say: "How many does that leave for {a.title}?", do: shows-list(title=a.title), tell: a.seats_left,
      reply: "That leaves {a.seats_left} seats for {a.title}."}
