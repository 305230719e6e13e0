builtin: true
about: The admin API of a small online homeware shop.
system: You run the back office of an online homeware shop for its owner. Once an order has shipped, its address stays as it is.
error: '{"userErrors": [{"message": "{message}"}]}'
missing: "{record} {value} does not exist"
records:
  product:
    sku: "HW-####"
    title, priceUsd: [[Linen Apron, 34], [Oak Serving Board, 48], [Stoneware Mug, 18], [Wool Throw, 95], [Brass Hook, 12],
      [Glass Carafe, 29], [Cork Trivet, 14], [Enamel Colander, 38], [Jute Doormat, 42], [Beeswax Candle, 16]]
    onHand: 20..120
    visibility: [live, live, live, hidden]
  customer: {id: 810000..819999, name: person, email: email, creditUsd: 0..40 by 5, _count: 12}
  order:
    number: 1001..1999
    customer: -> customer
    product: -> product
    quantity: 1..4
    totalUsd: = product.priceUsd * quantity
    state: unfulfilled | unfulfilled | shipped
    shipTo: address
    _count: 30
  discount:
    {code: [WELCOME, HYGGE, NEWYEAR, FRIENDS, COSY, THANKYOU, NESTING, FROST, HEARTH], percentOff: 5..30 by 5,
     ends: date 5..50, _count: 4}
  comment: {id: "cm_%%%%%%", order: -> order, body: [Repeat buyer, Address confirmed], _count: 3}
tools:
  products: {list: product, by: query?~title after?=@cursor, page_size: 6, doc: Search products.}
  product: {get: product, by: sku, doc: One product.}
  productPriceSet: {update: product, by: sku, with: price=priceUsd, doc: Set a price.}
  productPublish: {update: product, by: sku, set: visibility = live, doc: Show a product in the shop.}
  productUnpublish: {update: product, by: sku, set: visibility = hidden, doc: Hide a product.}
  inventoryReceive: {update: product, by: sku, with: units+onHand, show: sku onHand, doc: Add stock.}
  inventoryWriteOff: {update: product, by: sku, with: units-onHand, show: sku onHand, doc: Remove lost or broken stock.}
  customers: {list: customer, by: query~name/email, doc: Search customers.}
  customer: {get: customer, by: id, doc: One customer.}
  customerCreditAdd: {update: customer, by: id, with: amount+creditUsd, doc: Grant store credit in dollars.}
  orders: {list: order, by: customerId?=customer state? after?=@cursor, page_size: 6, doc: List orders.}
  order: {get: order, by: number, doc: One order.}
  ordersCount: {count: order, by: state?, doc: Count orders.}
  orderFulfill: {update: order, by: number, set: state = shipped, doc: Mark an order as shipped.}
  orderAddressUpdate:
    {update: order, by: number, with: shipTo, refuse: {state = shipped: Already shipped}, doc: Change the address.}
  orderCommentAdd: {create: comment, with: number=order body, doc: Add a staff comment to an order.}
  discounts: {list: discount, doc: List discount codes.}
  discountCreate: {create: discount, with: code percentOff endsOn=ends, doc: Create a discount code.}
  discountDelete: {delete: discount, by: code, doc: Delete a discount code.}
  shop: {reply: {name: Hearth and Larder, currency: USD, timezone: America/Chicago}, doc: Shop settings.}
  accessTokenRotate: {renew: true, doc: Replace an expired access token.}
tasks:
  stock:
    pick: p = product
    say: ["How many of the {p.title} have we got?", "stock level, {p.title}?"]
    do: products(query=p.title)
    tell: p.onHand
    reply: We have {p.onHand} of the {p.title} in stock.
  promo:
    pick: n = new discount
    say: ["Make a code {n.code} for {n.percentOff}% off, ending {n.ends}.",
      "I promised the newsletter {n.percentOff}% off with {n.code} until {n.ends}. Set it up."]
    do: discountCreate(code=n.code, percentOff=n.percentOff, endsOn=n.ends)
    reply: The code {n.code} is set up for {n.percentOff}% off, ending {n.ends}.
  gift:
    pick: o = order if state = unfulfilled; t = [Gift wrap this one, Leave out the invoice, Use the small box]
    say: ['Comment on order {o.number}: "{t}"', 'Leave the packers a comment on {o.number} saying "{t}".']
    do: orderCommentAdd(number=o, body=t)
    reply: I left the comment "{t}" on order {o.number}.
  delivery:
    pick: p = product; u = 12..72 by 12
    say: ["{u} units of the {p.title} just arrived. Add them to stock.", "book in {u} x {p.title}"]
    do: products(query=p.title); inventoryReceive(sku=p, units=u)
    reply: Added {u} units of the {p.title} to stock.
    then: {say: "Ugh, 3 of them are damaged. Write those off.", do: "inventoryWriteOff(sku=p, units=3)",
      reply: "I wrote off the 3 damaged units of the {p.title}."}
  redirect:
    pick: o = order; a = address
    say: ['Send order {o.number} to "{a}" instead.',
      'The customer on order {o.number} has moved. Can you change the address to "{a}"?']
    do: order(number=o)
    cases:
      - {if: o.state = shipped, refuse: true,
        reply: "I can't change the address on order {o.number}, because it has already {o.state}."}
      - do: orderAddressUpdate(number=o, shipTo=a)
        reply: Order {o.number} is now addressed to {a}.
  sorry:
    pick: o = order; a = 5..20 by 5
    say: ["Order {o.number} was held up. Give its buyer ${a} of store credit.",
      "${a} goodwill credit for whoever placed {o.number}"]
    do: order(number=o); customerCreditAdd(id=o.customer, amount=a)
    reply: I gave ${a} of store credit to the buyer of order {o.number}.
  ship_all:
    pick: c = customer; os = all order where customer = c and state = unfulfilled
    say: ["I've just posted everything {c.name} was waiting for. Mark those orders shipped.",
      "fulfil all of {c.name}'s outstanding orders"]
    do: customers(query=c.name); orders(customerId=c, state=unfulfilled); orderFulfill(number=os)
    reply: Orders {os.number} for {c.name} are now marked as shipped.
  swap:
    pick: a = product if visibility = hidden; b = product if visibility = live; u = 10..40 by 10
    say: ["Add {u} units to the {a.title} and put it live. Hide the {b.title}.",
      "Range change: the {b.title} comes off the site and the {a.title} goes on, with {u} more in stock."]
    do: products(query=a.title); products(query=b.title); inventoryReceive(sku=a, units=u); productPublish(sku=a);
      productUnpublish(sku=b)
    reply: The {a.title} is live with {u} more units in stock, and the {b.title} is hidden.
