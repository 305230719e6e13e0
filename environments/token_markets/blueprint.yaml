builtin: true
about: Read-only market data for tokens, liquidity pools and the venues that host them.
results: csv
missing: "404 unknown {record}: {value}"
records:
  venue:
    slug: [otterswap, kilnfi, meridex, lanternx, driftpool]
    fee_bps: [5, 12, 18, 25, 30]
    auditor: [Greyline Labs, Sable Audit, Proofhouse, Tern Security, Ironleaf]
  token:
    symbol, name: [[AURA, Aurelia], [BRZE, Breezeway], [CNDR, Cinderchain], [DUSK, Duskfall], [FERN, Fernlight],
      [GLMR, Glimmernet], [HVN, Havenport], [KOI, Koipond], [MOSS, Mossgrid], [QRTZ, Quartzline]]
    price_usd: 0.200..9.000
    holders: 2000..90000
    contract: "0x%%%%%%%%%%%%%%%%"
  pool: {id: "pl_%%%%%%", token: -> token, venue: -> venue, tvl_usd: 40000..900000 by 100, apr_pct: 1.5..24.0, _count: 26}
tools:
  search: {list: token, by: text~name, show: symbol name, doc: Resolve a project name to its symbol.}
  price: {get: token, by: symbol, show: symbol price_usd, results: json, doc: Spot price.}
  oracle-price: {like: price, by: feed=symbol, doc: Price from the on-chain oracle for a symbol.}
  token-info: {get: token, by: symbol, show: symbol name holders contract, results: json, doc: Token metadata. No price.}
  pools: {list: pool, by: symbol?=token venue? page?=@page, page_size: 6, doc: "Liquidity pools, six a page."}
  venue-info: {get: venue, by: venue=slug, doc: A venue's swap fee and auditor.}
tasks:
  spot:
    pick: t = token
    say: ["{t.symbol} price?", "What's {t.symbol} going for in dollars right now?"]
    do: price(symbol=t)
    tell: t.price_usd
    reply: "{t.symbol} is trading at ${t.price_usd}."
    then: {say: "And how many holders has it got?", do: token-info(symbol=t), tell: t.holders,
      reply: "It has {t.holders} holders."}
  audit:
    pick: v = venue
    say: ["Who audited {v.slug}?", "Before I deposit on {v.slug}: which firm did their audit?"]
    do: venue-info(venue=v)
    tell: v.auditor
    reply: "{v.auditor} audited {v.slug}."
  contract:
    pick: t = token
    say: ["I don't want to buy a fake. What's the real contract for {t.name}?",
      "contract address of the {t.name} project's token"]
    do: search(text=t.name); token-info(symbol=t)
    tell: t.contract
    reply: The contract address for {t.name} ({t.symbol}) is {t.contract}.
  yield:
    pick: t = token; p = pool where token = t highest apr_pct
    say: ["Which {t.symbol} pool pays best? Pool id and APR.",
      "Give me the id and APR of the highest-yielding pool for {t.symbol}."]
    do: pools(symbol=t)
    tell: p.id; p.apr_pct
    reply: Pool {p.id} on {p.venue} pays best for {t.symbol}, at {p.apr_pct}% APR.
  deepest:
    pick: t = token; p = pool where token = t highest tvl_usd
    say: ["I'm selling a lot of {t.name}. Which venue has its deepest pool, and what's the fee there in bps?",
      "Which venue has the biggest {t.name} pool by TVL, and what's the swap fee there in bps?"]
    do: search(text=t.name); pools(symbol=t); venue-info(venue=p.venue)
    tell: p.venue; p.venue.fee_bps
    reply: The deepest {t.name} pool is on {p.venue}, where the swap fee is {p.venue.fee_bps} bps.
  compare:
    pick: a = token; b = token if symbol != a
    say: ["For the newsletter I need today's prices of {a.name} and {b.name}.", "price of {a.name}, and of {b.name}"]
    do: search(text=a.name); search(text=b.name); price(symbol=a); price(symbol=b)
    tell: a.price_usd; b.price_usd
    reply: "{a.name} is at ${a.price_usd}, and {b.name} is at ${b.price_usd}."
  flagship:
    pick: v = venue; p = pool where venue = v highest tvl_usd
    say: ["Which token has the biggest pool on {v.slug}? I'd like its price and holder count too.",
      "what token is in the top pool by TVL on {v.slug}, what's it trading at, and how many holders?"]
    do: pools(venue=v); price(symbol=p.token); token-info(symbol=p.token)
    tell: p.token; p.token.price_usd; p.token.holders
    reply: The biggest pool on {v.slug} is for {p.token}, which trades at ${p.token.price_usd} and has {p.token.holders}
      holders.
