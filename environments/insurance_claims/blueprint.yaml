builtin: true
about: Home insurance claims handling, from first notice to payment.
system: >-
  You assist claims handlers at a home insurer. A claim may not be opened on a lapsed policy, so check the policy first.
  Handlers have authority for any payment they request.
results: xml
error: "<Fault><Reason>{message}</Reason></Fault>"
missing: "{record} {value} could not be located"
records:
  policy: {Number: "HP-#######", Holder: person, Standing: [InForce, InForce, Lapsed], ExcessGbp: 100..500 by 50, _count: 15}
  adjuster: {Code: "ADJ##", Name: person, OpenFiles: [3, 6, 8, 11, 14, 19]}
  claim:
    Ref: "CL30-#####"
    Policy: -> policy
    Peril: flood | theft | fire | storm
    LossDate: date -40..-3
    EstimateGbp: 900..9000 by 50
    Adjuster: maybe -> adjuster
    _if: Policy.Standing = InForce
    _count: 11
  payment: {Id: "PAY######", Claim: -> claim, AmountGbp: 100..400 by 50, _count: 5}
  note: {Id: 1000..9999, Claim: -> claim, Text: [Photos received, Left a voicemail, Awaiting second quote], _count: 4}
tools:
  GetPolicy: {get: policy, by: PolicyNumber=Number, doc: Retrieve a policy.}
  SearchPolicies: {list: policy, by: HolderName~Holder, doc: Search policies by the holder's name.}
  GetClaim: {get: claim, by: ClaimRef=Ref, doc: Retrieve a claim.}
  ListClaims: {list: claim, by: PolicyNumber=Policy, doc: Claims made on a policy.}
  OpenClaim: {create: claim, with: PolicyNumber=Policy Peril LossDate EstimateGbp, show: Ref, doc: Register first notice of loss.}
  ReviseEstimate: {update: claim, by: ClaimRef=Ref, with: EstimateGbp, doc: Replace the loss estimate.}
  ListAdjusters: {list: adjuster, doc: Loss adjusters and their workload as of this morning.}
  AssignAdjuster: {update: claim, by: ClaimRef=Ref, with: AdjusterCode=Adjuster, doc: Put an adjuster on a claim.}
  IssuePayment: {create: payment, with: ClaimRef=Claim AmountGbp RequestId?=@key, doc: Pay the policyholder.}
  ListPayments: {list: payment, by: ClaimRef=Claim, doc: Payments made on a claim.}
  AddFileNote: {create: note, with: ClaimRef=Claim Text, show: Id, doc: Append a note to the claim file.}
  RenewTicket: {renew: true, doc: Obtain a new security ticket.}
tasks:
  estimate:
    pick: c = claim
    say: ["What is the current estimate on {c.Ref}?", "Reinsurance are asking what we estimate {c.Ref} at."]
    do: GetClaim(ClaimRef=c)
    tell: c.EstimateGbp
    reply: "The current estimate on {c.Ref} is £{c.EstimateGbp}."
  note:
    pick: c = claim; t = [Contractor visit booked, Receipts requested, Customer prefers email, Repair quote accepted]
    say: ['Note on {c.Ref}: "{t}"', 'Please add "{t}" to the file for {c.Ref}.']
    do: AddFileNote(ClaimRef=c, Text=t)
    reply: '"{t}" is noted on the file for {c.Ref}.'
  open:
    pick: p = policy; n = new claim; d = date -5..-1
    say: ["{p.Holder} reports a {n.Peril} loss on {d}, about £{n.EstimateGbp}. Open a claim and give me the ref.",
      "New {n.Peril} claim for {p.Holder}: it happened on {d}, estimate £{n.EstimateGbp}. What reference do I give them?"]
    do: SearchPolicies(HolderName=p.Holder)
    cases:
      - if: p.Standing = Lapsed
        refuse: true
        reply: "I haven't opened the {n.Peril} claim, because {p.Holder}'s policy {p.Number} has lapsed."
      - do: "c = OpenClaim(PolicyNumber=p, Peril=n.Peril, LossDate=d, EstimateGbp=n.EstimateGbp)"
        tell: c.Ref
        reply: "The reference is {c.Ref}. I opened {p.Holder}'s {n.Peril} claim for the loss on {d}, estimated at
          £{n.EstimateGbp}."
  assign:
    pick: c = claim if Adjuster = null; a = adjuster lowest OpenFiles
    say: ["Give {c.Ref} to the adjuster with the fewest open files, and tell me their name.",
      "Assign {c.Ref} to our least busy adjuster and let me know who that is."]
    do: ListAdjusters(); AssignAdjuster(ClaimRef=c, AdjusterCode=a)
    tell: a.Name
    reply: "{c.Ref} is assigned to {a.Name}, who had the fewest open files this morning ({a.OpenFiles})."
  excess:
    pick: c = claim
    say: ["What excess applies to claim {c.Ref}?", "Customer on the line about {c.Ref}, asking how much their excess is."]
    do: GetClaim(ClaimRef=c); GetPolicy(PolicyNumber=c.Policy)
    tell: c.Policy.ExcessGbp
    reply: "An excess of £{c.Policy.ExcessGbp} applies to claim {c.Ref}."
  interim:
    pick: c = claim; a = 150..450 by 25
    say: ["Release an interim payment of £{a} on {c.Ref}.", "pay £{a} on {c.Ref} for emergency costs"]
    do: IssuePayment(ClaimRef=c, AmountGbp=a)
    reply: "I issued a payment of £{a} on {c.Ref}."
    then: {say: 'Also note "Interim payment sent" on the file.', do: "AddFileNote(ClaimRef=c, Text='Interim payment sent')",
      reply: 'Added "Interim payment sent" to the file for {c.Ref}.'}
  reassess:
    pick: c = claim; e = 2000..12000 by 250; a = 500..1000 by 50
    say: ["The report on {c.Policy.Holder}'s {c.Peril} claim is in. Set the estimate to £{e} and pay £{a} on account.",
      "{c.Policy.Holder}, {c.Peril} claim: new estimate £{e}, and send them £{a} now."]
    do: SearchPolicies(HolderName=c.Policy.Holder); ListClaims(PolicyNumber=c.Policy); ReviseEstimate(ClaimRef=c, EstimateGbp=e);
      IssuePayment(ClaimRef=c, AmountGbp=a)
    reply: "The estimate on {c.Policy.Holder}'s {c.Peril} claim, {c.Ref}, is now £{e}, and I issued a payment of £{a}."
  first_notice:
    pick: p = policy if Standing = InForce; n = new claim; d = date -5..-1; a = adjuster
    say: ["Open a {n.Peril} claim for {p.Holder}, loss on {d}, estimate £{n.EstimateGbp}, and put {a.Name} on it.",
      "{p.Holder} had a {n.Peril} loss on {d}, roughly £{n.EstimateGbp}. Register it and assign {a.Name} as adjuster."]
    do: SearchPolicies(HolderName=p.Holder); c = OpenClaim(PolicyNumber=p, Peril=n.Peril, LossDate=d, EstimateGbp=n.EstimateGbp);
      ListAdjusters(); AssignAdjuster(ClaimRef=c.Ref, AdjusterCode=a)
    reply: "I opened a {n.Peril} claim for {p.Holder}, with a loss date of {d} and an estimate of £{n.EstimateGbp}. {a.Name}
      is assigned as adjuster."
