builtin: true
about: A city's air monitors, alert subscriptions and public advisories.
system: |
  Role: duty assistant, municipal air unit.
  Rule: an advisory needs a current PM2.5 above 35 at that site. Otherwise publish nothing and give the reading.
error: '{"status": "error", "data": "{message}"}'
records:
  site:
    slug: "aq-####"
    name: [Ring Road, Harbour Gate, Elm School, Foundry Lane, Bus Depot, City Park, Market Hall, Tunnel East, Old Quarry,
      Rail Yard]
    zone: [inner, outer, port]
    pm25_ugm3: [12.4, 48.1, 21.7, 57.3, 39.6, 16.9, 44.2, 28.5, 63.8, 18.2]
    no2_ugm3: 14..88
    pm25_2029_mean: 8.0..24.0
  alert: {id: 100..999, site: -> site, email: email, threshold: 25..60 by 5, _count: 7}
  advisory: {id: "ADV-###", site: -> site, text: [Limit outdoor exercise, Keep windows shut, Move play indoors], _count: 1}
  visit: {id: "WO####", site: -> site, day: date 1..10, _count: 2}
tools:
  sites_search: {list: site, by: keyword?~name zone?, show: slug name zone, doc: Find monitoring sites.}
  readings_current: {get: site, by: site=slug, show: slug pm25_ugm3 no2_ugm3, doc: This hour's concentrations.}
  readings_annual: {get: site, by: site=slug, show: slug pm25_2029_mean, doc: Last year's mean.}
  alerts_list: {list: alert, by: email? site?, doc: Email alerts.}
  alerts_create: {create: alert, with: site notify.email=email notify.above=threshold,
    doc: Email someone when PM2.5 passes a level.}
  alerts_delete: {delete: alert, by: id, doc: Stop an alert.}
  advisories_publish: {create: advisory, with: site text, show: id, doc: Show an advisory on street signs.}
  service_schedule: {create: visit, with: site day, doc: Send a technician to a site.}
tasks:
  no2: {pick: s = site, say: ["NO2 at {s.slug} now?", "What's the current NO2 on monitor {s.slug}?"],
    do: readings_current(site=s), tell: s.no2_ugm3, reply: "NO2 at {s.slug} is currently {s.no2_ugm3} µg/m³."}
  trend:
    pick: s = site
    say: ["A councillor wants PM2.5 at {s.name} now and its 2029 mean.", "{s.name}: current pm2.5 and last year's average"]
    do: sites_search(keyword=s.name); readings_current(site=s); readings_annual(site=s)
    tell: s.pm25_ugm3; s.pm25_2029_mean
    reply: "PM2.5 at {s.name} is {s.pm25_ugm3} µg/m³ now, against a 2029 mean of {s.pm25_2029_mean} µg/m³."
  advise:
    pick: s = site; n = new advisory
    say: ['Publish the advisory "{n.text}" for {s.name}.', 'Residents near {s.name} report haze. Put out "{n.text}".']
    do: sites_search(keyword=s.name); readings_current(site=s)
    cases:
      - {if: s.pm25_ugm3 <= 35, refuse: true, tell: s.pm25_ugm3,
        reply: "I didn't publish the advisory. PM2.5 at {s.name} is {s.pm25_ugm3} µg/m³, and an advisory needs a reading
          above 35."}
      - {do: "advisories_publish(site=s, text=n.text)",
        reply: 'The advisory "{n.text}" is published for {s.name}, where PM2.5 is {s.pm25_ugm3} µg/m³.'}
  subscribe:
    pick: s = site; n = new alert
    say: ["Email {n.email} when PM2.5 at {s.name} goes above {n.threshold}.",
      "alert for {n.email}: {s.name}, pm2.5 over {n.threshold}"]
    do: sites_search(keyword=s.name); alerts_create(site=s, notify.email=n.email, notify.above=n.threshold)
    reply: "I set up an alert to email {n.email} when PM2.5 at {s.name} goes above {n.threshold}."
  level:
    pick: a = alert
    say: ["At what level does {a.email} get alerted?", "What threshold is on the alert for {a.email}?"]
    do: alerts_list(email=a.email)
    tell: a.threshold
    reply: "The alert for {a.email} goes out when PM2.5 passes {a.threshold}."
    then: {say: They've moved away. Stop it., do: alerts_delete(id=a), reply: "I've stopped the alert for {a.email}."}
  round:
    pick: z = [inner, outer, port]; ss = all site where zone = z; d = date 1..4
    say: ["Filters are due. Schedule a technician at every {z} zone site for {d}.",
      "service visit on {d} for each site in the {z} zone"]
    do: sites_search(zone=z); service_schedule(site=ss, day=d)
    reply: "A technician visit is scheduled for {d} at each site in the {z} zone: {ss.name}."
  visit:
    pick: s = site; d = date 1..4
    say: ["Send a technician to {s.slug} on {d} and give me the work order id.",
      "{s.slug} keeps rebooting. Get it serviced on {d} and send me the work order number."]
    do: v = service_schedule(site=s, day=d)
    tell: v.id
    reply: "A technician is booked for {s.slug} on {d}, under work order {v.id}."
  two_sites:
    pick: a = site; b = site if slug != a
    say: ["What's the NO2 right now at {a.name} and at {b.name}?",
      "A reporter wants current NO2 readings for {a.name} and {b.name}."]
    do: sites_search(keyword=a.name); sites_search(keyword=b.name); readings_current(site=a); readings_current(site=b)
    tell: a.no2_ugm3; b.no2_ugm3
    reply: "Right now NO2 is {a.no2_ugm3} µg/m³ at {a.name} and {b.no2_ugm3} µg/m³ at {b.name}."
