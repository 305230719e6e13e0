builtin: true
about: Passages in a vector store behind a help centre's chatbot.
system: You curate the passages that our support chatbot retrieves. Duplicates crowd out other results.
wrap: result
error: '{"status": {"error": "{message}"}}'
missing: "Not found: {record} {value}"
records:
  collection:
    name: [helpdesk_live, helpdesk_draft, partner_bot]
    dimensions: [384, 768, 1536]
    embedder: [mini-embed-3, polyglot-base, deep-embed-xl]
    _count: 3
  point:
    id: uuid
    text, source, collection: [[Refunds take five working days., refunds.md, helpdesk_live],
      [Gift cards cannot be refunded., refunds.md, helpdesk_live], [Returns are free within a month., refunds.md, helpdesk_live],
      [Express parcels arrive next day., shipping.md, helpdesk_live], [We do not ship to PO boxes., shipping.md, helpdesk_live],
      [Reset links last one hour., account.md, helpdesk_live], [Usernames cannot be changed., account.md, helpdesk_live],
      [Loyalty points expire yearly., rewards.md, helpdesk_draft], [Referrals earn ten euros., rewards.md, helpdesk_draft],
      [Batteries have a short warranty., warranty.md, helpdesk_draft], [Repairs need a receipt., warranty.md, helpdesk_draft],
      [Commission is paid monthly., payouts.md, partner_bot], [Invoices must show a VAT id., payouts.md, partner_bot]]
    hits_7d: 14..960
tools:
  describe_collection: {get: collection, by: collection=name, doc: Vector size and embedding model of a collection.}
  query_points:
    {list: point, by: collection query?~text filter.source?=source, show: id text source hits_7d,
     doc: "Find passages by keyword, by source file, or both."}
  count_points: {count: point, by: collection, doc: The exact number of passages in a collection.}
  insert_point:
    {create: point, with: collection text payload.source=source operation_id?=@key, set: hits_7d = 0, show: id,
     doc: Embed a passage and store it under a new id. An operation_id is applied only once.}
  delete_point: {delete: point, by: id, reply: acknowledged, doc: Delete a passage.}
tasks:
  setup:
    pick: c = collection
    say: ["Which embedding model does {c} use, and how many dimensions?", "embedder and vector size for {c}"]
    do: describe_collection(collection=c)
    tell: c.embedder; c.dimensions
    reply: "{c.name} uses {c.embedder}, with {c.dimensions} dimensions."
  provenance:
    pick: p = point
    say: ['The bot said "{p.text}" Which source file in {p.collection} is that from?',
      'source file of "{p.text}" in {p.collection}?']
    do: query_points(collection=p.collection, query=p.text)
    tell: p.source
    reply: That passage comes from {p.source}.
  add:
    pick: c = collection; t = [Phone lines open at eight., Chat is closed on Sundays., We answer email in a day.]
    say: ['Add "{t}" to {c}, with contact.md as its source.', 'new passage for {c} (source contact.md): "{t}"']
    do: insert_point(collection=c, text=t, payload.source='contact.md')
    reply: I added "{t}" to {c.name}, with contact.md as its source.
    then: {say: "How many passages does that collection have now?", do: n = count_points(collection=c), tell: n.count,
      reply: "{c.name} now has {n.count} passages."}
  retract:
    pick: p = point
    say: ['"{p.text}" is no longer true. Take it out of {p.collection}.', 'delete the passage "{p.text}" from {p.collection}']
    do: query_points(collection=p.collection, query=p.text); delete_point(id=p)
    reply: The passage "{p.text}" is deleted from {p.collection}.
  top:
    pick: c = collection; p = point where collection = c.name highest hits_7d
    say: ["How many hits did the most retrieved passage in {c} get this week, and which file is it from?",
      "top passage of {c} by hits: source file and hit count"]
    do: query_points(collection=c)
    tell: p.hits_7d; p.source
    reply: The most retrieved passage in {c.name} is from {p.source} and got {p.hits_7d} hits in the last 7 days.
  drop_file:
    pick: s = ['refunds.md', 'shipping.md', 'account.md']; ps = all point where collection = helpdesk_live and source = s
    say: ["{s} is being rewritten. Remove all its passages from helpdesk_live.", "purge everything from {s} out of helpdesk_live"]
    do: query_points(collection=helpdesk_live, filter.source=s); delete_point(id=ps)
    reply: All the passages from {s} are removed from helpdesk_live.
  share:
    pick: s = ['refunds.md', 'shipping.md', 'account.md']; ps = all point where collection = helpdesk_live and source = s
    say: ["Partners ask the same things. Copy the {s} passages from helpdesk_live into partner_bot, keeping their source.",
      "copy the {s} passages from helpdesk_live over to partner_bot, same text and source"]
    do: query_points(collection=helpdesk_live, filter.source=s);
      insert_point(collection=partner_bot, text=ps.text, payload.source=s)
    reply: I copied the {s} passages from helpdesk_live into partner_bot, with the same text and source.
  reword:
    pick: p = point; t = [This policy is under review., Please ask an agent about this.]
    say: ['In {p.collection}, replace "{p.text}" with "{t}" under the same source.',
      'swap the passage "{p.text}" in {p.collection} for "{t}" (same source)']
    do: query_points(collection=p.collection, query=p.text); delete_point(id=p);
      insert_point(collection=p.collection, text=t, payload.source=p.source)
    reply: In {p.collection}, I replaced "{p.text}" with "{t}" and kept {p.source} as the source.
  publish:
    pick: p = point if collection = helpdesk_draft
    say: ['"{p.text}" is approved. Move it from helpdesk_draft to helpdesk_live, with the same source.',
      'move "{p.text}" out of helpdesk_draft and into helpdesk_live (keep its source)']
    do: query_points(collection=helpdesk_draft, query=p.text);
      insert_point(collection=helpdesk_live, text=p.text, payload.source=p.source); delete_point(id=p)
    reply: '"{p.text}" is now in helpdesk_live and out of helpdesk_draft, with {p.source} still as its source.'
  release_file:
    pick: s = ['rewards.md', 'warranty.md']; c = [helpdesk_live, partner_bot];
      ps = all point where collection = helpdesk_draft and source = s
    say: ["Move all the {s} passages from helpdesk_draft to {c}, source unchanged.",
      "{s} is signed off. Its passages go into {c} with the same source, and out of helpdesk_draft."]
    do: query_points(collection=helpdesk_draft, filter.source=s); insert_point(collection=c, text=ps.text, payload.source=s);
      delete_point(id=ps)
    reply: I moved all the {s} passages from helpdesk_draft to {c}, with their source unchanged.
  rewrite:
    pick: s = ['refunds.md', 'shipping.md', 'account.md']; ps = all point where collection = helpdesk_live and source = s; t =
      [This policy is under review., Please ask an agent about this.]
    say: ['{s} is out of date. Replace all its passages in helpdesk_live with a single one, "{t}", under the same source.',
      'pull everything from {s} out of helpdesk_live and put in one placeholder with that source: "{t}"']
    do: query_points(collection=helpdesk_live, filter.source=s); delete_point(id=ps); insert_point(collection=helpdesk_live,
      text=t, payload.source=s)
    reply: 'The old {s} passages are gone from helpdesk_live. In their place is a single one with the same source: "{t}"'
