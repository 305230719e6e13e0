builtin: true
about: Hosted DNS zones and their records.
results: table
error: "ERROR: {message}"
missing: "NXRESOURCE: no {record} {value}"
records:
  zone:
    id: "Z@@##@@##"
    apex: [larkfield.example, tidepool.example, brassowl.example, northquay.example, figandfern.example]
    nameserver: "ns##.dnshost.example"
  record:
    id: "rr-%%%%%%"
    zone: -> zone
    host: [www, api, shop, mail, vpn, blog, docs, status, cdn, auth, git, wiki, intranet, files, chat, crm, jobs, help,
      beta, admin, media, search, events, portal]
    content: "203.0.113.1##"
    ttl_s: [300, 900, 1800, 3600, 14400, 86400]
    _count: 17
  txt:
    id: "tx-%%%%%%"
    zone: -> zone
    text: "site-verification=%%%%%%%%"
    _count: 6
tools:
  zone-list: {list: zone, by: name?~apex, doc: List hosted zones.}
  a-record-list: {list: record, by: zone-id=zone host?, show: id host content ttl_s, doc: List the A records of a zone.}
  a-record-add:
    {create: record, with: zone-id=zone host address=content ttl=ttl_s, reply: "created {id}",
     notes: {host: "The label only, without the zone's name", ttl: Seconds}, doc: Add an A record. A host may have several.}
  a-record-edit: {update: record, by: id, with: address?=content ttl?=ttl_s, reply: "updated {id}", doc: Change an A record.}
  a-record-remove: {delete: record, by: id, reply: "removed {id}", doc: Remove an A record.}
  txt-add: {create: txt, with: zone-id=zone value=text, reply: "created {id}", doc: Add a TXT record at the zone's apex.}
  txt-dig:
    {list: txt, by: domain=zone.apex, show: text, lag: true, results: text,
     doc: "Ask a public resolver for a domain's TXT values. It caches, so a new record can take a second query to appear."}
tasks:
  nameserver:
    pick: z = zone
    say: ["Which nameserver hosts {z.apex}?", "The registrar's form wants the NS for {z.apex}. What do I put?"]
    do: zone-list(name=z.apex)
    tell: z.nameserver
    reply: The nameserver for {z.apex} is {z.nameserver}.
  remove_by_id:
    pick: r = record
    say: ["delete A record {r.id}, the box behind it is gone", "The audit flagged A record {r.id} as dangling. Please remove it."]
    do: a-record-remove(id=r)
    reply: I removed A record {r.id}.
  where:
    pick: r = record
    say: ["Where does {r.host}.{r.zone.apex} point, and what is its TTL in seconds?",
      "ip and ttl (secs) of {r.host}.{r.zone.apex}?"]
    do: zone-list(name=r.zone.apex); a-record-list(zone-id=r.zone, host=r.host)
    tell: r.content; r.ttl_s
    reply: "{r.host}.{r.zone.apex} points to {r.content}, with a TTL of {r.ttl_s} seconds."
    then:
      say: We move that server tomorrow. Bring the TTL down to 60 seconds.
      do: a-record-edit(id=r, ttl=60)
      reply: The TTL of {r.host}.{r.zone.apex} is now 60 seconds.
  add:
    pick: z = zone; n = new record; ip = 198.51.100.1#
    say: ["Add an A record for {n.host}.{z.apex} pointing at {ip}, TTL {n.ttl_s} seconds.",
      "new host {n.host}.{z.apex} -> {ip}, ttl {n.ttl_s}. thanks"]
    do: zone-list(name=z.apex); a-record-add(zone-id=z, host=n.host, address=ip, ttl=n.ttl_s)
    reply: I added an A record for {n.host}.{z.apex} pointing at {ip}, with a TTL of {n.ttl_s} seconds.
  verify:
    pick: z = zone; v = owner-proof-%%%%%%%%%%
    say: ['Our mail provider wants a TXT record "{v}" on {z.apex}. Please add it.',
      'Put "{v}" in a TXT at the apex of {z.apex}, so we can prove we own it.']
    do: zone-list(name=z.apex); txt-add(zone-id=z, value=v)
    reply: The TXT record "{v}" has been added at the apex of {z.apex}.
  lower_ttls:
    pick: z = zone; rs = all record where zone = z and ttl_s > 900; t = [60, 120, 240]
    say: ["Ahead of the migration, every A record in {z.apex} with a TTL above 900 seconds should get a TTL of {t}.",
      "{z.apex}: set ttl to {t}s on any A record that's over 900s now"]
    do: zone-list(name=z.apex); a-record-list(zone-id=z); a-record-edit(id=rs, ttl=t)
    reply: "Every A record in {z.apex} that had a TTL above 900 seconds now has one of {t} seconds: {rs.host}."
  twin:
    pick: r = record; z = zone if id != r.zone; n = new record
    say: ["Create {n.host}.{z.apex} with the same address and TTL as {r.host}.{r.zone.apex}.",
      "We need an A record {n.host}.{z.apex}. Copy the IP and the TTL from {r.host}.{r.zone.apex}."]
    do: zone-list(); a-record-list(zone-id=r.zone, host=r.host);
      a-record-add(zone-id=z, host=n.host, address=r.content, ttl=r.ttl_s)
    reply: I created {n.host}.{z.apex} with address {r.content} and a TTL of {r.ttl_s} seconds, the same as
      {r.host}.{r.zone.apex}.
  cutover:
    pick: z = zone; ip = 198.51.100.2#; r = record if zone = z
    say: ["We're moving {r.host}.{z.apex} to {ip}. Repoint it, and keep the old server reachable as old-{r.host}, TTL 300.",
      "point {r.host}.{z.apex} at {ip}, and add old-{r.host} (ttl 300) for the address it has now"]
    do: zone-list(name=z.apex); a-record-list(zone-id=z, host=r.host); a-record-add(zone-id=z, host='old-{r.host}',
      address=r.content, ttl=300); a-record-edit(id=r, address=ip)
    reply: "{r.host}.{z.apex} now points at {ip}, and I added old-{r.host}.{z.apex} for its previous address, with a TTL of
      300 seconds."
