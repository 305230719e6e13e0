# A name never makes a tool a read by itself. It decides how much a run must show.
reading_verbs: [get, list, search, find, read, show, view, fetch, lookup, look, describe, query,
  count, check, inspect, browse, retrieve, return, calculate, compute, convert, compare, diff,
  validate, summarize, summarise, preview, peek, estimate, display, tell, give, filter, is, has]
writing_verbs: [create, add, insert, append, new, make, post, put, patch, write, save, store, set,
  update, edit, modify, change, rename, move, copy, replace, merge, apply, format, upsert, upload,
  import, send, notify, email, publish, submit, book, reserve, schedule, place, pay, charge, refund,
  transfer, deposit, withdraw, assign, mark, toggle, increment, complete, finish, approve, reject,
  start, run, execute, trigger, launch, deploy, commit, checkout, push, register, record, enable,
  lock, unlock, grant, invite, subscribe, ship, borrow, lend, renew, refresh, sync, init, stage]
# These are tried last, and never used to make data for other tools.
removing_verbs: [delete, remove, drop, clear, reset, cancel, purge, wipe, destroy, archive, close,
  revoke, disable, stop, kill, pop, unsubscribe, unmerge, truncate, empty, discard]
# A repeat of these leaves a record as it is, if they are seen to add no row.
overwriting_verbs: [set, update, put, replace, rename, assign, mark, enable, disable, lock, unlock,
  close, cancel, archive, delete, remove, revoke, unsubscribe]
# What these do leaves the server, so its state cannot show that a repeat is harmless.
sending_verbs: [send, resend, forward, reply, notify, email, publish, post, invite, remind,
  broadcast, escalate, pay, charge, refund]
# As the last word of a name, as in order_status.
reading_nouns: [status, details, detail, info, history, count, list, summary, stats, statistics,
  total, balance, level, tree, metadata]
# Arguments that name something which exists.
references: [id, uuid, key, sku, code, ref, number, isbn, from, to, source, old, parent, account,
  target, revision]
# Keys that say nothing of what a result holds.
wrappers: [result, item, data, value, content, record, row, entry, response, hit, match]

# Made-up values, for an argument that has one of the words. The first that fits is taken.
made_up:
  - words: [email, mail, recipient]
    values: ["{word}@example.com", "{word}.{word}@example.org"]
  - words: [url, uri, link, website]
    values: ["https://example.org/{word}"]
  - words: [phone, mobile]
    values: ["555-01{day}"]
  - words: [datetime, timestamp, at, start, end, when]
    values: ["2031-0{digit}-{day}T1{digit}:00:00Z"]
  - words: [date, day, due, deadline, birthday]
    values: ["2031-0{digit}-{day}"]
  - words: [time]
    values: ["1{digit}:30"]
  - words: [cell]
    values: ["B{digit}", "C{digit}", "D{day}"]
  - words: [city, town, location, place]
    values: [Graz, Lyon, Riga, Baku, Nice, Suva, York, Kobe, Doha, Bonn, Faro, Agra, Quito, Perth]
  - words: [color, colour]
    values: [red, green, blue, amber, violet, teal]
  - words: [text, body, content, message, note, comment, description, observation, insight, reason, summary]
    values: ["The {word} list is ready", "Check the {word} figures", "Ask about the {word} plan",
      "The {word} review is late", "Order more {word} samples"]
  - words: [title, subject, topic, headline]
    values: ["{Word} review", "{Word} plan", "{Word} budget", "{Word} workshop"]
  - words: [branch, slug, tag, label, username, type, kind, category]
    values: ["{word}", "{word}-{word}"]
  - words: [author, owner, assignee, person, customer, user, member, guest, contact, reader]
    values: [Ivo, Jo, Kim, Lea, Max, Nia, Oli, Pia, Raj, Sam, Tia, Uma, Vik, Wen, Yara, Zoe]
  - words: [name]
    values: ["{Word}", "{Word} {Word}"]
stock: [harbor, maple, copper, orchid, summit, lantern, meadow, granite, willow, falcon, cedar, delta,
  ember, fjord, ginger, hazel, indigo, juniper, kelp, lotus, marble, nectar, olive, pepper, quartz,
  raven, saffron, timber, velvet, walnut, almond, bamboo, coral, dune, fern, glacier, heron, ivory]
