builtin: true
about: A car hire firm's branches, rates and reservations.
system: Reservations line. Drivers under 25 cannot hire the premium group.
wrap: response
error: '{"fault": {"faultstring": "{message}"}}'
records:
  branch: {code: "@@#", name: [Airport North, Harbour Street, Central Station, Ring Road, University Park], phone: phone}
  driver: {licence: "D########", name: person, age: [22, 34, 23, 47, 58, 21, 39], _count: 14}
  hire:
    ref: "CH######"
    driver: -> driver
    branch: -> branch
    group: mini | compact | estate | premium
    starts: date 2..30
    days: 2..9
    _if: driver.age >= 25
    _count: 7
  extra: {id: 1..999, hire: -> hire, item: gps | child_seat | snow_chains | roof_box, _if: item = gps, _count: 3}
tools:
  branch_list: {list: branch, doc: Branches and their phone numbers.}
  rate_card: {reply: {mini: 29, compact: 38, estate: 52, premium: 96, unit: EUR per day}, doc: Daily rates.}
  driver_search: {list: driver, by: name~, doc: Registered drivers.}
  hire_search: {list: hire, by: licence=driver, doc: A driver's upcoming hires.}
  hire_read: {get: hire, by: ref, doc: One hire.}
  voucher_read: {like: hire_read, by: voucher_no=ref, doc: The customer's voucher for a hire reference.}
  hire_create: {create: hire, with: licence=driver pickup.branch=branch pickup.date=starts days group, doc: Reserve a car.}
  hire_extend: {update: hire, by: ref, with: extra_days+days, doc: Lengthen a hire.}
  hire_relocate: {update: hire, by: ref, with: branch, doc: Change the pick-up branch.}
  hire_cancel: {delete: hire, by: ref, doc: Cancel a hire.}
  extra_add: {create: extra, with: ref=hire item, doc: Add one piece of equipment.}
  extra_list: {list: extra, by: ref=hire, doc: Equipment on a hire.}
  auth_renew: {renew: true, doc: Renew the agent's sign-on.}
tasks:
  starts:
    pick: h = hire
    say: ["What day does {h.ref} start?", "pick-up date on {h.ref}"]
    do: hire_read(ref=h)
    tell: h.starts
    reply: "Hire {h.ref} starts on {h.starts}."
  extend:
    pick: h = hire; d = 2..5
    say: ["Add {d} days to {h.ref}.", "The customer on {h.ref} needs the car for {d} more days."]
    do: hire_extend(ref=h, extra_days=d)
    reply: "I extended {h.ref} by {d} days."
  premium:
    pick: d = driver; b = branch; n = new hire
    say: ["{d.name} wants a premium car at {b.name} from {n.starts} for {n.days} days. Book it and give me the ref.",
      "Book a premium car for {d.name}: {b.name}, {n.starts}, {n.days} days. What reference do I give them?"]
    do: driver_search(name=d.name)
    cases:
      - {if: d.age < 25, refuse: true,
        reply: "I haven't booked it: {d.name} is {d.age}, and drivers under 25 cannot hire the premium group."}
      - do: branch_list(); h = hire_create(licence=d, pickup.branch=b, pickup.date=n.starts, days=n.days, group=premium)
        tell: h.ref
        reply: "A premium car is booked for {d.name} at {b.name}, from {n.starts} for {n.days} days. The reference is
          {h.ref}."
  phone:
    pick: h = hire
    say: ["Phone number of the branch where {h.ref} is collected?", "The customer on {h.ref} wants to ring the pick-up branch.
      What's the number?"]
    do: hire_read(ref=h); branch_list()
    tell: h.branch.phone
    reply: "The pick-up branch for {h.ref} is {h.branch.name}, and its number is {h.branch.phone}."
  move:
    pick: d = driver; h = hire where driver = d; b = branch if code != h.branch
    say: ["{d.name} now wants to collect from {b.name}.", "Switch {d.name}'s pick-up to {b.name}, please."]
    do: driver_search(name=d.name); hire_search(licence=d); branch_list(); hire_relocate(ref=h, branch=b)
    reply: "{d.name}'s pick-up on hire {h.ref} is now at {b.name}."
  ski:
    pick: d = driver; b = branch; n = new hire
    say: ["Ski trip: an estate with snow chains for {d.name}, {n.days} days from {n.starts}, at {b.name}.",
      "Reserve an estate at {b.name} on {n.starts} for {n.days} days, driver {d.name}, and add snow chains."]
    do: driver_search(name=d.name); branch_list();
      h = hire_create(licence=d, pickup.branch=b, pickup.date=n.starts, days=n.days, group=estate);
        extra_add(ref=h.ref, item=snow_chains)
    reply: "I reserved an estate with snow chains for {d.name} at {b.name}, from {n.starts} for {n.days} days."
    then: {say: "They'd like a roof box as well.", do: "extra_add(ref=h.ref, item=roof_box)",
      reply: "A roof box is now on {d.name}'s hire as well."}
  seat:
    pick: h = hire
    say: ["Add a child seat to {h.ref}.", "the customer on {h.ref} needs a child seat"]
    do: extra_add(ref=h, item=child_seat)
    reply: "I added a child seat to {h.ref}."
