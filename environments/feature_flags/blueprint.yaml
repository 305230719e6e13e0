builtin: true
about: Feature flags with percentage rollouts and per-customer overrides.
system: >-
  I run releases here and you're my assistant. One house rule: we never widen the rollout of a flag whose error rate is over 2%.
wrap: result
error: '{"code": "request_failed", "message": "{message}"}'
records:
  flag:
    key, name, team, enabled: [[nav-v2, Sidebar navigation, design, true], [dark-ui, Night theme, design, true],
      [a11y-kb, Keyboard shortcuts, design, true], [ff-bulk, Bulk editing, editor, true],
      [ed-collab, Shared cursors, editor, false],
      [srch-3, Typo-tolerant search, editor, true], [exp-onb, Guided onboarding, growth, true],
      [cal-sync, Calendar import, growth, false], [inbox-rt, Live notifications, growth, true],
      [pdf-async, Background exports, platform, true], [mfa-pk, Passkey sign-in, platform, true],
      [bill-usage, Metered invoices, platform, true]]
    rolloutPercent: 5..60 by 5
    errorRatePercent: 0.1..3.6
  customer: {id: uuid, company: company, plan: free | team | enterprise, _count: 9}
  override: {id: "ov_%%%%%%", flag: -> flag, customer: -> customer, serve: enabled | disabled, _count: 10}
tools:
  list-flags:
    {list: flag, by: q?~name team? cursor?=@cursor, page_size: 5, show: key name team enabled,
     doc: "List flags, or search their names."}
  get-flag:
    {get: flag, by: flagKey=key, show: key name enabled rolloutPercent errorRatePercent,
     doc: A flag's current rollout and the error rate among users who have it.}
  toggle-flag: {update: flag, by: flagKey=key, with: enabled, show: key enabled, doc: Turn a flag on or off for everybody.}
  widen-rollout:
    {update: flag, by: flagKey=key, with: points+rolloutPercent, show: key rolloutPercent,
     refuse: {new.rolloutPercent > 100: A rollout cannot pass 100%.}, doc: Raise a rollout by some percentage points.}
  find-customers: {list: customer, by: company~, doc: Search customer contexts by company name.}
  add-override:
    {create: override, with: flagKey=flag context.customerId=customer serve,
     doc: "Append a targeting rule that serves one customer a fixed value, whatever the rollout."}
  list-overrides: {list: override, by: flagKey=flag, show: id customer company=customer.company serve,
    doc: A flag's targeting rules.}
  delete-override: {delete: override, by: overrideId=id, reply: Rule deleted., doc: Remove a targeting rule.}
tasks:
  rollout:
    pick: f = flag
    say: ["What percentage is {f.key} rolled out to?", "rollout % on {f.key}?"]
    do: get-flag(flagKey=f)
    tell: f.rolloutPercent
    reply: The rollout of {f.key} is at {f.rolloutPercent}%.
  kill:
    pick: f = flag if enabled = true
    say: ["turn {f.key} off NOW", "Support is getting complaints. Switch off the flag {f.key}."]
    do: toggle-flag(flagKey=f, enabled=false)
    reply: "{f.key} is now off."
    then: {say: "What error rate is it showing?", do: get-flag(flagKey=f), tell: f.errorRatePercent,
      reply: "It's showing an error rate of {f.errorRatePercent}%."}
  widen:
    pick: f = flag if enabled = true; n = 5..30 by 5
    say: ["Widen {f.key} by {n} points.", "Let's give {f.key} another {n} percentage points today."]
    do: get-flag(flagKey=f)
    cases:
      - {if: f.errorRatePercent > 2, refuse: true,
         reply: "I didn't widen {f.key}: its error rate is {f.errorRatePercent}%, which is over your 2% limit."}
      - do: widen-rollout(flagKey=f, points=n)
        reply: I widened the rollout of {f.key} by {n} percentage points.
  early_access:
    pick: n = new override
    say: ["Sales promised {n.customer.company} the {n.flag.name} feature. Add an override so it's enabled for them.",
      "add a rule to enable {n.flag.name} for {n.customer.company}"]
    do: list-flags(q=n.flag.name); find-customers(company=n.customer.company);
      add-override(flagKey=n.flag, context.customerId=n.customer, serve=enabled)
    reply: "{n.customer.company} now has an override that enables {n.flag.name}."
  drop_rule:
    pick: o = override
    say: ["Remove the override that {o.customer.company} has on {o.flag}.",
      "{o.customer.company} can lose their special rule for {o.flag}."]
    do: list-overrides(flagKey=o.flag); delete-override(overrideId=o)
    reply: I removed the override that {o.customer.company} had on {o.flag}.
  team_off:
    pick: t = [growth, design, platform, editor]; fs = all flag where team = t and enabled = true
    say: ["The {t} team is in an incident. Turn off every flag of theirs that's on.",
      "disable all enabled flags owned by team {t}"]
    do: list-flags(team=t); toggle-flag(flagKey=fs, enabled=false)
    reply: "Every {t} team flag that was on is now off: {fs.key}."
  opt_out:
    pick: f = flag; a = customer; b = customer if id != a.id
    say: ["{a.company} and {b.company} both asked to stay off {f.key}. Add a rule for each that disables it.",
      "Add overrides so that {f.key} stays off for {a.company} and {b.company}."]
    do: find-customers(company=a.company); find-customers(company=b.company);
      add-override(flagKey=f, context.customerId=a, serve=disabled); add-override(flagKey=f, context.customerId=b, serve=disabled)
    reply: I added overrides that disable {f.key} for {a.company} and for {b.company}.
  health:
    pick: f = flag
    say: ["How is {f.name} doing? I need the rollout percentage and error rate.",
      "rollout % and error rate for the {f.name} flag"]
    do: list-flags(q=f.name); get-flag(flagKey=f)
    tell: f.rolloutPercent; f.errorRatePercent
    reply: "{f.name} has a rollout of {f.rolloutPercent}% and an error rate of {f.errorRatePercent}%."
  beta_pair:
    pick: f = flag if enabled = true; a = customer; b = customer if id != a.id
    say: ["{a.company} and {b.company} signed up for the {f.name} beta. Add an override for each so they get it.",
      "add rules to enable {f.name} for {a.company} and {b.company}"]
    do: list-flags(q=f.name); find-customers(company=a.company); find-customers(company=b.company); add-override(flagKey=f,
      context.customerId=a, serve=enabled); add-override(flagKey=f, context.customerId=b, serve=enabled)
    reply: "{a.company} and {b.company} each have a new override that enables {f.name}."
