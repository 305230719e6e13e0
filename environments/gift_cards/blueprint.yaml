builtin: true
about: Gift card balances at a garden centre's till.
system: You're on the till. A gift card has to cover the whole sale; we don't take part payments from one.
results: text
error: "DECLINED - {message}"
missing: "card {value} not on file"
records:
  card: {number: "6035-####-####", holder: person, balance_gbp: 5..150 by 5, expires: date 60..700, _count: 18}
tools:
  card_lookup: {list: card, by: holder~, show: number holder, doc: Card numbers registered to a name.}
  card_balance: {get: card, by: number, doc: Balance and expiry.}
  card_load: {update: card, by: number, with: amount+balance_gbp, reply: "APPROVED, balance {balance_gbp}", doc: Add pounds.}
  card_redeem:
    {update: card, by: number, with: amount-balance_gbp, refuse: {new.balance_gbp < 0: insufficient funds}, reply: APPROVED,
     doc: Spend pounds from a card.}
  card_issue: {create: card, with: holder amount=balance_gbp expires, reply: "ISSUED {number}", doc: Sell a new card.}
tasks:
  balance:
    pick: c = card
    say: ["what's left on {c.number}", "A customer wants the balance of card {c.number}."]
    do: card_balance(number=c)
    tell: c.balance_gbp
    reply: "There's £{c.balance_gbp} left on card {c.number}."
  load:
    pick: c = card; a = 10..60 by 5
    say: ["Put £{a} on {c.number}, they've paid cash.", "top up {c.number} by £{a}"]
    do: card_load(number=c, amount=a)
    reply: "Card {c.number} is topped up by £{a}."
  issue:
    pick: n = new card
    say: ["New £{n.balance_gbp} card for {n.holder}, expiring {n.expires}. What number do I write on the sleeve?",
      "Issue {n.holder} a card worth £{n.balance_gbp} that expires on {n.expires}, and read me the number."]
    do: c = card_issue(holder=n.holder, amount=n.balance_gbp, expires=n.expires)
    tell: c.number
    reply: "The number is {c.number}. The card is issued to {n.holder} for £{n.balance_gbp} and expires on {n.expires}."
  pay:
    pick: c = card; a = 20..110
    say: ["Does {c.number} cover £{a}? If so, take it.",
      "The basket is £{a}. Check there's enough on card {c.number} and charge it."]
    do: card_balance(number=c)
    cases:
      - if: c.balance_gbp < a
        refuse: true
        reply: "I haven't charged card {c.number}. It only has £{c.balance_gbp} on it, which doesn't cover the £{a}, and we
          don't take part payments."
      - do: card_redeem(number=c, amount=a)
        reply: "There was enough on card {c.number}, so I've taken the £{a}."
  forgot:
    pick: c = card if balance_gbp > 30; a = 6..28
    say: ["{c.holder} left their card at home. I've seen ID, so charge £{a} to it.", "take £{a} off {c.holder}'s card"]
    do: card_lookup(holder=c.holder); card_redeem(number=c, amount=a)
    reply: "I charged £{a} to {c.holder}'s card, {c.number}."
    then: {say: "When does it expire?", do: card_balance(number=c), tell: c.expires, reply: "It expires on {c.expires}."}
  merge:
    pick: a = card; b = card if number != a
    say: ["Move everything on card {a.number} over to {b.holder}'s card.", "Empty {a.number} onto the card in {b.holder}'s name."]
    do: card_balance(number=a); card_lookup(holder=b.holder); card_load(number=b, amount=a.balance_gbp);
      card_redeem(number=a, amount=a.balance_gbp)
    reply: "The whole balance of card {a.number} has been moved to {b.holder}'s card, {b.number}."
  prizes:
    pick: a = card; b = card if number != a; x = [30, 40, 50]; y = [10, 15, 20]
    say: ["Raffle results: {a.holder} won £{x} and {b.holder} won £{y}. Load their cards.",
      "Please add £{x} to {a.holder}'s card and £{y} to {b.holder}'s."]
    do: card_lookup(holder=a.holder); card_lookup(holder=b.holder); card_load(number=a, amount=x); card_load(number=b, amount=y)
    reply: "Loaded £{x} onto {a.holder}'s card and £{y} onto {b.holder}'s."
