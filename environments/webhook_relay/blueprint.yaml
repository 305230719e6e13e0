builtin: true
about: Outgoing webhooks, their endpoints and delivery attempts.
system: Receivers don't always deduplicate, so a replay that is sent twice may be processed twice.
wrap: data
error: '{"code": "relay_error", "detail": "{message}"}'
records:
  endpoint:
    id: "ep_%%%%%%%%"
    name: [Warehouse, Accounting, Newsletter, Fraud checks, Data lake, Support desk]
    url: "https://hooks.example.com/{name:slug}"
    events: [[order.paid], [order.paid, order.refunded], [order.paid, order.shipped]]
    paused: [false]
  delivery:
    id: "msg_%%%%%%%%%%"
    endpoint: -> endpoint
    order: "SO-#####"
    outcome, responseCode: [[delivered, 200], [failed, 500], [failed, 502], [delivered, 204], [failed, 410], [failed, 429],
      [delivered, 200]]
    attempts: 3..12
    _count: 24
  ping: {id: "png_%%%%%%", endpoint: -> endpoint, sentAt: now, _count: 2}
tools:
  endpointList: {list: endpoint, doc: Returns every endpoint that is subscribed to events.}
  endpointCreate:
    {create: endpoint, with: name url eventTypes=events idempotencyKey?=@key, set: paused = false,
     doc: Subscribes a new URL. Pass an idempotencyKey to make retries safe.}
  endpointPatch: {update: endpoint, by: endpointId=id, with: url? paused?, doc: "Changes an endpoint's URL, or pauses it."}
  endpointPing: {create: ping, with: endpointId=endpoint, reply: "Ping {id} sent.",
    doc: Sends a test event. Pings are not logged.}
  deliveryList:
    {list: delivery, by: endpointId?=endpoint outcome? order? iterator?=@cursor, page_size: 5, show: id endpoint order outcome,
     notes: {outcome: "delivered, failed or queued"}, doc: Lists recent deliveries.}
  deliveryGet: {get: delivery, by: messageId=id, doc: "Returns one delivery, with the receiver's last response code."}
  deliveryReplay:
    {update: delivery, by: messageId=id, set: attempts = attempts + 1; outcome = queued, show: id outcome,
     doc: Queues a delivery again.}
  deliveryResend: {like: deliveryReplay, by: id, doc: "The v1 name for a replay, still supported."}
tasks:
  code:
    pick: d = delivery
    say: ["What response code did {d} get?", "http status the receiver gave for {d}?"]
    do: deliveryGet(messageId=d)
    tell: d.responseCode
    reply: The receiver's last response code for {d.id} was {d.responseCode}.
  replay:
    pick: d = delivery if outcome = failed and responseCode != 410
    say: ["Their side is back up, replay {d}.", "send {d} again"]
    do: deliveryReplay(messageId=d)
    reply: Delivery {d.id} is queued for replay.
  subscribe:
    pick: n = [Loyalty, Courier, Forecasting]; u = https://in.example.org/%%%%%%
    say: ['Add an endpoint named "{n}" at {u} for order.paid and order.refunded.',
      'subscribe {u} to order.paid and order.refunded, name it "{n}"']
    do: e = endpointCreate(name=n, url=u, eventTypes=['order.paid', 'order.refunded'])
    reply: I added the endpoint "{n}" at {u}, subscribed to order.paid and order.refunded.
    then: {say: Send it a test event., do: endpointPing(endpointId=e.id),
      reply: "A test event has been sent to the {n} endpoint."}
  moved:
    pick: e = endpoint; u = https://new.example.net/hook/####
    say: ["{e.name} has moved its webhook to {u}. Update it and send a test ping.",
      "point the {e.name} endpoint at {u}, then ping it"]
    do: endpointList(); endpointPatch(endpointId=e, url=u); endpointPing(endpointId=e)
    reply: The {e.name} endpoint now points at {u}, and I sent it a test ping.
  by_order:
    pick: d = delivery if outcome = failed and responseCode != 410
    say: ["The webhook for order {d.order} failed. What status did the receiver answer with?",
      "what response code did we get on the hook for {d.order}?"]
    do: deliveryList(order=d.order); deliveryGet(messageId=d)
    tell: d.responseCode
    reply: The receiver answered the webhook for order {d.order} with status {d.responseCode}.
    then: {say: "That should have cleared by now. Replay it.", do: deliveryReplay(messageId=d),
      reply: "I queued the webhook for {d.order} for replay."}
  catch_up:
    pick: e = endpoint; ds = all delivery where endpoint = e and outcome = failed
    say: ["{e.name} was down overnight. Replay all its failed deliveries.",
      "resend everything that failed for the {e.name} endpoint"]
    do: endpointList(); deliveryList(endpointId=e, outcome=failed); deliveryReplay(messageId=ds)
    reply: All the failed deliveries to {e.name} are queued for replay. They are for orders {ds.order}.
  pause:
    pick: e = endpoint; ds = all delivery where endpoint = e and outcome = failed
    say: ["Pause the {e.name} endpoint, and list the order numbers whose deliveries to it failed.",
      "which orders failed to reach {e.name}? also pause that endpoint"]
    do: endpointList(); deliveryList(endpointId=e, outcome=failed); endpointPatch(endpointId=e, paused=true)
    tell: ds.order
    reply: I paused the {e.name} endpoint. Deliveries to it failed for orders {ds.order}.
  two_orders:
    pick: a = delivery if outcome = failed and responseCode != 410;
      b = delivery if outcome = failed and responseCode != 410 and id != a.id
    say: ["The webhooks for orders {a.order} and {b.order} never arrived. Replay both.",
      "resend the hooks of {a.order} and {b.order}"]
    do: deliveryList(order=a.order); deliveryList(order=b.order); deliveryReplay(messageId=a); deliveryReplay(messageId=b)
    reply: Both webhooks, for orders {a.order} and {b.order}, are queued for replay.
  new_home:
    pick: e = endpoint; ds = all delivery where endpoint = e and outcome = failed; u = https://rx.example.net/####
    say: ["{e.name} changed its URL to {u} without telling us. Fix the endpoint, then replay what failed on it.",
      "set the {e.name} endpoint to {u} and afterwards resend its failed deliveries"]
    do: endpointList(); endpointPatch(endpointId=e, url=u); deliveryList(endpointId=e, outcome=failed);
      deliveryReplay(messageId=ds)
    reply: I set the {e.name} endpoint to {u}, then queued its failed deliveries for replay (orders {ds.order}).
