builtin: true
about: An airline's frequent flyer balances and rewards.
system: You help agents on the frequent flyer desk. Members can't redeem more miles than they have, so check the balance first.
error: '{"success": false, "msg": "{message}"}'
records:
  member: {number: "FF#######", name: person, email: email, miles: 4000..42000 by 50, _count: 16}
  reward:
    sku, title, miles: [[LNG1, lounge pass, 9000], [BAG1, extra bag, 6500], [UPG1, cabin upgrade, 30000],
      [HTL1, hotel night, 24000],
      [CAR1, hire car day, 15000], [FST1, fast track pass, 3000]]
  voucher: {code: "@@@@-####", member: -> member, reward: -> reward, _count: 4}
tools:
  ff_member: {list: member, by: q~name/number, doc: Look up a member and their miles by name or number.}
  ff_rewards: {list: reward, results: text, doc: Rewards and their cost in miles.}
  ff_credit: {update: member, by: number, with: amount+miles, reply: OK, doc: Credit miles.}
  ff_redeem:
    {create: voucher, with: number=member sku=reward, set: member.miles = member.miles - reward.miles,
     refuse: {member.miles < reward.miles: Not enough miles}, show: code, doc: Spend miles on a reward and get a voucher.}
tasks:
  balance:
    pick: m = member
    say: ["How many miles does {m.name} have?", "mileage balance, {m.name}"]
    do: ff_member(q=m.name)
    tell: m.miles
    reply: "{m.name} has {m.miles} miles."
  cost:
    pick: r = reward
    say: ["How many miles is the {r.title}?", "A member asks what the {r.title} reward costs."]
    do: ff_rewards()
    tell: r.miles
    reply: The {r.title} costs {r.miles} miles.
  missing:
    pick: m = member; x = 350..4800 by 50
    say: ["A flight never posted for {m.number}. Credit {x} miles.", "Retro claim approved: {x} miles to {m.number}."]
    do: ff_credit(number=m, amount=x)
    reply: I credited {x} miles to {m.number}.
    then: {say: "What's their balance now?", do: ff_member(q=m.number), tell: m.miles,
      reply: "Their balance is now {m.miles} miles."}
  redeem:
    pick: m = member; r = reward if miles > 8000
    say: ["Redeem the {r.title} for {m.name} and give me the code.",
      "{m.name} would like to use their miles for the {r.title}. What's their voucher code?"]
    do: ff_member(q=m.name); ff_rewards()
    cases:
      - {if: m.miles < r.miles, refuse: true,
         reply: "I didn't redeem the {r.title}: it costs {r.miles} miles, and {m.name} has only {m.miles}."}
      - {do: "v = ff_redeem(number=m, sku=r)", tell: v.code,
         reply: "The {r.title} is redeemed for {m.name}. Their voucher code is {v.code}."}
  comp:
    pick: m = member; r = reward if miles < 10000
    say: ["We lost {m.name}'s booking. Credit 10000 miles as an apology; they want to spend some on the {r.title}, so redeem that
      and give me the code.",
      "Give {m.name} 10000 miles for the cancelled flight, then redeem the {r.title} they asked for. Send me the code."]
    do: ff_member(q=m.name); ff_rewards(); ff_credit(number=m, amount=10000); v = ff_redeem(number=m, sku=r)
    tell: v.code
    reply: I credited {m.name} with 10000 miles and redeemed the {r.title} for them. The voucher code is {v.code}.
  delayed:
    pick: a = member; b = member if number != a; x = 1000..5000 by 500
    say: ["{a.name} and {b.name} were on the diverted flight. {x} miles each.",
      "credit {x} goodwill miles to both {a.name} and {b.name}"]
    do: ff_member(q=a.name); ff_member(q=b.name); ff_credit(number=a, amount=x); ff_credit(number=b, amount=x)
    reply: "{a.name} and {b.name} have each been credited {x} miles."
  best:
    pick: m = member; r = reward where miles <= m.miles highest miles
    say: ["What's the dearest reward {m.name} can afford?",
      "{m.name} wonders what their miles stretch to. Which is the most expensive reward they could get?"]
    do: ff_member(q=m.name); ff_rewards()
    tell: r.title
    reply: With {m.miles} miles, the most expensive reward {m.name} can get is the {r.title}, at {r.miles} miles.
