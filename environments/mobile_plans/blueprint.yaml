builtin: true
about: Customer care for a prepaid mobile network.
system: Care agent tools. Callers have passed security. Sell no add-on to a barred line; check the line before you do.
wrap: body
error: '{"resultCode": "9001", "resultDesc": "{message}"}'
missing: "Subscriber data: {record} {value} unknown"
records:
  plan:
    code, name, dataGb, monthlyGbp: [[P02, Pocket, 2, 6], [P10, Everyday, 10, 11], [P30, Streamer, 30, 17],
      [P80, Roamer, 80, 24], [P200, Maxi, 200, 33]]
  addon: {code: "AO-@@#", name: [Data Boost, Europe Week, World Minutes, Hotspot Pass, Night Owl], priceGbp: 3..12}
  line:
    msisdn: "07700 900###"
    owner: person
    plan: -> plan
    creditGbp: 0..35
    avgUseGb: 1..70
    service: [active, active, barred]
    puk: "8#######"
    _count: 15
  purchase: {id: "ord_%%%%%%", line: -> line, addon: -> addon, _count: 4}
  sim: {orderRef: "SIM######", line: -> line, format: physical | digital, _count: 2}
tools:
  findSubscriber: {list: line, by: name~owner, show: msisdn owner, doc: Numbers registered to a name.}
  getLine: {get: line, by: msisdn, show: msisdn owner plan creditGbp service, doc: "Plan, credit and service state."}
  getUsage: {get: line, by: msisdn, show: msisdn avgUseGb, doc: Average monthly data use.}
  getPuk: {get: line, by: msisdn, show: puk, doc: The SIM's unblocking key.}
  listPlans: {list: plan, doc: Plans on sale.}
  changePlan: {update: line, by: msisdn, with: planCode=plan, show: msisdn plan, doc: Move a line to another plan.}
  topUp: {update: line, by: msisdn, with: pounds+creditGbp, show: msisdn creditGbp, doc: Add credit.}
  applyCredit: {like: topUp, by: number=msisdn, with: value+creditGbp, doc: Add credit through the billing system.}
  listAddOns: {list: addon, doc: Add-ons on sale.}
  buyAddOn: {create: purchase, with: msisdn=line addOnCode=addon transactionId?=@key, doc: Buy an add-on with the saved card.}
  barLine: {update: line, by: msisdn, set: service = barred, show: msisdn service, doc: Block calls and data.}
  unbarLine: {update: line, by: msisdn, set: service = active, show: msisdn service, doc: Lift a bar.}
  orderSim: {create: sim, with: msisdn=line format, doc: Order a replacement SIM.}
  networkStatus: {reply: {incidents: []}, doc: Current outages.}
tasks:
  puk:
    pick: l = line
    say: ["PUK for {l.msisdn} please", "{l.msisdn} got their PIN wrong three times. What's the unblock code?"]
    do: getPuk(msisdn=l)
    tell: l.puk
    reply: The PUK for {l.msisdn} is {l.puk}.
  topup:
    pick: l = line if service = active; x = 5..30 by 5
    say: ["Top up {l.msisdn} with £{x}. New balance?", "£{x} onto {l.msisdn}, and tell me what credit that makes"]
    do: topUp(msisdn=l, pounds=x)
    tell: l.creditGbp
    reply: I topped up {l.msisdn} with £{x}, which brings its credit to £{l.creditGbp}.
  addon:
    pick: l = line; a = addon
    say: ["Add {a.name} to {l.msisdn}.", "The caller on {l.msisdn} wants to buy {a.name}."]
    do: getLine(msisdn=l)
    cases:
      - {if: l.service = barred, refuse: true,
         reply: "I didn't add {a.name}, because {l.msisdn} is barred and add-ons can't be sold to a barred line."}
      - do: listAddOns(); buyAddOn(msisdn=l, addOnCode=a)
        reply: "{a.name} has been bought for {l.msisdn}, at £{a.priceGbp}."
  stolen:
    pick: l = line if service = active; f = physical | digital
    say: ["{l.owner}'s phone was stolen. Bar the line, order a new {f} SIM and give me the order ref.",
      "{l.owner} has lost their handset. bar it and order a {f} SIM. what reference do I give them?"]
    do: findSubscriber(name=l.owner); barLine(msisdn=l); s = orderSim(msisdn=l, format=f)
    tell: s.orderRef
    reply: "{l.owner}'s line is barred and a new {f} SIM is on order. The order reference is {s.orderRef}."
  rightsize:
    pick: l = line; p = plan where dataGb >= l.avgUseGb lowest monthlyGbp if code != l.plan
    say: ["Put {l.owner} on the cheapest plan that covers their average data use. Which is it?",
      "{l.owner} wants the lowest-cost plan with enough data for a typical month. Switch them and tell me its name."]
    do: findSubscriber(name=l.owner); getUsage(msisdn=l); listPlans(); changePlan(msisdn=l, planCode=p)
    tell: p.name
    reply: I moved {l.owner} to {p.name}, at £{p.monthlyGbp} a month for {p.dataGb} GB. It's the cheapest plan that covers
      their average use of {l.avgUseGb} GB.
  found:
    pick: l = line if service = barred; x = [10, 15, 20]
    say: ["{l.owner} found their phone. Lift the bar.", "Please unbar {l.owner}'s number."]
    do: findSubscriber(name=l.owner); unbarLine(msisdn=l)
    reply: The bar on {l.owner}'s number, {l.msisdn}, is lifted.
    then: {say: "Top it up by £{x} as well.", do: "topUp(msisdn=l, pounds=x)",
      reply: "I added £{x} of credit to {l.owner}'s line."}
  couple:
    pick: a = line if service = active; b = line if service = active and msisdn != a; x = [5, 10]
    say: ["{a.owner} and {b.owner} were both hit by the outage. £{x} credit each.",
      "Top up {a.owner} and {b.owner}, £{x} apiece."]
    do: findSubscriber(name=a.owner); findSubscriber(name=b.owner); topUp(msisdn=a, pounds=x); topUp(msisdn=b, pounds=x)
    reply: "{a.owner} and {b.owner} have each been topped up by £{x}."
