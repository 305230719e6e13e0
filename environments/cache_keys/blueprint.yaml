builtin: true
about: Counters in an in-memory key-value cache.
system: These counters must never go below zero. Read a counter before subtracting 100 or more from it.
results: text
error: "(error) ERR {message}"
missing: no such key '{value}'
records:
  entry:
    key: ["credits:ada", "credits:bo", "credits:chen", "stock:mug", "stock:cap", "stock:tote", "seats:jazz", "seats:opera",
      "quota:maps", "quota:geocode", "quota:routing", "votes:red", "votes:teal", "votes:amber"]
    value: 12..480
    ttl_seconds: 600..86400 by 600
tools:
  GET: {get: entry, by: key, doc: Value and time to live of a key.}
  SCAN: {list: entry, by: match?~key cursor?=@cursor, page_size: 6, show: key, notes: {match: A substring},
    doc: Iterate over key names.}
  INCRBY: {update: entry, by: key, with: increment+value, reply: "(integer) {value}", doc: Add to a counter.}
  DECRBY: {update: entry, by: key, with: decrement-value, reply: "(integer) {value}", doc: Subtract from a counter.}
  EXPIRE: {update: entry, by: key, with: seconds=ttl_seconds, reply: OK, doc: Set the time to live.}
tasks:
  read:
    pick: e = entry
    say: ["value of {e}?", "What is the cache holding for {e} right now?"]
    do: GET(key=e)
    tell: e.value
    reply: "{e} currently holds {e.value}."
  credit:
    pick: e = entry if key ~ credits; n = 5..50 by 5
    say: ["Goodwill gesture: add {n} to {e}. What's it at afterwards?", "bump {e} by {n} and tell me the result"]
    do: r = INCRBY(key=e, increment=n)
    tell: r.value
    reply: "I added {n} to {e}, which brings it to {r.value}."
    then: {say: "And give it a TTL of 3600.", do: "EXPIRE(key=e, seconds=3600)",
      reply: "The TTL of {e} is now 3600 seconds."}
  breakage:
    pick: e = entry if key ~ stock; n = 2..9
    say: ["The warehouse wrote off {n} units. Take them off {e}.", "{e} minus {n} please"]
    do: DECRBY(key=e, decrement=n)
    reply: "Took {n} off {e}."
  guarded:
    pick: e = entry; n = 150..350 by 25
    say: ["Subtract {n} from {e}.", "take {n} off {e} please"]
    do: GET(key=e)
    cases:
      - {if: e.value < n, refuse: true,
        reply: "I didn't subtract {n}: {e} is only at {e.value}, and it must not go below zero."}
      - {do: "DECRBY(key=e, decrement=n)", reply: "I subtracted {n} from {e}."}
  move:
    pick: p = [credits, quota, votes]; a = entry if key ~ p; b = entry if key ~ p and key != a.key; n = 3..11
    say: ["Move {n} from {a} to {b}.", "{n} got counted under {a} but belong to {b}. Fix both counters."]
    do: DECRBY(key=a, decrement=n); INCRBY(key=b, increment=n)
    reply: "Moved {n} from {a} to {b}."
  dump:
    pick: p = [credits, stock, quota, votes, seats]; es = all entry where key ~ p
    say: ["Give me the value of every {p}:* key.", "what are all the counters under the {p} prefix at?"]
    do: SCAN(match=p); GET(key=es)
    tell: es.value
    reply: "The counters {es.key} are at {es.value}, respectively."
  bonus:
    pick: p = [credits, stock, quota]; es = all entry where key ~ p; n = 20..100 by 20
    say: ["Add {n} to each of the {p}:* keys.", "every counter with the prefix {p} goes up by {n}"]
    do: SCAN(match=p); INCRBY(key=es, increment=n)
    reply: "Each of {es.key} has gone up by {n}."
  align:
    pick: p = [credits, stock, quota, votes, seats]; a = entry if key ~ p; b = entry if key ~ p and ttl_seconds != a.ttl_seconds
    say: ["Give {b} the same TTL as {a}.", "{b} should expire together with {a}. Copy the TTL over."]
    do: GET(key=a); EXPIRE(key=b, seconds=a.ttl_seconds)
    reply: "{b} now has a TTL of {a.ttl_seconds} seconds, copied from {a}."
  keep_alive:
    pick: p = [credits, stock, quota, votes]; es = all entry where key ~ p; t = [90000, 172800, 604800]
    say: ["The {p}:* keys keep expiring on us. Set the TTL of each to {t} seconds.", "set ttl {t} on all the {p}:* keys"]
    do: SCAN(match=p); EXPIRE(key=es, seconds=t)
    reply: "I set the TTL to {t} seconds on {es.key}."
