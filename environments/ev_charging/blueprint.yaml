builtin: true
about: Operator console for a network of electric vehicle chargers.
system: Network operations. Never reboot a charger that is in the middle of a charge; read its status first.
error: '{"status": "Rejected", "statusInfo": "{message}"}'
records:
  site:
    {siteId: "S-##", name: [Abbey Retail Park, Junction 14, Leisure Centre, Quayside, Science Campus, Westgate],
     tariffCents: 39..79}
  charger:
    evseId: "EVS*E#####"
    site: -> site
    limitKw: [22, 50, 120, 150]
    status, errorCode: [[Available, null], [Charging, null], [Faulted, E214], [Charging, null], [Faulted, E507],
      [Available, null], [Faulted, E133]]
    _count: 21
  command: {commandId: uuid, charger: -> charger, type: soft | hard, _count: 2}
  account: {rfid: "%%%%%%%%", name: person, creditEur: 0..40, _count: 10}
  session: {sessionId: 700000..799999, rfid: -> account, charger: -> charger, costEur: 5..38, day: date -9..-1, _count: 12}
tools:
  GetSites: {list: site, doc: Sites and their price per kWh.}
  SetTariff: {update: site, by: siteId, with: tariffCents, doc: Set a site's price in cents per kWh.}
  GetChargers: {list: charger, by: siteId=site, doc: Chargers at a site.}
  GetStatus: {get: charger, by: evseId, doc: Last status reported by a charger.}
  TriggerStatusNotification: {like: GetStatus, by: chargePoint=evseId, doc: Poll the unit itself for its status.}
  Reset: {create: command, with: evseId=charger type, show: commandId, doc: Queue a reboot.}
  SetPowerLimit: {update: charger, by: evseId, with: limitKw, doc: Cap a charger's output.}
  FindAccount: {list: account, by: name~, doc: Find a driver.}
  GetSessions: {list: session, by: rfid, show: sessionId charger costEur day, doc: A driver's recent sessions.}
  CreditAccount: {update: account, by: rfid, with: euros+creditEur, doc: Add credit.}
  Reauthorize: {renew: true, doc: Get a new operator token.}
tasks:
  code:
    pick: c = charger if status = Faulted
    say: ["What error is {c.evseId} throwing?", "engineer wants the fault code for {c.evseId}"]
    do: GetStatus(evseId=c)
    tell: c.errorCode
    reply: "{c.evseId} is reporting error code {c.errorCode}."
  derate:
    pick: c = charger if limitKw > 22; k = [7, 11, 20]
    say: ["Cable's running hot on {c.evseId}. Cap it at {k} kW.", "limit {c.evseId} to {k}kW"]
    do: SetPowerLimit(evseId=c, limitKw=k)
    reply: I capped {c.evseId} at {k} kW.
  reboot:
    pick: c = charger if status != Available; t = soft | hard
    say: ["Do a {t} reset on {c.evseId}.", "Screen's frozen on {c.evseId}. Give it a {t} reboot please."]
    do: GetStatus(evseId=c)
    cases:
      - {if: c.status = Charging, refuse: true,
         reply: "I didn't reset {c.evseId}. Its status is Charging, and a charger must never be rebooted in the middle of a
           charge."}
      - do: Reset(evseId=c, type=t)
        reply: A {t} reset is queued for {c.evseId}.
  tariff:
    pick: s = site; t = 42..85
    say: ["{s.name} goes to {t} cents per kWh.", "Set the {s.name} tariff to {t}c."]
    do: GetSites(); SetTariff(siteId=s, tariffCents=t)
    reply: The tariff at {s.name} is now {t} cents per kWh.
  sweep:
    pick: s = site; cs = all charger where site = s and status = Faulted; t = soft | hard
    say: ["Power's back at {s.name}. Do a {t} reset on everything there that's faulted.",
      "{t} reboot for each faulted unit at {s.name}"]
    do: GetSites(); GetChargers(siteId=s); Reset(evseId=cs, type=t)
    reply: "I queued a {t} reset for each faulted charger at {s.name}: {cs.evseId}."
  refund:
    pick: x = session
    say: ["{x.rfid.name}'s charge on {x.day} cut out. Credit them what it cost.",
      "Give {x.rfid.name} the cost of their {x.day} session back as credit."]
    do: FindAccount(name=x.rfid.name); GetSessions(rfid=x.rfid); CreditAccount(rfid=x.rfid, euros=x.costEur)
    reply: "{x.rfid.name} has been credited €{x.costEur}, the cost of their session on {x.day}."
    then: {say: "Which site was that at?", do: GetStatus(evseId=x.charger); GetSites(), tell: x.charger.site.name,
      reply: "That session was at {x.charger.site.name}."}
  goodwill:
    pick: a = account; b = account if rfid != a; e = [5, 10, 15]
    say: ["{a.name} and {b.name} both queued for an hour. €{e} credit each.", "credit €{e} to {a.name} and to {b.name}"]
    do: FindAccount(name=a.name); FindAccount(name=b.name); CreditAccount(rfid=a, euros=e); CreditAccount(rfid=b, euros=e)
    reply: I credited €{e} each to {a.name} and {b.name}.
