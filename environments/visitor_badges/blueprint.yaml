builtin: true
about: A reception desk's list of visitors and its badge printer.
system: |
  You're on the front desk. Nobody whose NDA is unsigned gets signed in or gets a badge.
  In that case tell me who their host is, and I'll ring them.
results: text
error: "Sorry - {message}"
records:
  visit:
    code: "@@@-###"
    guest: person
    firm: company
    host: person
    day: date 0..1
    nda: [signed, unsigned]
    state: expected | expected | expected | on_site | left
    _if: state = expected
    _count: 26
  badge: {number: 2000..2999, visit: -> visit, zone: lobby | offices | labs, _count: 0}
tools:
  visitors: {list: visit, by: guest?~ host?~, doc: Look up visits by the guest's or the host's name.}
  preregister:
    {create: visit, with: guest firm host day, set: state = expected; nda = unsigned, reply: "Entry code {code}",
     doc: Put a visitor on the list.}
  mark: {update: visit, by: code, with: state, reply: "{guest}: {state}", doc: "Sign a visitor in (on_site) or out (left)."}
  print_badge: {create: badge, with: code=visit zone, reply: "Printing badge {number}",
    doc: Print a badge. Each one is a live door pass.}
  strike: {delete: visit, by: code, reply: "Removed {guest}", doc: Take a visit off the list.}
tasks:
  host:
    pick: v = visit
    say: ["Who is {v.guest} coming to see?", "got a call about {v.guest}, who's their host?"]
    do: visitors(guest=v.guest)
    tell: v.host
    reply: "{v.guest}'s host is {v.host}."
  register:
    pick: n = new visit; d = date 1..4
    say: ["{n.host} expects {n.guest} of {n.firm} on {d}. List them and give me the entry code.",
      "visitor for {d}: {n.guest}, {n.firm}, host {n.host}. add them and send me the entry code"]
    do: v = preregister(guest=n.guest, firm=n.firm, host=n.host, day=d)
    tell: v.code
    reply: "{n.guest} of {n.firm} is on the list to see {n.host} on {d}. The entry code is {v.code}."
  cancelled:
    pick: v = visit
    say: ["Visit {v.code} is off. Remove it.", "take {v.code} off the list, they're ill"]
    do: strike(code=v)
    reply: I took visit {v.code} off the list.
  arrive:
    pick: v = visit if day = today; z = [offices, labs]
    say: ["{v.guest} is here. Sign them in and print a badge for the {z}.", "sign in {v.guest}, badge for the {z}"]
    do: visitors(guest=v.guest)
    cases:
      - {if: v.nda = unsigned, refuse: true, tell: v.host,
        reply: "I haven't signed {v.guest} in or printed a badge, because their NDA is {v.nda}. The host to ring is
          {v.host}."}
      - do: mark(code=v, state=on_site); print_badge(code=v, zone=z)
        reply: "{v.guest} is signed in, and their badge for the {z} is printing."
  colleague:
    pick: v = visit; p = person
    say: ["{v.guest} is bringing a colleague, {p}. Same firm, host and day. Add them to the list.",
      "Preregister {p} with the same details as {v.guest}."]
    do: visitors(guest=v.guest); preregister(guest=p, firm=v.firm, host=v.host, day=v.day)
    reply: I added {p} of {v.firm} to the list, to see {v.host} on {v.day}, the same as {v.guest}.
  code:
    pick: v = visit; d = date 7..11
    say: ["{v.guest} lost the email with their entry code. What is it?", "entry code for {v.guest}?"]
    do: visitors(guest=v.guest)
    tell: v.code
    reply: The entry code for {v.guest} is {v.code}.
    then:
      say: They're coming a second time on {d}, same host. Put that on as well.
      do: preregister(guest=v.guest, firm=v.firm, host=v.host, day=d)
      reply: A second visit is on the list for {v.guest} on {d}, again with {v.host}.
  rush:
    pick: a = visit if day = today and nda = signed; b = visit if day = today and nda = signed and code != a
    say: ["{a.guest} and {b.guest} just walked in. Sign both in, lobby badges.",
      "queue at the desk! sign in + lobby badge: {a.guest}, {b.guest}"]
    do: visitors(guest=a.guest); visitors(guest=b.guest); mark(code=a, state=on_site); mark(code=b, state=on_site);
      print_badge(code=a, zone=lobby); print_badge(code=b, zone=lobby)
    reply: "{a.guest} and {b.guest} are both signed in, and their lobby badges are printing."
  two_off:
    pick: a = visit; b = visit if code != a and day = a.day
    say: ["{a.guest} and {b.guest} have both cancelled. Take them off the list.",
      "trains are out, so remove the visits of {a.guest} and {b.guest}"]
    do: visitors(guest=a.guest); visitors(guest=b.guest); strike(code=a); strike(code=b)
    reply: Both {a.guest} and {b.guest} are off the list.
