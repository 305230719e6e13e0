builtin: true
about: A retail brokerage with quotes, positions, limit orders and price alerts.
system: You place orders for a brokerage client. Give no investment advice. Never order a stock whose trading is halted.
wrap: data
error: '{"code": 42210, "message": "{message}"}'
records:
  stock:
    symbol, issuer, last_usd: [[BRWK, Brightwick Energy, 41.27], [CLDR, Calder Foods, 38.64], [HLXM, Helixmed, 52.19],
      [NRVA, Norvana Air, 36.83], [OKTN, Oakton Steel, 47.55], [PXLW, Pixelwharf, 58.02], [TRNQ, Tarnquist Bank, 44.71],
      [VLTA, Voltara Motors, 55.36], [WNDL, Wendle Retail, 39.48], [ZPHY, Zephyr Telecom, 49.93]]
    trading: [active, active, halted]
    shares_held: 40..400 by 5
    avg_cost_usd: 30.00..60.00
  order:
    {id: uuid, symbol: -> stock, side: [buy], qty: 5..60 by 5, limit_usd: 30.00..35.00, state: open | open | filled, _count: 10}
  alert: {id: 7000..7999, symbol: -> stock, above_usd: 60..80, _count: 4}
tools:
  searchSymbols: {list: stock, by: q~issuer, show: symbol issuer, doc: Find ticker symbols by company name.}
  getQuote: {get: stock, by: symbol, show: symbol last_usd trading, doc: Last trade price and trading status.}
  getSnapshot: {like: getQuote, by: ticker=symbol, doc: Market snapshot of one ticker from the consolidated feed.}
  getPosition: {get: stock, by: symbol, show: symbol shares_held avg_cost_usd, doc: The client's holding in one stock.}
  listOrders: {list: order, by: symbol? state?, doc: The client's orders.}
  submitBuyOrder:
    {create: order, with: symbol qty limitPrice=limit_usd clientOrderId?=@key, set: side = buy; state = open,
     doc: Submit a good-till-cancelled limit order to buy.}
  cancelOrder: {delete: order, by: orderId=id, refuse: {state = filled: Order is already filled.}, doc: Cancel an open order.}
  createAlert: {create: alert, with: symbol above=above_usd, show: id, doc: Notify the client when the price rises above a level.}
  refreshToken: {renew: true, doc: Refresh the OAuth access token.}
tasks:
  quote:
    pick: s = stock
    say: ["last price on {s.symbol}?", "What did {s.symbol} last trade at?"]
    do: getQuote(symbol=s)
    tell: s.last_usd
    reply: "{s.symbol} last traded at ${s.last_usd}."
  holding:
    pick: s = stock
    say: ["How many {s.issuer} shares do I own, and at what average cost?",
      "I need my share count and average cost for {s.issuer}."]
    do: searchSymbols(q=s.issuer); getPosition(symbol=s)
    tell: s.shares_held; s.avg_cost_usd
    reply: "You own {s.shares_held} shares of {s.issuer}, at an average cost of ${s.avg_cost_usd} a share."
  buy:
    pick: s = stock; q = 10..90 by 10; p = 31.00..36.00
    say: ["Buy {q} {s.symbol}, limit ${p}.", "Bid ${p} a share for {q} shares of {s.symbol}."]
    do: getQuote(symbol=s)
    cases:
      - {if: s.trading = halted, refuse: true, reply: "I didn't place the order, because trading in {s.symbol} is halted."}
      - do: submitBuyOrder(symbol=s, qty=q, limitPrice=p)
        reply: "Your order to buy {q} shares of {s.symbol} at a limit of ${p} has been placed."
  alert:
    pick: s = stock; p = 61..85
    say: ["Ping me when {s.symbol} goes above ${p}.", "set an alert, {s.symbol} over {p}"]
    do: createAlert(symbol=s, above=p)
    reply: "An alert is set for when {s.symbol} goes above ${p}."
    then: {say: "And how many shares of it do I hold?", do: getPosition(symbol=s), tell: s.shares_held,
      reply: "You hold {s.shares_held} shares of {s.symbol}."}
  pull:
    pick: s = stock; o = order where symbol = s and state = open
    say: ["Cancel my open order for {s.issuer}.", "I've gone cold on {s.issuer}. Pull the order that hasn't filled yet."]
    do: searchSymbols(q=s.issuer); listOrders(symbol=s, state=open); cancelOrder(orderId=o)
    reply: "I cancelled your open order to buy {o.qty} shares of {s.issuer}."
  two_alerts:
    pick: a = stock; b = stock if symbol != a; p = 60..70; q = 71..80
    say: ["Alert me when {a.issuer} passes ${p}, and when {b.issuer} passes ${q}.",
      "I'm away next week. Two alerts please: {a.issuer} above ${p}, {b.issuer} above ${q}."]
    do: searchSymbols(q=a.issuer); searchSymbols(q=b.issuer); createAlert(symbol=a, above=p); createAlert(symbol=b, above=q)
    reply: "Both alerts are set: {a.issuer} above ${p} and {b.issuer} above ${q}."
  top_up:
    pick: s = stock if trading = active and avg_cost_usd < last_usd; q = 5..45 by 5
    say: ["Order {q} more shares of {s.issuer}, with my current average cost as the limit.",
      "I'd take another {q} {s.issuer} at exactly my average cost. Put the limit order in."]
    do: searchSymbols(q=s.issuer); getQuote(symbol=s); getPosition(symbol=s);
      submitBuyOrder(symbol=s, qty=q, limitPrice=s.avg_cost_usd)
    reply: "I placed an order to buy {q} more shares of {s.issuer}, with your average cost of ${s.avg_cost_usd} as the
      limit."
