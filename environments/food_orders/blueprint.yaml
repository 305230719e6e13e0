builtin: true
about: Ordering lunch for an office from nearby kitchens.
system: You order lunch for the office. Don't cancel an order once the kitchen has started cooking it; we'd pay for it anyway.
wrap: payload
error: '{"status": "FAILED", "reason": "{message}"}'
records:
  kitchen:
    slug: [saffron-cart, bao-corner, olive-yard, taqueria-sol]
    eta_min: [22, 28, 35, 47]
    _count: 4
  dish:
    id: "d_%%%%%"
    name, sold_by, price_usd: [[chana masala, saffron-cart, 11], [lamb biryani, saffron-cart, 16],
      [saag paneer, saffron-cart, 13],
      [pork buns, bao-corner, 9], [dan dan noodles, bao-corner, 12], [mapo tofu, bao-corner, 14], [falafel wrap, olive-yard, 10],
      [chicken souvlaki, olive-yard, 15], [fish tacos, taqueria-sol, 17], [bean burrito, taqueria-sol, 8]]
    kitchen: -> kitchen
    _if: kitchen.slug = sold_by
  order:
    id: "FO-@#@#@"
    dish: -> dish
    portions: 1..4
    for_name: person
    total_usd: = dish.price_usd * portions
    stage: [received, cooking, delivered]
    tip_usd: [0]
    _count: 12
tools:
  menuSearch:
    {list: dish, by: text?~name kitchen?, show: id name kitchen price_usd, doc: Search dishes or read one kitchen's menu.}
  kitchenList: {list: kitchen, doc: Open kitchens with their delivery time in minutes.}
  orderPlace:
    {create: order, with: item.dishId=dish item.portions=portions recipient=for_name, set: stage = received; tip_usd = 0,
     doc: Place and pay for an order.}
  orderStatus: {get: order, by: orderId=id, doc: Live state of one order.}
  orderHistory:
    {list: order, by: recipient~for_name, lag: true,
     doc: "Orders by recipient. Synced in batches, so a change may show only on a second try."}
  orderCancel: {delete: order, by: orderId=id, doc: Cancel an order. Once cooking has begun the full price is still charged.}
  tipAdd: {update: order, by: orderId=id, with: dollars+tip_usd, show: id tip_usd, doc: Add to the courier's tip.}
  sessionRefresh: {renew: true, doc: Sign in again.}
tasks:
  cost:
    pick: o = order
    say: ["What did {o.id} come to, before tip?", "need the pre-tip total of {o.id} for expenses"]
    do: orderStatus(orderId=o)
    tell: o.total_usd
    reply: Order {o.id} came to ${o.total_usd} before tip.
  tip:
    pick: o = order if stage = delivered; t = 2..8
    say: ["Give the courier of {o.id} a tip of ${t}.", "{o.id} came through the snow! add a tip of ${t}"]
    do: tipAdd(orderId=o, dollars=t)
    reply: I added a tip of ${t} for the courier of {o.id}.
  lunch:
    pick: d = dish; q = 1..4; p = person
    say: ["Order {q} x {d.name} for {p}.", "{p} wants {q} x {d.name}. Can you order it?"]
    do: menuSearch(text=d.name); o = orderPlace(item.dishId=d, item.portions=q, recipient=p)
    reply: I ordered {q} x {d.name} from {d.kitchen} for {p}.
    then: {say: "Put a $3 tip on it.", do: "tipAdd(orderId=o.id, dollars=3)", reply: "A $3 tip is now on {p}'s order."}
  cancel:
    pick: o = order if stage != delivered
    say: ["Cancel {o.id}, the meeting's been moved.", "Can you cancel {o.id}? They've gone out for lunch instead."]
    do: orderStatus(orderId=o)
    cases:
      - {if: o.stage = cooking, refuse: true,
         reply: "I didn't cancel {o.id}. The kitchen is already cooking it, so we'd pay for it anyway."}
      - do: orderCancel(orderId=o)
        reply: Order {o.id} is cancelled.
  quick:
    pick: k = kitchen lowest eta_min; d = dish where kitchen = k lowest price_usd; p = person; q = 2..5
    say: ["{p} needs {q} lunches before a meeting, on a tight budget. Order the cheapest dish from whichever kitchen is fastest.",
      "{p} needs {q} lunches fast. get the cheapest dish from the kitchen that delivers quickest"]
    do: kitchenList(); menuSearch(kitchen=k); orderPlace(item.dishId=d, item.portions=q, recipient=p)
    reply: I ordered {q} portions of {d.name} for {p}. It's the cheapest dish (${d.price_usd} each) at {k}, the fastest
      kitchen at {k.eta_min} minutes.
  same:
    pick: o = order; p = person
    say: ["{p} will have what {o.for_name} ordered, just one portion.", "Order one portion of {o.for_name}'s dish for {p}."]
    do: orderHistory(recipient=o.for_name); orderPlace(item.dishId=o.dish, item.portions=1, recipient=p)
    reply: One portion of the same dish as {o.for_name}'s is ordered for {p}.
  pair:
    pick: a = dish; b = dish if id != a; p = person; q = person
    say: ["The {a.name} for {p} and the {b.name} for {q}, please. One portion each.",
      "lunch run, a portion each: {p} wants the {a.name}, {q} the {b.name}"]
    do: menuSearch(text=a.name); menuSearch(text=b.name); orderPlace(item.dishId=a, item.portions=1, recipient=p);
      orderPlace(item.dishId=b, item.portions=1, recipient=q)
    reply: "Both orders are placed: one portion of {a.name} for {p} and one of {b.name} for {q}."
  change_mind:
    pick: o = order if stage = received; d = dish if id != o.dish
    say: ["{o.for_name} would rather have the {d.name}. Cancel their order and get that instead, same number of portions.",
      "swap {o.for_name}'s order for the same amount of {d.name}"]
    do: orderHistory(recipient=o.for_name); menuSearch(text=d.name); orderCancel(orderId=o); orderPlace(item.dishId=d,
      item.portions=o.portions, recipient=o.for_name)
    reply: I cancelled {o.for_name}'s order {o.id} and ordered them {o.portions} x {d.name} instead.
