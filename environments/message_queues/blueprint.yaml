builtin: true
about: A message broker's queues, consumers and dead letters.
system: You're connected to the production broker. Every message that is published gets consumed, so be exact.
results: xml
error: "<error>{message}</error>"
missing: "NOT_FOUND - no {record} '{value}' in vhost '/'"
records:
  queue:
    name: [orders.created, orders.cancelled, email.outbound, email.bounces, images.resize, images.scan, invoices.render]
    depth: 40..9000
    consumers: 1..6
    oldestAgeSec: [12, 95, 340, 510, 980, 1377, 1720]
  message: {messageId: uuid, queue: -> queue, body: ["ref=1042", "ref=2210", "ref=3981", "ref=4475"], priority: normal | high,
    _count: 4}
  deadLetter:
    id: "dl-#####"
    queue: -> queue
    reason: rejected | expired | maxRetries
    body: "ref=#####"
    state: [parked]
    _count: 17
tools:
  listQueues: {list: queue, by: contains?~name, show: name depth, doc: Queue names and depths.}
  getQueueAttributes: {get: queue, by: queueName=name, doc: "Depth, consumers and the age of the oldest message."}
  addConsumers: {update: queue, by: queueName=name, with: count+consumers, show: name consumers,
    doc: Start more consumer processes.}
  publish:
    {create: message, with: queueName=queue message.body=body message.priority=priority deduplicationId?=@key, show: messageId,
     set: queue.depth = queue.depth + 1, doc: Publish a message. The broker drops repeats of a deduplicationId.}
  peekPublished:
    {list: message, by: queueName=queue, lag: true,
     doc: Messages published by hand. Read from a replica that can be one call behind.}
  listDeadLetters: {list: deadLetter, by: queueName=queue reason?, where: state = parked, show: id reason body,
    doc: Parked dead letters.}
  redrive:
    {update: deadLetter, by: id, set: state = redriven; queue.depth = queue.depth + 1, show: id state,
     refuse: {state != parked: "{id} has already been redriven"}, doc: Put a dead letter back on its queue.}
  dropDeadLetter: {delete: deadLetter, by: id, show: id, doc: Discard a dead letter.}
  reconnect: {renew: true, doc: Reopen the connection with fresh credentials.}
tasks:
  state:
    pick: q = queue
    say: ["How deep is {q}, and how many seconds old is its oldest message?", "how backed up is {q}? depth, and age of the oldest
      message in seconds"]
    do: getQueueAttributes(queueName=q)
    tell: q.depth; q.oldestAgeSec
    reply: "{q} is {q.depth} messages deep, and its oldest message is {q.oldestAgeSec} seconds old."
  publish:
    pick: q = queue; b = [ref=70215, ref=88340, ref=91577]; p = normal | high
    say: ['Publish "{b}" to {q} at {p} priority.', 'send a {p} priority message on {q}, body "{b}"']
    do: publish(queueName=q, message.body=b, message.priority=p)
    reply: Published "{b}" to {q} at {p} priority.
  more_workers:
    pick: q = queue; n = 2..4
    say: ["Start {n} more consumers on {q}.", "{q} is falling behind, add {n} consumers"]
    do: addConsumers(queueName=q, count=n)
    reply: I started {n} more consumers on {q}.
  worst:
    pick: q = queue highest depth; n = 2..5
    say: ["Add {n} consumers to whichever queue is deepest. Which one is it?",
      "which queue has the biggest backlog? give it {n} more consumers"]
    do: listQueues(); addConsumers(queueName=q, count=n)
    tell: q.name
    reply: The deepest queue is {q.name}, with {q.depth} messages. I added {n} consumers to it.
  if_stale:
    pick: q = queue; s = [600, 900]
    say: ["If the oldest message in {q} is over {s} seconds old, add 2 consumers. If not, how old is it?",
      "give {q} 2 more consumers if it's over {s}s behind. otherwise let me know how many seconds behind it is"]
    do: getQueueAttributes(queueName=q)
    cases:
      - if: q.oldestAgeSec > s
        do: "addConsumers(queueName=q, count=2)"
        reply: The oldest message in {q} was {q.oldestAgeSec} seconds old, which is over {s}, so I added 2 consumers.
      - tell: q.oldestAgeSec
        reply: The oldest message in {q} is {q.oldestAgeSec} seconds old. That isn't over {s}, so I added no consumers.
  one_letter:
    pick: d = deadLetter
    say: ['The message "{d.body}" never made it through {d.queue}. Find me its dead letter id for the ticket.',
      'which dead letter on {d.queue} is "{d.body}"? I need the id for the incident notes']
    do: listDeadLetters(queueName=d.queue)
    tell: d.id
    reply: '"{d.body}" is dead letter {d.id} on {d.queue}.'
    then: {say: Put it back on the queue., do: redrive(id=d), reply: "I put {d.id} back on {d.queue}."}
  redrive_all:
    pick: q = queue; ds = all deadLetter where queue = q.name
    say: ["The consumer bug is fixed. Redrive all dead letters of {q} and add 1 consumer to help.",
      "requeue every dead letter on {q}, plus start 1 extra consumer"]
    do: listDeadLetters(queueName=q); redrive(id=ds); addConsumers(queueName=q, count=1)
    reply: I redrove the dead letters on {q} ({ds.id}) and started 1 extra consumer.
  jump_queue:
    pick: d = deadLetter
    say: ["Republish the body of {d} to its queue, {d.queue}, as a new high priority message. Then discard the dead letter.",
      "{d} on {d.queue} can't wait in line. Publish its body there afresh at high priority and drop the dead letter."]
    do: listDeadLetters(queueName=d.queue); publish(queueName=d.queue, message.body=d.body, message.priority=high);
      dropDeadLetter(id=d)
    reply: I republished "{d.body}" to {d.queue} as a new high priority message and discarded dead letter {d}.
  fan_out:
    pick: a = queue; b = queue if name != a.name; n = 2..3; t = [canary=a1, canary=b7]
    say: ['{a} and {b} are both backing up. Add {n} consumers to each, then send each a normal priority test message, "{t}".',
      'add {n} consumers to {a} and to {b}, then publish "{t}" to both at normal priority as a canary']
    do: addConsumers(queueName=a, count=n); addConsumers(queueName=b, count=n);
      publish(queueName=a, message.body=t, message.priority=normal); publish(queueName=b, message.body=t, message.priority=normal)
    reply: '{a} and {b} each have {n} more consumers, and I published "{t}" to both at normal priority.'
