builtin: true
about: Read-only stock, history and valuation lookups for a used car buyer.
system: Help the user shop for a second-hand car. Quote figures as the data gives them.
missing: "no {record} found for '{value}'"
records:
  dealer: {id: "D##", name: [Ridgeway Motors, Canalside Autos, Hilltop Cars, Foundry Garage, Meadow Lane Sales], phone: phone}
  car:
    stock_no: 10000..99999
    vin: "W@@#@@##@#@######"
    model: [Corsair hatchback, Tamar estate, Lynx coupe, Brecon SUV, Pico city car]
    year: 2023..2027
    mileage_km: 22000..98000 by 100
    price_eur: 11000..19000 by 50
    dealer: -> dealer
    owners: 1..4
    last_service: date -400..-20
    trade_value_eur: 8000..10500 by 50
    _count: 20
tools:
  search_stock:
    {list: car, by: model?~model max_price?<=price_eur offset?=@offset, page_size: 5, results: table,
     show: stock_no model year mileage_km price_eur, doc: Search cars for sale.}
  get_advert: {get: car, by: stock_no, show: stock_no vin model price_eur mileage_km dealer, doc: The full advert.}
  history_check: {get: car, by: vin, show: vin owners last_service, doc: Registry history for a VIN.}
  trade_valuation: {get: car, by: vin, show: vin trade_value_eur, doc: What the trade would pay for a VIN.}
  get_dealer: {get: dealer, by: dealer_id=id, doc: A dealer's name and phone.}
tasks:
  price:
    pick: c = car
    say: ["What are they asking for stock number {c.stock_no}?", "price on ad {c.stock_no}?"]
    do: get_advert(stock_no=c)
    tell: c.price_eur
    reply: They're asking €{c.price_eur} for stock number {c.stock_no}, the {c.model}.
    then: {say: "Who's selling it?", do: get_dealer(dealer_id=c.dealer), tell: c.dealer.name,
      reply: "The seller is {c.dealer.name}."}
  service:
    pick: c = car
    say: ["When was VIN {c.vin} last serviced?", "I'm stood next to {c.vin} and the book's missing. Date of last service?"]
    do: history_check(vin=c.vin)
    tell: c.last_service
    reply: That car was last serviced on {c.last_service}.
  cheapest:
    pick: x = car; c = car where model = x.model lowest price_eur
    say: ["Cheapest {x.model} you can find: stock number and price.", "what's the lowest priced {x.model}? stock no and price"]
    do: search_stock(model=x.model)
    tell: c.stock_no; c.price_eur
    reply: The cheapest {x.model} is stock number {c.stock_no}, at €{c.price_eur}.
  haggle:
    pick: c = car
    say: ["I want to haggle on stock {c.stock_no}. What's its trade value?",
      "What would a dealer pay for the car in advert {c.stock_no}?"]
    do: get_advert(stock_no=c); trade_valuation(vin=c.vin)
    tell: c.trade_value_eur
    reply: Stock {c.stock_no} has a trade value of €{c.trade_value_eur}, against an asking price of €{c.price_eur}.
  ring:
    pick: x = car; c = car where model = x.model lowest mileage_km
    say: ["What number do I ring about the lowest-mileage {x.model}?",
      "Find the {x.model} with fewest km and get me the seller's phone."]
    do: search_stock(model=x.model); get_advert(stock_no=c); get_dealer(dealer_id=c.dealer)
    tell: c.dealer.phone
    reply: Ring {c.dealer.name} on {c.dealer.phone}. They have the lowest-mileage {x.model}, stock number {c.stock_no},
      with {c.mileage_km} km.
  versus:
    pick: a = car; b = car if stock_no != a
    say: ["I'm torn between stock {a.stock_no} and {b.stock_no}. When was each last serviced?",
      "last service dates for ads {a.stock_no} and {b.stock_no}"]
    do: get_advert(stock_no=a); get_advert(stock_no=b); history_check(vin=a.vin); history_check(vin=b.vin)
    tell: a.last_service; b.last_service
    reply: Stock {a.stock_no} was last serviced on {a.last_service}, and stock {b.stock_no} on {b.last_service}.
  homework:
    pick: c = car
    say: ["I'm viewing the car in ad {c.stock_no} tomorrow. Get me its trade value, last service date and the dealer's phone.",
      "For advert {c.stock_no}: dealer's number, date last serviced, trade value."]
    do: get_advert(stock_no=c); history_check(vin=c.vin); trade_valuation(vin=c.vin); get_dealer(dealer_id=c.dealer)
    tell: c.trade_value_eur; c.last_service; c.dealer.phone
    reply: The car in advert {c.stock_no} has a trade value of €{c.trade_value_eur} and was last serviced on
      {c.last_service}. You can reach the dealer, {c.dealer.name}, on {c.dealer.phone}.
