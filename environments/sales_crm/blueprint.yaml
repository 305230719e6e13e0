builtin: true
about: A sales CRM with accounts, contacts, deals, activities and leads.
system: |
  You assist the sales team in the CRM.
  Deals above 50,000 USD are marked won by the deal desk only.
wrap: result
error: '{"status": "error", "category": "VALIDATION", "message": "{message}"}'
missing: "No {record} with identifier {value}"
records:
  rep: {id: "usr_###", name: person, _count: 5}
  account: {id: "001%%%%%%", name: company, city: city, owner: -> rep, employees: 20..3000 by 10, _count: 9}
  contact: {id: "003%%%%%%", name: person, email: email, phone: phone, account: -> account, _count: 12}
  deal:
    id: "006%%%%%%"
    name: [Fleet upgrade, Support renewal, Pilot extension, Warehouse licences, Analytics add-on, Training package, EMEA rollout,
      Security bundle, Seat expansion, Data migration, Premium tier, Field kit, Archive module, Onboarding service, Kiosk trial]
    account: -> account
    amount_usd: 12000..90000 by 500
    stage: discovery | proposal | negotiation | won | lost
    _if: stage != won and stage != lost
    close_date: date 5..60
    _count: 12
  call: {id: "act_%%%%%", contact: -> contact, minutes: 5..40, summary: [Intro call, Asked for references], _count: 4}
  note: {id: "nt_%%%%%", deal: -> deal, body: [Budget confirmed, Waiting on procurement], _count: 3}
  lead: {id: "00Q%%%%%%", name: person, source: webinar | referral | website, score: 10..99, owner: -> rep, _count: 8}
tools:
  crm_list_reps: {list: rep, doc: List sales reps.}
  crm_search_accounts: {list: account, by: name~, doc: Search accounts.}
  crm_get_account: {get: account, by: account_id=id, doc: Get an account.}
  crm_set_account_owner: {update: account, by: account_id=id, with: rep_id=owner, doc: Reassign an account.}
  crm_search_contacts: {list: contact, by: name~, doc: Search contacts at existing accounts.}
  crm_query_people: {like: crm_search_contacts, by: term~name, doc: Free-text search over contacts.}
  crm_create_contact: {create: contact, with: account_id=account name email, doc: Create a contact.}
  crm_update_contact: {update: contact, by: contact_id=id, with: email? phone?, doc: Update a contact.}
  crm_search_deals: {list: deal, by: name?~ account_id?=account, doc: Search deals.}
  crm_create_deal: {create: deal, with: account_id=account name amount_usd close_date, set: stage = discovery, doc: Open a deal.}
  crm_update_deal: {update: deal, by: deal_id=id, with: stage? amount_usd? close_date?, doc: Edit an open deal.}
  crm_mark_won: {update: deal, by: deal_id=id, set: stage = won, doc: Close a deal as won.}
  crm_mark_lost: {update: deal, by: deal_id=id, set: stage = lost, doc: Close a deal as lost.}
  crm_pipeline_total: {count: deal, by: stage, sum: amount_usd, doc: Count and value of the deals in a stage.}
  crm_log_call: {create: call, with: contact_id=contact duration_min=minutes summary, show: id, doc: Log a phone call.}
  crm_list_calls: {list: call, by: contact_id=contact, doc: Calls logged with a contact.}
  crm_add_note: {create: note, with: deal_id=deal body, show: id, doc: Attach a note to a deal.}
  crm_list_leads: {list: lead, by: source?, doc: List leads. They are not contacts yet.}
  crm_assign_lead: {update: lead, by: lead_id=id, with: rep_id=owner, doc: Route a lead to a rep.}
  crm_api_usage: {reply: {calls_today: 1204, daily_limit: 15000}, doc: API quota.}
  crm_refresh_session: {renew: true, doc: Refresh the session.}
tasks:
  reach:
    pick: c = contact
    say: ["Phone and email for my contact {c.name}?", "about to chase {c.name}, get me their number and email"]
    do: crm_search_contacts(name=c.name)
    tell: c.phone; c.email
    reply: "You can reach {c.name} on {c.phone} or at {c.email}."
  pipeline:
    pick: s = [discovery, proposal, negotiation]
    say: ["What is the total value of deals in {s}?", "forecast call in 5: how much have we got sitting in {s}?"]
    do: t = crm_pipeline_total(stage=s)
    tell: t.sum
    reply: "The total value of deals in {s} is {t.sum} USD."
  call:
    pick: c = contact; m = 5..45 by 5; s = ['Wants a demo', 'Call back in March', 'Happy with the pilot']
    say: ['Just spent {m} minutes on the phone with {c.name}. Log it as "{s}".', 'log call: {c.name}, {m} min, "{s}"']
    do: crm_search_contacts(name=c.name); crm_log_call(contact_id=c, duration_min=m, summary=s)
    reply: 'Your {m}-minute call with {c.name} is logged as "{s}".'
  won:
    pick: d = deal
    say: ["They signed! Mark {d.name} as won.", "Close the {d.name} deal as won, please."]
    do: crm_search_deals(name=d.name)
    cases:
      - {if: d.amount_usd > 50000, refuse: true,
         reply: "I haven't marked {d.name} as won. It's worth {d.amount_usd} USD, and only the deal desk can do that for
           deals above 50,000 USD."}
      - do: crm_mark_won(deal_id=d)
        reply: "The {d.name} deal, worth {d.amount_usd} USD, is marked as won."
  open:
    pick: a = account; n = new deal
    say: ['Open a deal "{n.name}" at {a.name} for ${n.amount_usd}, closing {n.close_date}.',
      'New opportunity with {a.name}: "{n.name}", {n.amount_usd} USD, expected close {n.close_date}.']
    do: crm_search_accounts(name=a.name);
      d = crm_create_deal(account_id=a, name=n.name, amount_usd=n.amount_usd, close_date=n.close_date)
    reply: 'I opened the deal "{n.name}" at {a.name} for {n.amount_usd} USD, closing on {n.close_date}.'
    then: {say: 'Add the note "Came in via partner".', do: "crm_add_note(deal_id=d.id, body='Came in via partner')",
      reply: 'The note "Came in via partner" is on the {n.name} deal.'}
  slip:
    pick: a = account; ds = all deal where account = a; day = date 70..90
    say: ['{a.name} froze spending. Move all their deals to close on {day}, and note "Budget freeze" on each.',
      'Every deal at {a.name} slips to {day}. Put a note "Budget freeze" on each one as well.']
    do: crm_search_accounts(name=a.name); crm_search_deals(account_id=a); crm_update_deal(deal_id=ds, close_date=day);
      crm_add_note(deal_id=ds, body='Budget freeze')
    reply: 'The deals at {a.name} ({ds.name}) now close on {day}, and each has the note "Budget freeze".'
  hot_lead:
    pick: s = [webinar, referral, website]; l = lead where source = s highest score; r = rep if id != l.owner
    say: ["Route the top-scoring {s} lead to {r.name}. Who is the lead?",
      "give {r.name} our best-scored {s} lead and tell me who it is"]
    do: crm_list_leads(source=s); crm_list_reps(); crm_assign_lead(lead_id=l, rep_id=r)
    tell: l.name
    reply: "{l.name} is the top {s} lead, with a score of {l.score}, and is now assigned to {r.name}."
  new_buyer:
    pick: a = account; n = new contact; m = 10..30 by 5
    say: ['{n.name} ({n.email}) is new at {a.name}. Add the contact and log our call, {m} minutes, "First chat".',
      'Had a call with a new buyer at {a.name}: {n.name}, {n.email}. Save them, then log {m} minutes as "First chat".']
    do: crm_search_accounts(name=a.name); c = crm_create_contact(account_id=a, name=n.name, email=n.email);
      crm_log_call(contact_id=c.id, duration_min=m, summary='First chat')
    reply: 'I added {n.name} ({n.email}) as a contact at {a.name} and logged your {m}-minute call as "First chat".'
  handover:
    pick: a = account; b = account if id != a and owner = a.owner; r = rep if id != a.owner
    say: ["{r.name} is taking over {a.name} and {b.name}. Reassign both accounts.",
      "make {r.name} the owner of {a.name} and {b.name}"]
    do: crm_list_reps(); crm_search_accounts(name=a.name); crm_search_accounts(name=b.name);
      crm_set_account_owner(account_id=a, rep_id=r); crm_set_account_owner(account_id=b, rep_id=r)
    reply: "{r.name} now owns both the {a.name} and {b.name} accounts."
