builtin: true
about: An API gateway's routes, upstreams, consumers and keys.
system: >-
  You're the admin assistant for our public API gateway. A suspended consumer gets no new keys, whoever asks.
error: '{"name": "admin api error", "message": "{message}"}'
missing: "{record} '{value}' not found"
records:
  upstream:
    id: uuid
    name: [geocoder, forecasts, tiles, routing, places]
    timeout_ms: [2000, 5000, 8000]
  route:
    id: "rt_%%%%%%"
    path: [/v1/lookup, /v1/batch, /v1/status, /v1/export, /v2/lookup, /v2/batch, /v2/stream, /v2/usage, /beta/query,
      /beta/preview,
      /v3/query, /v3/batch, /v3/stream, /partner/feed, /partner/sync, /labs/demo]
    upstream: -> upstream
    methods: [[GET], [GET, POST], [POST]]
    _count: 11
  plan:
    slug, rate_per_min, monthly_eur: [[hobby, 60, 0], [starter, 300, 29], [growth, 1200, 149], [scale, 6000, 590]]
    _count: 4
  consumer:
    id: "c_#####"
    company: company
    plan: -> plan
    extra_calls: 0..20000 by 5000
    status, case, region: [[active, null, eu], [active, null, us], [suspended, AB-2291, eu], [active, null, apac],
      [active, null, latam], [suspended, AB-3047, us]]
    _count: 12
  key: {id: "key_%%%%%%%%", consumer: -> consumer, label: [backend, ios, android, reporting, legacy], _count: 24}
tools:
  gw-node-status: {reply: {version: 4.2.0, workers: 8, database: reachable}, doc: Health of the gateway node.}
  gw-reauthenticate: {renew: true, doc: Renew the admin token.}
  gw-list-upstreams: {list: upstream, doc: List upstream services.}
  gw-set-timeout: {update: upstream, by: upstream=name, with: timeout_ms, doc: "Set an upstream's timeout, by name."}
  gw-list-routes: {list: route, by: upstream_id?=upstream path?, show: id path methods upstream upstream_name=upstream.name,
    doc: List routes.}
  gw-create-route: {create: route, with: path upstream_id=upstream methods, unique: path, doc: Expose a path.}
  gw-repoint-route: {update: route, by: route_id=id, with: upstream_id=upstream, doc: Send a route to another upstream.}
  gw-delete-route: {delete: route, by: route_id=id, reply: 204 No Content, doc: Delete a route.}
  gw-list-plans: {list: plan, doc: Rate-limit plans and their prices.}
  gw-find-consumer: {list: consumer, by: company~, doc: Find consumers by company.}
  gw-change-plan: {update: consumer, by: consumer_id=id, with: plan, show: id plan, doc: Move a consumer to another plan.}
  gw-grant-calls: {update: consumer, by: consumer_id=id, with: calls+extra_calls, show: id extra_calls,
    doc: Grant calls beyond the plan.}
  gw-issue-key: {create: key, with: consumer_id=consumer label, doc: Issue an API key. The secret is mailed to the consumer.}
  gw-list-keys: {list: key, by: consumer_id=consumer, doc: A consumer's keys.}
  gw-revoke-key: {delete: key, by: key_id=id, reply: 204 No Content, doc: Revoke a key.}
tasks:
  behind:
    pick: r = route
    say: ["Which upstream serves {r.path}?", "name of the service behind {r.path}?"]
    do: gw-list-routes(path=r.path)
    tell: r.upstream.name
    reply: "{r.path} is served by the {r.upstream.name} upstream."
  timeout:
    pick: u = upstream; n = [10000, 12000, 15000]
    say: ["The {u.name} upstream keeps timing out. Give it {n} ms.", "raise the {u.name} timeout to {n}ms"]
    do: gw-set-timeout(upstream=u.name, timeout_ms=n)
    reply: "The timeout on the {u.name} upstream is now {n} ms."
  revoke:
    pick: k = key
    say: ["{k} was pasted in a public forum, revoke it", "Please revoke API key {k}."]
    do: gw-revoke-key(key_id=k)
    reply: "API key {k} has been revoked."
  expose:
    pick: n = new route
    say: ["Expose {n.path} on the {n.upstream.name} upstream, for GET only.",
      "new GET-only route {n.path} going to {n.upstream.name}"]
    do: gw-list-upstreams(); gw-create-route(path=n.path, upstream_id=n.upstream, methods=[GET])
    reply: "I created the route {n.path} to the {n.upstream.name} upstream, for GET only."
  issue:
    pick: c = consumer; t = [staging, data team, kiosk]
    say: ['{c.company} wants another key, labelled "{t}". Can you issue it?', 'issue a key for {c.company}, label "{t}"']
    do: gw-find-consumer(company=c.company)
    cases:
      - {if: c.status = suspended, refuse: true,
        reply: "I didn't issue the key: {c.company} is suspended, and suspended consumers get no new keys."}
      - {do: "gw-issue-key(consumer_id=c, label=t)", reply: '{c.company} has been issued a new key labelled "{t}".'}
  upsize:
    pick: n = [200, 1000, 2500]; p = plan where rate_per_min >= n lowest monthly_eur;
      c = consumer if status = active and plan != p.slug
    say: ["{c.company} expects {n} requests a minute. Put them on the cheapest plan that allows it, and tell me its monthly
      price.",
      "move {c.company} to the cheapest plan good for {n} req/min. what does it cost a month?"]
    do: gw-find-consumer(company=c.company); gw-list-plans(); gw-change-plan(consumer_id=c, plan=p)
    tell: p.monthly_eur
    reply: "{c.company} is now on the {p.slug} plan, the cheapest that allows {n} requests a minute. It costs
      €{p.monthly_eur} a month."
    then: {say: "Throw in 10000 extra calls as well.", do: "gw-grant-calls(consumer_id=c, calls=10000)",
      reply: "I've granted {c.company} 10000 extra calls as well."}
  rekey:
    pick: c = consumer if status = active; ks = all key where consumer = c
    say: ['{c.company} had a laptop stolen. Revoke all their keys, then issue one labelled "replacement".',
      'revoke every key of {c.company} and make them a fresh one, label "replacement"']
    do: gw-find-consumer(company=c.company); gw-list-keys(consumer_id=c); gw-revoke-key(key_id=ks);
      gw-issue-key(consumer_id=c, label=replacement)
    reply: 'I revoked all the old keys of {c.company} and issued a new one labelled "replacement".'
  migrate:
    pick: a = upstream; b = upstream if id != a.id; rs = all route where upstream = a
    say: ["We're merging {a.name} into {b.name}. Repoint all its routes.",
      "every route on {a.name} should go to {b.name} instead"]
    do: gw-list-upstreams(); gw-list-routes(upstream_id=a); gw-repoint-route(route_id=rs, upstream_id=b)
    reply: "All the routes that were on {a.name} now go to {b.name}: {rs.path}."
  apology:
    pick: c = consumer if status = active; n = 5000..25000 by 5000
    say: ["Grant {c.company} {n} extra calls to make up for the outage.",
      "{n} more extra calls for {c.company}, sales approved it"]
    do: gw-find-consumer(company=c.company); gw-grant-calls(consumer_id=c, calls=n)
    reply: "{c.company} has been granted {n} extra calls."
