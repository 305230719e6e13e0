builtin: true
about: A letting agency's homes, tenancies, rent ledger and repairs.
system: You work for a letting agent. Viewings are arranged only at homes whose gas certificate is valid.
wrap: items
error: '{"error": {"type": "invalid_request", "detail": "{message}"}}'
records:
  landlord: {id: "LL###", name: person, email: email, _count: 6}
  home:
    {id: "PRP-####", address: address, landlord: -> landlord, bedrooms: 1..3, rent_pcm: 850..1600 by 25,
     gas_cert: [valid, valid, expired], _count: 15}
  tenancy: {id: "TEN-####", tenant: person, home: -> home, ends: date 30..330, deposit_gbp: 900..1500 by 50, _count: 9}
  receipt: {id: 60000..69999, tenancy: -> tenancy, amount_gbp: 400..850 by 25, paid_on: date -6..-1, _count: 6}
  contractor:
    id: "CT##"
    firm, trade: [[Tapwell, plumber], [Drain Brothers, plumber], [Voltwise, electrician], [Bright Spark, electrician],
      [Keyfast, locksmith], [Latch and Bolt, locksmith]]
    callout_gbp: [55, 60, 70, 75, 85, 95]
  repair:
    id: "JOB-####"
    home: -> home
    contractor: -> contractor
    summary, trade: [[Kitchen sink leaks, plumber], [No hot water, plumber], [Sockets keep tripping, electrician],
      [Hall light is dead, electrician],
      [Front door will not lock, locksmith], [Key snapped in lock, locksmith], [Toilet keeps running, plumber],
        [Extractor fan buzzes, electrician]]
    _if: contractor.trade = trade
    _count: 3
  viewing: {id: "VW-###", home: -> home, applicant: person, day: date 1..9, at: time 9..18, _if: home.gas_cert = valid, _count: 6}
tools:
  searchHomes: {list: home, by: address?~address bedrooms? page?=@page, page_size: 6, doc: Search managed homes.}
  getHome: {get: home, by: homeId=id, doc: One home.}
  setAskingRent: {update: home, by: homeId=id, with: rentPcm=rent_pcm, doc: Set the monthly rent for the next let.}
  recordGasCheck: {update: home, by: homeId=id, set: gas_cert = valid, doc: Record a passed gas inspection.}
  getLandlord: {get: landlord, by: landlordId=id, doc: A landlord's contact details.}
  listLandlords: {list: landlord, show: id name, doc: Landlord names only.}
  searchTenancies: {list: tenancy, by: tenant~, doc: Search tenancies by tenant.}
  getTenancy: {get: tenancy, by: tenancyId=id, doc: One tenancy.}
  setTenancyEnd: {update: tenancy, by: tenancyId=id, with: ends, doc: Change the end date.}
  postRent: {create: receipt, with: tenancyId=tenancy amount=amount_gbp paidOn=paid_on, doc: Post a rent receipt.}
  getLedger:
    {list: receipt, by: tenancyId=tenancy, lag: true, doc: Rent receipts. Reconciliation lags; a new one may need a second look.}
  listContractors: {list: contractor, by: trade?~trade, doc: Approved contractors and call-out fees.}
  raiseRepair:
    {create: repair, with: homeId=home contractorId=contractor summary, set: trade = contractor.trade,
     doc: Instruct a contractor.}
  listRepairs: {list: repair, by: homeId=home, doc: Repairs at a home.}
  bookViewing: {create: viewing, with: homeId=home applicant day time=at, doc: Book a viewing.}
  listViewings: {list: viewing, by: applicant?~applicant homeId?=home, doc: Booked viewings.}
  cancelViewing: {delete: viewing, by: viewingId=id, doc: Cancel a viewing.}
  getFeeSchedule: {reply: {management_pct: 11, tenant_find_gbp: 450}, doc: The agency's fees.}
  refreshAuth: {renew: true, doc: Refresh credentials.}
tasks:
  deposit:
    pick: t = tenancy
    say: ["How much deposit do we hold for {t.tenant}, and when does the tenancy end?", "{t.tenant}: deposit and end date?"]
    do: searchTenancies(tenant=t.tenant)
    tell: t.deposit_gbp; t.ends
    reply: "We hold a deposit of £{t.deposit_gbp} for {t.tenant}, and the tenancy ends on {t.ends}."
  rent:
    pick: t = tenancy; a = 200..800 by 25; d = date -4..-1
    say: ["Post £{a} to {t.id}, paid {d}.", "The bank shows an unposted £{a} on {d} with reference {t.id}. Put it on the ledger."]
    do: postRent(tenancyId=t, amount=a, paidOn=d)
    reply: "I posted £{a} to the ledger for {t.id}, as paid on {d}."
  gas:
    pick: h = home if gas_cert = expired
    say: ["{h.address} passed its gas check this morning.", "Record a gas pass for {h.address} please."]
    do: searchHomes(address=h.address); recordGasCheck(homeId=h)
    reply: "The gas pass is recorded for {h.address}."
  owner:
    pick: t = tenancy
    say: ["I need the email of {t.tenant}'s landlord.", "{t.tenant} is asking about a cat. What's the owner's email?"]
    do: searchTenancies(tenant=t.tenant); getHome(homeId=t.home); getLandlord(landlordId=t.home.landlord)
    tell: t.home.landlord.email
    reply: "You can reach {t.tenant}'s landlord at {t.home.landlord.email}."
  view:
    pick: h = home; n = new viewing
    say: ["Book {n.applicant} to see {h.address} on {n.day} at {n.at}.",
      "{n.applicant} would like to view {h.address} on {n.day} at {n.at}. Can you put it in?"]
    do: searchHomes(address=h.address)
    cases:
      - {if: h.gas_cert = expired, refuse: true,
         reply: "I haven't booked {n.applicant}'s viewing, because the gas certificate at {h.address} has expired and
           viewings need a valid one."}
      - do: bookViewing(homeId=h, applicant=n.applicant, day=n.day, time=n.at)
        reply: "{n.applicant} is booked to view {h.address} on {n.day} at {n.at}."
  repair:
    pick: t = tenancy; n = new repair; c = contractor where trade = n.trade lowest callout_gbp
    say: ['{t.tenant} reports "{n.summary}". Send our cheapest {n.trade}, and give me the job number to pass on.',
      'Raise "{n.summary}" at {t.tenant}''s place, with the cheapest {n.trade} we have. What job number do I give the tenant?']
    do: searchTenancies(tenant=t.tenant); listContractors(trade=n.trade);
      j = raiseRepair(homeId=t.home, contractorId=c, summary=n.summary)
    tell: j.id
    reply: 'I raised "{n.summary}" at {t.tenant}''s home with {c.firm}, our cheapest {n.trade} at £{c.callout_gbp} a
      call-out. The job number is {j.id}.'
    then: {say: "What's the address, for my note?", do: getHome(homeId=t.home), tell: t.home.address,
      reply: "The address is {t.home.address}."}
  notice:
    pick: t = tenancy; d = date 20..29; r = 1650..1800 by 50
    say: ["{t.tenant} is leaving early, on {d}. Update the tenancy and set the asking rent there to £{r}.",
      "End {t.tenant}'s tenancy on {d}; we'll relet their place at £{r} a month."]
    do: searchTenancies(tenant=t.tenant); setTenancyEnd(tenancyId=t, ends=d); setAskingRent(homeId=t.home, rentPcm=r)
    reply: "{t.tenant}'s tenancy now ends on {d}, and the asking rent there is set to £{r} a month."
  two_views:
    pick: h = home if gas_cert = valid; g = home if gas_cert = valid and id != h; p = person; d = date 1..5; a = time 9..12; b =
      time 14..17
    say: ["{p} wants to see two places on {d}: {h.address} at {a} and {g.address} at {b}. Book both.",
      "Viewings for {p} on {d}, please: {a} at {h.address}, then {b} at {g.address}."]
    do: searchHomes(address=h.address); searchHomes(address=g.address); bookViewing(homeId=h, applicant=p, day=d, time=a);
      bookViewing(homeId=g, applicant=p, day=d, time=b)
    reply: "Both viewings are booked for {p} on {d}: {h.address} at {a} and {g.address} at {b}."
