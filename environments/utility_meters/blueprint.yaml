builtin: true
about: Electricity accounts, meter readings and payments.
system: >-
  Customer care for an electricity supplier. A meter never runs backwards: compare any reading with the last billed one, and do
  not submit it if it is lower.
results: csv
error: "E400;{message}"
records:
  account: {number: "A-%%%%%%%%", holder: person, owed_eur: 90..420, monthly_debit_eur: 45..140 by 5, _count: 10}
  meter: {serial: "##@#######", account: -> account, location: house | garage, billed_kwh: 20000..21000, _count: 13}
  reading: {id: 1000000..1999999, meter: -> meter, kwh: 21001..21300, taken: date -5..-1, _count: 3}
  visit: {ref: "SV#####", meter: -> meter, day: date 3..20, window: morning | afternoon, _count: 2}
tools:
  account_find: {list: account, by: holder~, doc: Find accounts by holder.}
  account_pay:
    {update: account, by: account=number, with: eur-owed_eur, reply: Payment accepted., doc: Take a payment from the saved card.}
  account_set_debit: {update: account, by: account=number, with: eur=monthly_debit_eur, doc: Set the monthly direct debit.}
  meter_list: {list: meter, by: account, show: serial location, doc: Meters on an account. No readings.}
  meter_get: {get: meter, by: serial, doc: A meter and its last billed reading.}
  registry_lookup: {like: meter_get, by: msn=serial, doc: The same record from the national meter registry.}
  reading_submit: {create: reading, with: serial=meter kwh taken, reply: "queued,{id}", doc: Submit a customer reading.}
  reading_list:
    {list: reading, by: serial=meter, lag: true, doc: Unbilled readings. Validation delays them; query twice for a new one.}
  visit_book: {create: visit, with: serial=meter day window, doc: Send an engineer to a meter.}
  token_renew: {renew: true, doc: Renew the API token.}
tasks:
  owed:
    pick: a = account
    say: ["What does {a.holder} owe?", "outstanding balance for {a.holder}"]
    do: account_find(holder=a.holder)
    tell: a.owed_eur
    reply: "{a.holder} owes €{a.owed_eur}."
  pay:
    pick: a = account; x = 20..85 by 5
    say: ["Take €{x} on account {a.number}.", "Caller wants to pay €{x} off {a.number} with the saved card."]
    do: account_pay(account=a, eur=x)
    reply: I took a payment of €{x} on account {a.number} from the saved card.
  read:
    pick: m = meter; k = 20200..20900; d = date -3..-1
    say: ["Meter {m.serial} read {k} on {d}. Please submit it.", "Customer reading for {m.serial}: {k}, taken {d}."]
    do: meter_get(serial=m)
    cases:
      - {if: k < m.billed_kwh, refuse: true,
        reply: "I did not submit {k} for meter {m.serial}, because it is lower than the last billed reading of
          {m.billed_kwh} kWh."}
      - do: reading_submit(serial=m, kwh=k, taken=d)
        reply: The reading of {k} kWh for meter {m.serial}, taken on {d}, is submitted and queued.
  engineer:
    pick: m = meter; n = new visit
    say: ["The display is blank on {m.account.holder}'s {m.location} meter. Book an engineer for {n.day}, in the {n.window}, and
      give me the ref.",
      "{m.account.holder} needs an engineer for the {m.location} meter on {n.day}, {n.window} slot. What reference do I give
      them?"]
    do: account_find(holder=m.account.holder); meter_list(account=m.account); v = visit_book(serial=m, day=n.day, window=n.window)
    tell: v.ref
    reply: An engineer is booked for {m.account.holder}'s {m.location} meter on {n.day}, in the {n.window}. The reference
      is {v.ref}.
  plan:
    pick: a = account; x = 40..80 by 10; y = 150..190 by 10
    say: ["{a.holder} agreed to pay €{x} now and raise the direct debit to €{y}.",
      "Plan for {a.holder}: €{x} today, then a monthly debit of €{y}."]
    do: account_find(holder=a.holder); account_pay(account=a, eur=x); account_set_debit(account=a, eur=y)
    reply: "{a.holder}'s payment of €{x} was accepted, and the monthly direct debit is now €{y}."
  by_name:
    pick: m = meter; k = 21310..21600; d = date -2..-1; x = 30..80 by 10
    say: ["{m.account.holder} phoned in {k} for the {m.location} meter, read on {d}.",
      "Submit {k}, dated {d}, for the {m.location} meter of {m.account.holder}."]
    do: account_find(holder=m.account.holder); meter_list(account=m.account); meter_get(serial=m);
      reading_submit(serial=m, kwh=k, taken=d)
    reply: I submitted {k} kWh for {m.account.holder}'s {m.location} meter, read on {d}, and it is queued.
    then: {say: "They'll pay €{x} while they're on the line.", do: "account_pay(account=m.account, eur=x)",
      reply: "I took €{x} from {m.account.holder}'s saved card."}
  billed:
    pick: m = meter
    say: ["Last billed reading on {m.serial}?", "What figure did we bill meter {m.serial} up to?"]
    do: meter_get(serial=m)
    tell: m.billed_kwh
    reply: Meter {m.serial} was last billed at {m.billed_kwh} kWh.
  settle:
    pick: m = meter; k = 21310..21600; d = date -2..-1; y = 150..190 by 10
    say: ["{m.account.holder} is using more than we thought. Submit {k} for the {m.location} meter, read on {d}, and raise the
      direct debit to €{y}.",
      "{m.account.holder} read {k} on the {m.location} meter on {d}, and wants the direct debit put up to €{y} to keep pace."]
    do: account_find(holder=m.account.holder); meter_list(account=m.account); meter_get(serial=m); reading_submit(serial=m, kwh=k,
      taken=d); account_set_debit(account=m.account, eur=y)
    reply: The reading of {k} kWh on {d} is queued for {m.account.holder}'s {m.location} meter, and I raised the monthly
      direct debit to €{y}.
