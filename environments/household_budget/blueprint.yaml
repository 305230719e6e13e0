builtin: true
about: Envelope budgeting for one household.
system: You keep our family's budget. Be brief, we're usually on a phone.
results: table
records:
  envelope:
    id: 100..199
    name: [Groceries, Fuel, Eating out, Pets, Clothes, Garden, Gifts]
    monthly_usd: 150..500 by 10
  spend:
    id: "tx%%%%%%"
    payee, category: [[Corner Market, Groceries], [Mill Road Bakery, Groceries], [Pinecrest Gas, Fuel], [Route 9 Pumps, Fuel],
      [Noodle Barn, Eating out], [Taco Porch, Eating out], [Paws Depot, Pets], [Fin and Feather, Pets], [Sock Drawer, Clothes],
      [Denim Yard, Clothes], [Seed Shed, Garden], [Paper Lantern, Gifts], [Valley Butcher, Groceries], [Slice House, Eating out],
      [Boot Loft, Clothes], [Mulch Brothers, Garden], [Toy Attic, Gifts], [Quarry Fuel Stop, Fuel], [Orchard Stand, Groceries]]
    envelope: -> envelope
    amount_usd: 8.00..85.00
    day: date -6..0
    _if: envelope.name = category
    _count: 13
  goal: {name: [new sofa, summer camp, roof repair, road trip, piano], saved_usd: 100..900 by 25, target_usd: 1200..4000 by 100}
tools:
  envelopes: {list: envelope, doc: All envelopes and their monthly allowance.}
  envelope_increase: {update: envelope, by: id, with: by_usd+monthly_usd, doc: Raise an allowance.}
  envelope_decrease: {update: envelope, by: id, with: by_usd-monthly_usd, doc: Lower an allowance.}
  spending:
    {list: spend, by: payee?~payee envelope_id?=envelope, show: id payee envelope amount_usd day, doc: This month's spending.}
  spending_total: {count: spend, by: envelope_id=envelope, sum: amount_usd, doc: Total spent from an envelope this month.}
  spend_record:
    {create: spend, with: envelope_id=envelope payee amount_usd day, set: category = envelope.name, reply: "Saved as {id}.",
     doc: Record a purchase.}
  spend_fix: {update: spend, by: id, with: amount_usd, reply: Corrected., doc: Correct the amount of a purchase.}
  goal_status: {get: goal, by: goal=name, doc: Progress of a savings goal.}
  goal_deposit: {update: goal, by: goal=name, with: usd+saved_usd, reply: Deposit noted., doc: Put money toward a goal.}
tasks:
  allowance:
    pick: e = envelope
    say: ["what do we allow a month for {e.name}?", "Remind me of the monthly {e.name} budget."]
    do: envelopes()
    tell: e.monthly_usd
    reply: "The {e.name} budget is ${e.monthly_usd} a month."
  save:
    pick: g = goal; a = 20..200 by 10
    say: ['Put ${a} toward the "{g.name}" goal.', 'sold some old stuff, add ${a} to our "{g.name}" savings']
    do: goal_deposit(goal=g, usd=a)
    reply: 'Added ${a} to the "{g.name}" goal.'
    then: {say: "What target did we set for that?", do: goal_status(goal=g), tell: g.target_usd,
      reply: 'The target for "{g.name}" is ${g.target_usd}.'}
  log:
    pick: n = new spend; d = date -4..-1
    say: ["Spent ${n.amount_usd} at {n.payee} on {d}. It comes out of {n.envelope.name}.",
      "found a receipt: {n.payee}, {d}, ${n.amount_usd}. log under {n.envelope.name}"]
    do: envelopes(); spend_record(envelope_id=n.envelope, payee=n.payee, amount_usd=n.amount_usd, day=d)
    reply: "Logged ${n.amount_usd} at {n.payee} on {d}, under {n.envelope.name}."
  typo:
    pick: s = spend; a = 10.00..70.00
    say: ["I mistyped the {s.payee} purchase. It was ${a}.", "{s.payee} should be ${a}, can you fix it"]
    do: spending(payee=s.payee); spend_fix(id=s, amount_usd=a)
    reply: "Fixed, the {s.payee} purchase is now ${a}."
  total:
    pick: s = spend
    say: ["How much has gone on {s.envelope.name} so far this month?", "{s.envelope.name} total for January?"]
    do: envelopes(); t = spending_total(envelope_id=s.envelope)
    tell: t.sum
    reply: "You've spent ${t.sum} on {s.envelope.name} so far this month."
  shift:
    pick: a = envelope; b = envelope if id != a; x = 20..90 by 5
    say: ["Move ${x} of the monthly allowance from {a.name} to {b.name}.",
      "budget ${x} less for {a.name} and ${x} more for {b.name}"]
    do: envelopes(); envelope_decrease(id=a, by_usd=x); envelope_increase(id=b, by_usd=x)
    reply: "Moved ${x} of the monthly allowance from {a.name} to {b.name}."
  tighten:
    pick: a = envelope; b = envelope if id != a; g = goal; x = 15..50 by 5; y = 100..250 by 25
    say: ['Belt-tightening: cut {a.name} and {b.name} by ${x} each, and put ${y} into the "{g.name}" goal.',
      'We agreed to deposit ${y} for "{g.name}" and knock ${x} off both the {a.name} and {b.name} allowances. Do it please.']
    do: envelopes(); envelope_decrease(id=a, by_usd=x); envelope_decrease(id=b, by_usd=x); goal_deposit(goal=g, usd=y)
    reply: 'I cut the {a.name} and {b.name} allowances by ${x} each and put ${y} into the "{g.name}" goal.'
  two_typos:
    pick: a = spend; b = spend if id != a; x = 10.00..70.00; y = 10.00..70.00
    say: ["Checked the bank statement: {a.payee} was really ${x} and {b.payee} was ${y}. Fix both please.",
      "got two wrong, {a.payee} should be ${x} and {b.payee} ${y}"]
    do: spending(payee=a.payee); spending(payee=b.payee); spend_fix(id=a, amount_usd=x); spend_fix(id=b, amount_usd=y)
    reply: "Both fixed: {a.payee} is now ${x} and {b.payee} is ${y}."
