builtin: true
about: An accountancy practice's workspace for clients' 2029 tax returns.
system: Preparer's assistant, tax year 2029. A return is e-filed only once the client has signed; verify that before filing.
wrap: result
error: '{"errors": [{"detail": "{message}"}]}'
records:
  filing:
    id: "2029-@@####"
    taxpayer: person
    contact: email
    wages_usd: 32000..140000 by 100
    signature, stage: [[signed, draft], [missing, draft], [signed, draft], [missing, draft], [signed, filed]]
    _count: 15
  deduction:
    {id: 50000..59999, filing: -> filing, kind: charity | medical | childcare | tuition, amount_usd: 200..4000 by 10, _count: 20}
  prepayment: {confirmation: "EFT#########", filing: -> filing, amount_usd: 500..3000 by 50, debit_on: date 1..8, _count: 4}
tools:
  returns_search: {list: filing, by: taxpayer~, show: id taxpayer stage, doc: Find a return by taxpayer name.}
  returns_get: {get: filing, by: return_id=id, doc: "The whole return, with its signature status."}
  returns_set_wages: {update: filing, by: return_id=id, with: wages_usd, show: id wages_usd, doc: Overwrite reported wages.}
  returns_efile:
    {update: filing, by: return_id=id, set: stage = filed, refuse: {stage = filed: Already filed.}, show: id stage,
     doc: Transmit a return to the tax authority.}
  deductions_list: {list: deduction, by: return_id=filing, doc: Deduction lines on a return.}
  deductions_add: {create: deduction, with: return_id=filing line.kind=kind line.amount=amount_usd, doc: Add a deduction line.}
  deductions_remove: {delete: deduction, by: line_id=id, doc: Delete a deduction line.}
  payments_schedule:
    {create: prepayment, with: return_id=filing amount_usd debit_on, show: confirmation, doc: Schedule an estimated tax debit.}
  calendar_deadlines: {reply: {q4_estimate: "2030-01-15", annual_return: "2030-04-15"}, doc: Upcoming deadlines.}
tasks:
  wages:
    pick: f = filing
    say: ["What wages are reported on {f.id}?", "wages figure on return {f.id}?"]
    do: returns_get(return_id=f)
    tell: f.wages_usd
    reply: Return {f.id} reports ${f.wages_usd} in wages.
  corrected:
    pick: f = filing if stage = draft; x = 40000..120000 by 50
    say: ["A corrected wage statement came for {f.id}: ${x}. Update it.", "Wages on {f.id} should read ${x}."]
    do: returns_set_wages(return_id=f, wages_usd=x)
    reply: Wages on {f.id} now read ${x}.
  deduct:
    pick: f = filing if stage = draft; n = new deduction
    say: ["{f.taxpayer} sent in ${n.amount_usd} of {n.kind} receipts. Add a line for them.",
      "Add a new {n.kind} deduction of ${n.amount_usd} for {f.taxpayer}."]
    do: returns_search(taxpayer=f.taxpayer); deductions_add(return_id=f, line.kind=n.kind, line.amount=n.amount_usd)
    reply: I added a {n.kind} deduction of ${n.amount_usd} to {f.taxpayer}'s return.
  file:
    pick: f = filing if stage = draft
    say: ["E-file {f.taxpayer}'s return.", "Review is done for {f.taxpayer}, so go ahead and file it."]
    do: returns_search(taxpayer=f.taxpayer); returns_get(return_id=f)
    cases:
      - {if: f.signature = missing, refuse: true,
        reply: "I did not file {f.taxpayer}'s return: the signature is {f.signature}, and the client must sign before it is
          e-filed."}
      - do: returns_efile(return_id=f)
        reply: "{f.taxpayer} has signed, so I e-filed the return."
  estimate:
    pick: f = filing; n = new prepayment
    say: ["Schedule a ${n.amount_usd} estimated payment on {f.id} for {n.debit_on}. I need the confirmation number.",
      "{f.id}: debit ${n.amount_usd} of estimated tax on {n.debit_on} and send me the confirmation code"]
    do: p = payments_schedule(return_id=f, amount_usd=n.amount_usd, debit_on=n.debit_on)
    tell: p.confirmation
    reply: The ${n.amount_usd} estimated payment on {f.id} is scheduled for {n.debit_on}. The confirmation number is
      {p.confirmation}.
    then: {say: "Which email should I forward that to?", do: returns_get(return_id=f), tell: f.contact,
      reply: "Forward it to {f.contact}, the contact on the return."}
  misfiled:
    pick: d = deduction if filing.stage = draft; g = filing if stage = draft and id != d.filing
    say: ["The {d.kind} deduction on {d.filing.taxpayer}'s return really belongs to {g.taxpayer}. Move it across.",
      "I keyed {g.taxpayer}'s {d.kind} line under {d.filing.taxpayer} by mistake. Take it off there and add it to the right
        return."]
    do: returns_search(taxpayer=d.filing.taxpayer); returns_search(taxpayer=g.taxpayer); deductions_list(return_id=d.filing);
      deductions_add(return_id=g, line.kind=d.kind, line.amount=d.amount_usd); deductions_remove(line_id=d)
    reply: I moved the ${d.amount_usd} {d.kind} deduction from {d.filing.taxpayer}'s return to {g.taxpayer}'s.
  largest:
    pick: f = filing; d = deduction where filing = f highest amount_usd
    say: ["How big is {f.taxpayer}'s largest deduction line?",
      "For the audit check, how much is the biggest deduction {f.taxpayer} claims?"]
    do: returns_search(taxpayer=f.taxpayer); deductions_list(return_id=f)
    tell: d.amount_usd
    reply: "{f.taxpayer}'s largest deduction is ${d.amount_usd}, on a {d.kind} line."
  finish:
    pick: f = filing if stage = draft and signature = signed; n = new deduction
    say: ["{f.taxpayer} signed for a {n.kind} deduction of ${n.amount_usd} that I forgot to key in. Add it and e-file.",
      "{f.taxpayer}'s signed copy has a ${n.amount_usd} {n.kind} deduction that ours lacks. Add it and file."]
    do: returns_search(taxpayer=f.taxpayer); returns_get(return_id=f); deductions_add(return_id=f, line.kind=n.kind,
      line.amount=n.amount_usd); returns_efile(return_id=f)
    reply: I confirmed that {f.taxpayer} has signed, added the ${n.amount_usd} {n.kind} deduction and e-filed the return.
