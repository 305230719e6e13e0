builtin: true
about: Search advertising campaigns, budgets and keywords for an outdoor shop.
system: You run paid search for an outdoor equipment shop. Amounts are in US dollars.
results: table
error: "RequestError: {message}"
records:
  campaign:
    id: 9100000..9199999
    name: [Winter sale, Members week, Clearance, New arrivals, Gift guide, Local stores, Free delivery]
    status: ENABLED | ENABLED | ENABLED | PAUSED
    daily_budget_usd: 60..300 by 10
    spend_30d_usd: 400.00..1700.00
    conversions_30d: 8..140
  keyword:
    id: "kw~#####"
    campaign: -> campaign
    text: [hiking boots, down jacket, two man tent, trail shoes, wool socks, head torch, camping stove, rain shell, sleeping bag,
      trekking poles, dry bag, snow gloves, base layer, daypack, water filter, gaiters, bivvy bag, ice axe, camp chair,
      fleece vest]
    bid_usd: 0.60..2.40
    _count: 16
  negative: {id: "neg~####", campaign: -> campaign, text: [jobs, wholesale], _count: 2}
tools:
  ListCampaigns: {list: campaign, by: NameContains?~name, show: id name status daily_budget_usd, doc: Campaign settings.}
  GetPerformanceReport:
    {list: campaign, show: id name spend_30d_usd conversions_30d, results: csv, doc: Last 30 days for every campaign.}
  SetCampaignStatus: {update: campaign, by: CampaignId=id, with: Status=status, show: id status, doc: Pause or enable.}
  RaiseBudget: {update: campaign, by: CampaignId=id, with: ByUsd+daily_budget_usd, reply: Budget changed.,
    doc: Raise a daily budget.}
  LowerBudget: {update: campaign, by: CampaignId=id, with: ByUsd-daily_budget_usd, reply: Budget changed.,
    doc: Cut a daily budget.}
  ListKeywords: {list: keyword, by: CampaignId?=campaign Text?~text, doc: Keywords and their bids.}
  AddKeyword: {create: keyword, with: CampaignId=campaign Text=text MaxCpc=bid_usd, show: id, doc: Bid on a keyword.}
  SetBid: {update: keyword, by: KeywordId=id, with: MaxCpc=bid_usd, doc: Change a bid.}
  AddNegativeKeyword: {create: negative, with: CampaignId=campaign Text=text, show: id,
    doc: Exclude searches that contain a term.}
tasks:
  spend:
    pick: c = campaign
    say: ["Spend and conversions for {c.name}, last 30 days?",
      "What did {c.name} cost over 30 days, and how many conversions came?"]
    do: GetPerformanceReport()
    tell: c.spend_30d_usd; c.conversions_30d
    reply: "Over the last 30 days, {c.name} spent ${c.spend_30d_usd} and brought in {c.conversions_30d} conversions."
  pause:
    pick: c = campaign if status = ENABLED
    say: ["pause campaign {c.id} now, the landing page is down", "Please pause campaign {c.id}."]
    do: SetCampaignStatus(CampaignId=c, Status=PAUSED)
    reply: "Campaign {c.id} is paused."
  raise:
    pick: c = campaign if status = ENABLED; x = 15..75 by 5
    say: ["Give the {c.name} campaign another ${x} a day.",
      "The {c.name} campaign runs dry by noon. Raise its daily budget by {x} dollars."]
    do: ListCampaigns(NameContains=c.name); RaiseBudget(CampaignId=c, ByUsd=x)
    reply: "I raised the daily budget of the {c.name} campaign by ${x}."
  bid:
    pick: k = keyword; b = 2.50..3.50
    say: ['What are we bidding on "{k.text}"?', 'current max cpc for "{k.text}"?']
    do: ListKeywords(Text=k.text)
    tell: k.bid_usd
    reply: 'We''re bidding up to ${k.bid_usd} per click on "{k.text}".'
    then: {say: "Too low. Make it ${b}.", do: "SetBid(KeywordId=k, MaxCpc=b)", reply: 'The bid on "{k.text}" is now ${b}.'}
  keyword:
    pick: c = campaign; n = new keyword; x = [used, rental, repair]
    say: ['In {c.name}, bid ${n.bid_usd} on "{n.text}" and exclude "{x}".',
      '{c.name}: add keyword "{n.text}" at {n.bid_usd} per click, plus the negative "{x}"']
    do: ListCampaigns(NameContains=c.name); AddKeyword(CampaignId=c, Text=n.text, MaxCpc=n.bid_usd);
      AddNegativeKeyword(CampaignId=c, Text=x)
    reply: 'In {c.name}, I added "{n.text}" at ${n.bid_usd} per click and "{x}" as a negative keyword.'
  shift:
    pick: a = campaign lowest conversions_30d; b = campaign highest conversions_30d; x = 10..50 by 5
    say: ["Move ${x} of daily budget from the campaign with the fewest conversions to the one with the most.",
      "By 30-day conversions, cut our worst campaign by ${x} a day and give that to the best."]
    do: GetPerformanceReport(); LowerBudget(CampaignId=a, ByUsd=x); RaiseBudget(CampaignId=b, ByUsd=x)
    reply: "I moved ${x} of daily budget from {a.name}, which had the fewest conversions over 30 days ({a.conversions_30d}),
      to {b.name}, which had the most ({b.conversions_30d})."
  cap:
    pick: c = campaign; ks = all keyword where campaign = c; b = [0.35, 0.45, 0.55]
    say: ["Set every keyword bid in {c.name} to ${b}.", "margins are thin on {c.name}, drop all its bids to {b}"]
    do: ListCampaigns(NameContains=c.name); ListKeywords(CampaignId=c); SetBid(KeywordId=ks, MaxCpc=b)
    reply: "Every keyword bid in {c.name} is now ${b}: {ks.text}."
  exclude:
    pick: a = campaign if status = ENABLED; b = campaign if status = ENABLED and id != a;
      c = campaign if id != a and id != b and status = ENABLED; x = [used, rental, repair]
    say: ['We keep paying for "{x}" searches. Exclude that word in the {a.name}, {b.name} and {c.name} campaigns.',
      'add "{x}" as a negative keyword to {a.name}, {b.name} and {c.name}']
    do: ListCampaigns(); AddNegativeKeyword(CampaignId=a, Text=x); AddNegativeKeyword(CampaignId=b, Text=x);
      AddNegativeKeyword(CampaignId=c, Text=x)
    reply: '"{x}" is now a negative keyword in the {a.name}, {b.name} and {c.name} campaigns.'
