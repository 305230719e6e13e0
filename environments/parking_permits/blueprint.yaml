builtin: true
about: A borough council's resident permits, visitor vouchers and penalty notices.
system: >-
  You support officers of the borough parking service. Visitor vouchers must not be sold to a household whose account is in
  arrears. Use plain English.
results: text
error: "There is a problem: {message}"
missing: "We have no {record} with the reference {value}"
records:
  household:
    {account: "PK/######", resident: person, address: address, vouchers: 0..20, arrears_gbp: [0, 0, 65, 0, 130], _count: 15}
  permit: {number: "RP#####", account: -> household, plate: "@@## @@@", zone: A | B | C | D, expires: date 10..300, _count: 12}
  penalty:
    {pcn: "BX########", plate: "@@## @@@", street: [Albion Road, Cross Lane, Mint Street, Priory Walk],
     fine_gbp: [35, 70, 110], state: [unpaid], _count: 9}
  appeal:
    {case: "AP-####", pcn: -> penalty, grounds: [Sign was hidden, Machine out of order, Loading at the time, Vehicle broken down,
     Permit was displayed], _count: 1}
tools:
  search_households: {list: household, by: text~resident/address, doc: Search accounts by resident or address.}
  get_household: {get: household, by: account, doc: View an account.}
  sell_vouchers:
    {update: household, by: account, with: quantity+vouchers, reply: Vouchers added to the account., doc: Sell visitor vouchers.}
  list_permits: {list: permit, by: account, doc: Permits held by a household.}
  check_plate: {list: permit, by: plate, show: plate zone expires, doc: The warden's check. It gives zone and expiry only.}
  issue_permit:
    {create: permit, with: account plate zone expires, reply: "Permit {number} issued.", doc: Issue a resident permit.}
  change_vehicle: {update: permit, by: permit=number, with: plate, doc: Put a different vehicle on a permit.}
  surrender_permit: {delete: permit, by: permit=number, doc: End a permit early.}
  get_penalty: {get: penalty, by: pcn, doc: View a penalty charge notice.}
  hold_penalty: {update: penalty, by: pcn, set: state = on_hold, doc: Pause enforcement of a notice.}
  lodge_appeal: {create: appeal, with: pcn grounds, doc: Record an appeal. This does not pause enforcement.}
tasks:
  plate:
    pick: p = permit
    say: ["When does the permit on {p.plate} run out?", "Warden on the radio: expiry date for {p.plate}?"]
    do: check_plate(plate=p.plate)
    tell: p.expires
    reply: The permit on {p.plate} runs out on {p.expires}.
  fine:
    pick: n = penalty
    say: ["How much is {n.pcn} for, and on which street was it issued?", "Street and amount for notice {n.pcn}, please."]
    do: get_penalty(pcn=n)
    tell: n.fine_gbp; n.street
    reply: Notice {n.pcn} is for £{n.fine_gbp} and was issued on {n.street}.
  vouchers:
    pick: h = household; q = 5..20 by 5
    say: ["{h.resident} would like {q} visitor vouchers.", "Sell {q} visitor vouchers to {h.resident}, please."]
    do: search_households(text=h.resident)
    cases:
      - {if: h.arrears_gbp > 0, refuse: true,
         reply: "I have not sold the vouchers. {h.resident}'s account is £{h.arrears_gbp} in arrears, and we cannot sell
           visitor vouchers to a household in arrears."}
      - do: sell_vouchers(account=h, quantity=q)
        reply: I sold {q} visitor vouchers to {h.resident} and added them to the account.
  issue:
    pick: h = household; n = new permit
    say: ["Issue {h.resident} a zone {n.zone} permit for {n.plate}, ending {n.expires}. What is its number?",
      "Application approved: {h.resident}, {n.plate}, zone {n.zone}, valid until {n.expires}. Send me the permit number."]
    do: search_households(text=h.resident); p = issue_permit(account=h, plate=n.plate, zone=n.zone, expires=n.expires)
    tell: p.number
    reply: "{h.resident} now has a zone {n.zone} permit for {n.plate}, ending {n.expires}. Its number is {p.number}."
  new_car:
    pick: p = permit; n = new permit
    say: ["{p.account.resident} has sold {p.plate} and bought {n.plate}. Update the permit.",
      "Swap {p.plate} for {n.plate} on {p.account.resident}'s permit."]
    do: search_households(text=p.account.resident); list_permits(account=p.account); change_vehicle(permit=p, plate=n.plate)
    reply: "{p.account.resident}'s permit now covers {n.plate} instead of the old vehicle."
  appeal:
    pick: n = penalty; a = new appeal
    say: ['Record an appeal against {n.pcn}, grounds "{a.grounds}".',
      'A letter contests {n.pcn}: "{a.grounds}". Please lodge it.']
    do: lodge_appeal(pcn=n, grounds=a.grounds)
    reply: The appeal against {n.pcn} is recorded, with the grounds "{a.grounds}".
    then: {say: "Pause enforcement while we look at it.", do: hold_penalty(pcn=n),
      reply: "Enforcement of {n.pcn} is now on hold."}
  second_car:
    pick: h = household if arrears_gbp = 0; p = permit where account = h; n = new permit; q = [10, 20]
    say: ["{h.resident} needs a second permit, for {n.plate}, with the zone and end date of their first. Sell them {q} vouchers
      too.",
      "For {h.resident}: {q} visitor vouchers, and a permit for {n.plate} matching the existing one's zone and expiry."]
    do: search_households(text=h.resident); list_permits(account=h);
      issue_permit(account=h, plate=n.plate, zone=p.zone, expires=p.expires);
      sell_vouchers(account=h, quantity=q)
    reply: I issued {h.resident} a second permit, for {n.plate}, in zone {p.zone} and ending {p.expires} like their first. I
      also sold them {q} visitor vouchers.
  renewal:
    pick: h = household; p = permit where account = h; d = date 330..365
    say: ["Renew {h.resident}'s permit: end the current one and issue a new one to {d}, same car and zone.",
      "{h.resident} has paid to renew until {d}. Replace their permit with a new one for the same vehicle and zone."]
    do: search_households(text=h.resident); list_permits(account=h); issue_permit(account=h, plate=p.plate, zone=p.zone,
      expires=d); surrender_permit(permit=p)
    reply: "{h.resident} has a new zone {p.zone} permit for {p.plate}, valid until {d}. I ended the old one, {p.number}."
