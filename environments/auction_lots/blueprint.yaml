builtin: true
about: Absentee bids for an antiques sale.
system: You clerk for an auction house. Absentee bids are confidential, but you are speaking with staff. Take none below a lot's
  opening price.
results: xml
error: "<rejected>{message}</rejected>"
records:
  lot:
    number: 1..240
    title: [walnut longcase clock, silver cream jug, pair of brass candlesticks, Persian runner, marine chronometer, oak coffer,
      Delft charger, jade pendant, campaign chest, library globe]
    opening_gbp: 200..600 by 20
    condition: [Light wear, Old repair, Minor scratches, Some fading]
  bidder: {paddle: 500..899, name: person, phone: phone, _count: 10}
  bid: {id: "AB/####", lot: -> lot, paddle: -> bidder, max_gbp: 620..1500 by 10, _count: 18}
tools:
  Catalogue: {list: lot, by: Words?~title LotNo?=number, doc: Search the catalogue by words or lot number.}
  Bidders: {list: bidder, by: Name?~name Paddle?=paddle, doc: Look up registered bidders.}
  BidBook: {list: bid, by: LotNo?=lot Paddle?=paddle, sort: -max_gbp, doc: "Absentee bids, highest first."}
  LeaveBid: {create: bid, with: LotNo=lot Paddle=paddle Maximum=max_gbp, doc: Enter a new absentee bid.}
  RaiseBid: {update: bid, by: BidId=id, with: By+max_gbp, doc: Increase a bid's maximum by some pounds.}
  StrikeBid: {delete: bid, by: BidId=id, doc: Withdraw a bid.}
  RegisterBidder: {create: bidder, with: Name=name Phone=phone, doc: Register a bidder and allot a paddle.}
tasks:
  opening:
    pick: l = lot
    say: ["Where do we open the {l.title}?", "Opening price for lot {l.number}, the {l.title}?"]
    do: Catalogue(Words=l.title)
    tell: l.opening_gbp
    reply: "Lot {l.number}, the {l.title}, opens at £{l.opening_gbp}."
  raise:
    pick: b = bid; x = 50..200 by 50
    say: ["Put bid {b.id} up by £{x}.", "The client behind {b.id} will go another £{x}."]
    do: RaiseBid(BidId=b, By=x)
    reply: "I raised the maximum on bid {b.id} by £{x}."
  leave:
    pick: l = lot; p = bidder; x = 200..640 by 20
    say: ["Paddle {p.paddle} leaves a new bid of £{x} on the {l.title}.",
      "Enter a new absentee bid of £{x} on the {l.title} for paddle {p.paddle}."]
    do: Catalogue(Words=l.title)
    cases:
      - {if: x < l.opening_gbp, refuse: true,
        reply: "I haven't entered the bid, as £{x} is below the opening price of £{l.opening_gbp} for the {l.title}."}
      - do: LeaveBid(LotNo=l, Paddle=p, Maximum=x)
        reply: "An absentee bid of £{x} is entered on the {l.title} for paddle {p.paddle}."
  leader:
    pick: l = lot; b = bid where lot = l highest max_gbp
    say: ["Who has the top bid on the {l.title}, and at what figure?",
      "Name and amount of the leading absentee bid for the {l.title}, please."]
    do: Catalogue(Words=l.title); BidBook(LotNo=l); Bidders(Paddle=b.paddle)
    tell: b.paddle.name; b.max_gbp
    reply: "{b.paddle.name} has the top absentee bid on the {l.title}, at £{b.max_gbp}."
  newcomer:
    pick: n = new bidder; l = lot; m = lot if number != l; x = 650..900 by 50; y = 620..800 by 20
    say: ["Register {n.name}, {n.phone}, and leave £{x} for them on the {l.title}. Which paddle did they get?",
      "First-timer {n.name} ({n.phone}) wants to bid up to £{x} on the {l.title}. Set it up and tell me the paddle number."]
    do: p = RegisterBidder(Name=n.name, Phone=n.phone); Catalogue(Words=l.title); LeaveBid(LotNo=l, Paddle=p.paddle, Maximum=x)
    tell: p.paddle
    reply: "{n.name} is registered with paddle {p.paddle}, and their bid of £{x} on the {l.title} is in the book."
    then: {say: "They'll also go to £{y} on the {m.title}.",
      do: "Catalogue(Words=m.title); LeaveBid(LotNo=m, Paddle=p.paddle, Maximum=y)",
      reply: "I've also entered £{y} on the {m.title} for {n.name}."}
  withdraw:
    pick: p = bidder; bs = all bid where paddle = p
    say: ["{p.name} is pulling out of the sale. Strike all their bids.", "Withdraw everything {p.name} has left with us."]
    do: Bidders(Name=p.name); BidBook(Paddle=p); StrikeBid(BidId=bs)
    reply: "All of {p.name}'s bids are struck: {bs.id}."
  strike_one:
    pick: b = bid
    say: ["{b.paddle.name} has seen the {b.lot.title} in person and withdraws that bid.",
      "Strike {b.paddle.name}'s bid on the {b.lot.title}."]
    do: Bidders(Name=b.paddle.name); Catalogue(Words=b.lot.title); BidBook(LotNo=b.lot, Paddle=b.paddle); StrikeBid(BidId=b)
    reply: "I struck {b.paddle.name}'s bid on the {b.lot.title}."
