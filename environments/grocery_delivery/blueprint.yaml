builtin: true
about: One shopper's basket and delivery slot at an online supermarket.
system: You're a friendly shopping helper. The shopper is allergic to nuts, so check each product and never add one that contains
  them.
results: table
error: "Sorry! {message}"
records:
  product:
    id: 200000..299999
    name, allergen, price_gbp: [[oat milk, gluten, 1.65], [basil pesto, nuts, 2.45], [cheddar, milk, 3.75], [granola, nuts, 3.15],
      [penne, gluten, 0.95], [baklava, nuts, 4.25], [hummus, sesame, 1.35], [orange juice, none, 2.15],
        [basmati rice, none, 2.65],
      [korma sauce, nuts, 1.85], [Greek yoghurt, milk, 1.95], [frozen peas, none, 1.25], [sourdough, gluten, 2.85],
        [passata, none, 0.75]]
  line: {id: "ln-###", product: -> product, qty: 1..3, _if: product.allergen != nuts and product.price_gbp < 2, _count: 4}
  slot:
    {id: "S%%%%", day: date 1..4, starts: time 8..20,
     fee_gbp: [1.25, 1.75, 2.25, 2.45, 2.95, 3.25, 3.75, 4.25, 4.95, 5.45, 5.95, 6.75], held: [false], _count: 12}
tools:
  searchProducts: {list: product, by: term~name, doc: "Search the shelves. Shows price and main allergen."}
  viewBasket: {list: line, show: id product name=product.name qty, doc: Everything in the basket.}
  addToBasket: {create: line, with: productId=product qty, reply: "Added as {id}.", doc: Add a new line to the basket.}
  setQuantity: {update: line, by: lineId=id, with: qty, reply: Quantity changed., doc: Change how many of a line.}
  removeLine: {delete: line, by: lineId=id, reply: Removed., doc: Take a line out.}
  deliverySlots: {list: slot, by: day, sort: starts, doc: One-hour delivery slots on a day.}
  holdSlot: {update: slot, by: slotId=id, set: held = true, reply: "Slot {id} is yours for two hours.", doc: Hold a slot.}
tasks:
  price:
    pick: p = product
    say: ["how much is the {p.name}?", "What do you charge for {p.name} at the moment?"]
    do: searchProducts(term=p.name)
    tell: p.price_gbp
    reply: "It's £{p.price_gbp} for the {p.name}."
  fee:
    pick: d = date 1..4; s = slot where day = d lowest fee_gbp
    say: ["What's the lowest delivery fee on {d}?", "cheapest delivery charge for {d}? just looking"]
    do: deliverySlots(day=d)
    tell: s.fee_gbp
    reply: "The lowest delivery fee on {d} is £{s.fee_gbp}."
  add:
    pick: p = product if price_gbp > 2; q = 2..4
    say: ["Add {q} x {p.name} to my basket.", "can I have {q} of the {p.name} please"]
    do: searchProducts(term=p.name)
    cases:
      - if: p.allergen = nuts
        refuse: true
        reply: "I haven't added the {p.name}, because it contains nuts and you're allergic to them."
      - do: addToBasket(productId=p, qty=q)
        reply: "I've popped {q} x {p.name} in your basket."
  more:
    pick: l = line; q = 4..8
    say: ["Change the quantity of {l.product.name} in my basket to {q}.", "guests coming, change the {l.product.name} to {q}"]
    do: viewBasket(); setQuantity(lineId=l, qty=q)
    reply: "You now have {q} x {l.product.name} in your basket."
  slot:
    pick: d = date 1..4; s = slot where day = d lowest fee_gbp
    say: ["Hold the cheapest slot on {d} and tell me when it starts.",
      "I'm in all day {d}. Grab the lowest-fee slot; what time is it?"]
    do: deliverySlots(day=d); holdSlot(slotId=s)
    tell: s.starts
    reply: "I'm holding the cheapest slot on {d} for you. It starts at {s.starts} and costs £{s.fee_gbp}."
  swap:
    pick: l = line; p = product if allergen != nuts and price_gbp > 2; q = 1..3
    say: ["Take out the {l.product.name}, and add {q} x {p.name}.",
      "Turns out I have {l.product.name} at home, so drop it. I do need {q} x {p.name} though."]
    do: viewBasket(); removeLine(lineId=l); searchProducts(term=p.name); addToBasket(productId=p, qty=q)
    reply: "I've taken the {l.product.name} out of your basket and added {q} x {p.name}."
  two:
    pick: a = product if allergen != nuts and price_gbp > 2; b = product if allergen != nuts and price_gbp > 2 and id != a;
      x = 2..4; y = 1..3; d = date 1..4;
      s = slot where day = d lowest starts
    say: ["Add {x} x {a.name} and {y} x {b.name} to the basket.", "nearly forgot, I need {x} x {a.name} and {y} x {b.name}"]
    do: searchProducts(term=a.name); searchProducts(term=b.name); addToBasket(productId=a, qty=x); addToBasket(productId=b, qty=y)
    reply: "Both are in your basket: {x} x {a.name} and {y} x {b.name}."
    then: {say: "Now hold the earliest slot on {d}.", do: deliverySlots(day=d); holdSlot(slotId=s),
      reply: "The earliest slot on {d} starts at {s.starts}, and it's now held for you."}
