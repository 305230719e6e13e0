builtin: true
about: Employee expense claims and their approval.
system: |
  Finance policy, section 4:
  (a) A claim without a receipt is never approved. Leave it pending.
  (b) Claims are filed in pounds, under the day on which the money was spent.
error: '{"error": {"type": "invalid_request", "message": "{message}"}}'
records:
  employee: {staff_no: 1000..1999, name: person, cost_centre: "CC-###", _count: 8}
  claim:
    claim_id: "EXP-#####"
    staff_no: -> employee
    merchant, category, amount_gbp: [[Northern Railways, travel, 86.45], [City Cabs, travel, 23.55], [Harbour Inn, lodging, 139],
      [Noodle House, meals, 18.75], [Paper and Pen, supplies, 32.15], [Station Hotel, lodging, 112.75], [Green Deli, meals,
      11.25],
      [Airport Shuttle, travel, 27], [Cable Corner, supplies, 14.99], [Trattoria Bella, meals, 46.35], [Bay Ferries, travel, 58],
      [Parkside Lodge, lodging, 94], [Print Depot, supplies, 41.65], [Curry Garden, meals, 29.85], [Coach Link, travel, 19.95],
      [Bean Cart, meals, 7.45], [Toner Town, supplies, 63.25]]
    spent_on: date -25..-1
    receipt: [attached, missing, attached]
    status: pending | pending | pending | pending | pending | approved | rejected
    reason: [null]
    _count: 14
tools:
  lookup_employee: {list: employee, by: name~, doc: Find an employee's staff number and cost centre.}
  list_claims: {list: claim, by: staff_no? merchant?~ status? offset?=@offset, page_size: 6, doc: List claims.}
  get_claim: {get: claim, by: claim_id, doc: Fetch a claim.}
  audit_view: {like: get_claim, by: reference=claim_id, results: text, doc: The auditor's printout of a claim.}
  submit_claim:
    {create: claim, with: staff_no merchant category amount_gbp spent_on, set: status = pending; receipt = missing,
     show: claim_id status, doc: File a claim. The receipt is uploaded later in the app.}
  approve_claim: {update: claim, by: claim_id, set: status = approved, refuse: {status != pending: Not pending},
    doc: Approve a claim.}
  reject_claim: {update: claim, by: claim_id, with: reason, set: status = rejected, doc: Reject a claim.}
  claims_total: {count: claim, by: category, sum: amount_gbp, doc: Total claimed in a category in any status.}
tasks:
  details:
    pick: c = claim
    say: ["Where was {c.claim_id} spent, and how much?", "merchant and amount for {c.claim_id}"]
    do: get_claim(claim_id=c)
    tell: c.merchant; c.amount_gbp
    reply: "{c.claim_id} is for £{c.amount_gbp}, spent with {c.merchant}."
  category:
    pick: k = [travel, lodging, meals, supplies]
    say: ["How much has been claimed for {k} altogether, whatever the status?", "sum of all {k} claims, for the board pack"]
    do: t = claims_total(category=k)
    tell: t.sum
    reply: Claims for {k} total £{t.sum}, across all statuses.
  file:
    pick: e = employee; n = new claim; d = date -6..-1
    say: ["This is {e.name}. I spent £{n.amount_gbp} with {n.merchant} on {d}; please claim it under {n.category}. Claim number?",
      "file for {e.name}: {n.merchant}, {n.amount_gbp} GBP, {d}, {n.category}. send me the claim id"]
    do: lookup_employee(name=e.name);
      c = submit_claim(staff_no=e, merchant=n.merchant, category=n.category, amount_gbp=n.amount_gbp, spent_on=d)
    tell: c.claim_id
    reply: ["Your £{n.amount_gbp} expense with {n.merchant} on {d} is filed under {n.category} as claim {c.claim_id}.", "I
      filed {e.name}'s {n.category} claim for £{n.amount_gbp} with {n.merchant} on {d}. The claim id is {c.claim_id}."]
  approve:
    pick: c = claim if status = pending
    say: ["Approve the {c.merchant} claim.", "The claim from {c.merchant} looks fine to me, sign it off."]
    do: list_claims(merchant=c.merchant)
    cases:
      - {if: c.receipt = missing, refuse: true,
         reply: "I didn't approve the {c.merchant} claim ({c.claim_id}), because its receipt is missing. It stays pending,
           as policy requires."}
      - do: approve_claim(claim_id=c)
        reply: The {c.merchant} claim ({c.claim_id}) for £{c.amount_gbp} is approved.
  reject:
    pick: c = claim if status = pending; r = ['Personal expense', 'Paid by company card']
    say: ['Reject {c.claim_id}: "{r}".', 'turn down {c.claim_id}, reason "{r}"']
    do: reject_claim(claim_id=c, reason=r)
    reply: I rejected {c.claim_id} with the reason "{r}".
  repeat:
    pick: c = claim if category = travel and status != rejected
    say: ["The trip on {c.claim_id} was made again today, same person and fare. Please file a claim for it.",
      "Copy {c.claim_id} into a new claim dated today, they travelled again."]
    do: get_claim(claim_id=c);
      submit_claim(staff_no=c.staff_no, merchant=c.merchant, category=travel, amount_gbp=c.amount_gbp, spent_on=today)
    reply: "A new travel claim is filed for the same person as {c.claim_id}: £{c.amount_gbp} with {c.merchant}, dated
      today."
  trip:
    pick: e = employee; a = 70..150; b = 12..40; d = date -6..-2
    say: ["{e.name} was away on {d}: lodging £{a} at Mill House, and a meal for £{b} at The Plough. File both.",
      "two claims for {e.name}, both {d}. Mill House, lodging, £{a}. The Plough, meals, £{b}."]
    do: lookup_employee(name=e.name); submit_claim(staff_no=e, merchant='Mill House', category=lodging, amount_gbp=a, spent_on=d);
      submit_claim(staff_no=e, merchant='The Plough', category=meals, amount_gbp=b, spent_on=d)
    reply: "Both claims are filed for {e.name}, dated {d}: £{a} for lodging at Mill House and £{b} for a meal at The
      Plough."
    then: {say: "How many claims of theirs are pending now?",
      do: "l = list_claims(staff_no=e, status=pending)", tell: l.count,
      reply: "{e.name} now has {l.count} pending claims."}
  approve_two:
    pick: a = claim if status = pending and receipt = attached;
      b = claim if status = pending and receipt = attached and claim_id != a
    say: ["Approve the {a.merchant} and {b.merchant} claims.",
      "I've been through the claims for {a.merchant} and {b.merchant}. Sign both off."]
    do: list_claims(merchant=a.merchant); list_claims(merchant=b.merchant); approve_claim(claim_id=a); approve_claim(claim_id=b)
    reply: I approved both the {a.merchant} claim (£{a.amount_gbp}) and the {b.merchant} claim (£{b.amount_gbp}).
