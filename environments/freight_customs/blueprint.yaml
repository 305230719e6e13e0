builtin: true
about: Import declarations at a customs broker.
system: |
  Customs brokerage desk.
  An entry is lodged only when its commercial invoice is marked received. Read the entry before lodging.
  Commodity codes come from the tariff, never from memory.
results: xml
error: '<FunctionalError code="CDS120">{message}</FunctionalError>'
records:
  tariff:
    hs_code, goods, duty_pct: [["8712.00", bicycles, 14.5], ["6109.10", cotton T-shirts, 12.2],
      ["6911.10", porcelain tableware, 11.5],
      ["9503.00", wooden toys, 4.7], ["4202.21", leather handbags, 3.7], ["8516.71", coffee machines, 2.7],
        ["6601.91", folding umbrellas, 4.5],
      ["7013.37", drinking glasses, 10.8]]
  entry:
    mrn: "30NL%%%%%%%%%%"
    container: "@@@U#######"
    importer: company
    invoice, state: [[received, draft], [outstanding, draft], [received, draft], [outstanding, draft], [received, lodged]]
    _count: 15
  item: {id: "IT#####", entry: -> entry, hs_code: -> tariff, value_eur: 2000..40000 by 100, net_kg: 200..2500 by 10, _count: 20}
  fee: {id: "F####", entry: -> entry, kind: storage | inspection | demurrage, amount_eur: 60..480 by 10, _count: 3}
tools:
  tariff_search: {list: tariff, by: text?~goods code?=hs_code, doc: Search the tariff by description or code.}
  entry_by_container: {get: entry, by: container, doc: The entry for a container.}
  entry_read: {get: entry, by: mrn, doc: An entry by movement reference number.}
  entry_invoice_received: {update: entry, by: mrn, set: invoice = received, doc: Mark the commercial invoice as received.}
  entry_lodge:
    {update: entry, by: mrn, set: state = lodged, refuse: {state = lodged: Duplicate lodgement}, doc: Send an entry to customs.}
  item_list: {list: item, by: mrn=entry, show: id hs_code goods=hs_code.goods value_eur net_kg, doc: Goods items on an entry.}
  item_add:
    {create: item, with: mrn=entry commodity.code=hs_code commodity.value_eur=value_eur commodity.net_kg=net_kg,
     doc: Add a goods item.}
  item_amend: {update: item, by: item_id=id, with: value_eur? net_kg?, doc: Amend an item.}
  fee_charge: {create: fee, with: mrn=entry kind amount_eur, show: id, doc: Recharge a port cost to the importer.}
  certificate_refresh: {renew: true, doc: Refresh the gateway certificate.}
tasks:
  classify:
    pick: t = tariff
    say: ["Commodity code and duty rate for {t.goods}?",
      "A prospect imports {t.goods}. What's the HS code, and the duty percentage?"]
    do: tariff_search(text=t.goods)
    tell: t.hs_code; t.duty_pct
    reply: "The commodity code for {t.goods} is {t.hs_code}, and the duty rate is {t.duty_pct}%."
  fee:
    pick: e = entry; n = new fee
    say: ["Recharge €{n.amount_eur} {n.kind} on {e.mrn}.",
      "The terminal billed us €{n.amount_eur} for {n.kind} on entry {e.mrn}. Pass it on."]
    do: fee_charge(mrn=e, kind=n.kind, amount_eur=n.amount_eur)
    reply: "I recharged €{n.amount_eur} for {n.kind} to the importer on entry {e.mrn}."
  lodge:
    pick: e = entry if state = draft
    say: ["Lodge the entry for {e.container}.", "{e.container} arrives tonight, so please lodge its entry."]
    do: entry_by_container(container=e.container)
    cases:
      - if: e.invoice = outstanding
        refuse: true
        reply: "I haven't lodged the entry for {e.container}: its commercial invoice is still outstanding, and must be
          marked received first."
      - do: entry_lodge(mrn=e)
        reply: "Entry {e.mrn} for {e.container} is lodged."
  add:
    pick: e = entry if state = draft; t = tariff; n = new item
    say: ["Add a new item to {e.container}: {t.goods}, €{n.value_eur}, {n.net_kg} kg net.",
      "The packing list for {e.container} has a further line, {n.net_kg} kg net of {t.goods} worth €{n.value_eur}. Declare it."]
    do: entry_by_container(container=e.container); tariff_search(text=t.goods);
      item_add(mrn=e, commodity.code=t, commodity.value_eur=n.value_eur, commodity.net_kg=n.net_kg)
    reply: "Added {t.goods} to the entry for {e.container} under code {t.hs_code}: €{n.value_eur}, {n.net_kg} kg net."
  reweigh:
    pick: i = item if entry.state = draft; k = 300..2400 by 5
    say: ["The {i.hs_code.goods} in {i.entry.container} weigh {k} kg net. Correct the item.",
      "{i.entry.container}: net mass of the {i.hs_code.goods} should be {k} kg"]
    do: entry_by_container(container=i.entry.container); item_list(mrn=i.entry); item_amend(item_id=i, net_kg=k)
    reply: "The net mass of the {i.hs_code.goods} in {i.entry.container} is corrected to {k} kg."
  rate:
    pick: e = entry; i = item where entry = e highest value_eur
    say: ["What duty rate applies to the most valuable item in {e.container}?",
      "Duty percentage on the top-value line of container {e.container}?"]
    do: entry_by_container(container=e.container); item_list(mrn=e); tariff_search(code=i.hs_code)
    tell: i.hs_code.duty_pct
    reply: "Duty is {i.hs_code.duty_pct}% on the {i.hs_code.goods}, the most valuable item in {e.container}."
  late:
    pick: e = entry if invoice = outstanding; x = 90..360 by 30; y = 75..150 by 25
    say: ["The invoice for {e.container} has finally come. Mark it, lodge the entry and recharge €{x} storage.",
      "{e.container}: invoice now in hand. Record that, lodge, and bill the importer €{x} for storage."]
    do: entry_by_container(container=e.container); entry_invoice_received(mrn=e); entry_lodge(mrn=e);
      fee_charge(mrn=e, kind=storage, amount_eur=x)
    reply: "I marked the invoice for {e.container} as received, lodged the entry and recharged €{x} for storage."
    then: {say: "There's €{y} demurrage to pass on too.", do: "fee_charge(mrn=e, kind=demurrage, amount_eur=y)",
      reply: "The €{y} demurrage is recharged on {e.container} as well."}
  last_line:
    pick: e = entry if state = draft and invoice = received; t = tariff; n = new item
    say: ["{e.container} is missing one line: {t.goods}, €{n.value_eur}, {n.net_kg} kg net. Add it, then lodge the entry.",
      "Add {n.net_kg} kg net of {t.goods} worth €{n.value_eur} to {e.container}. That completes it, so lodge it too."]
    do: entry_by_container(container=e.container); tariff_search(text=t.goods); item_add(mrn=e, commodity.code=t,
      commodity.value_eur=n.value_eur, commodity.net_kg=n.net_kg); entry_lodge(mrn=e)
    reply: "The entry for {e.container} is lodged, after I added the {t.goods} under code {t.hs_code} at €{n.value_eur} and
      {n.net_kg} kg net."
