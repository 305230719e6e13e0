builtin: true
about: Timesheets for a consultancy's client projects.
system: You keep the timesheets. Time that has been invoiced must not be changed.
results: csv
error: "error,{message}"
records:
  project:
    code: "P-###"
    name: [Harbour audit, Clinic rebrand, Museum app, Bakery rollout, Airport study, Council portal]
    rate_eur_h: 80..160 by 5
    budget_h: 100..400 by 20
  worker: {login: "e####", name: person, _count: 8}
  entry:
    id: 50000..59999
    login: -> worker
    project: -> project
    day: ["2029-12-17", "2029-12-18", "2029-12-19", "2029-12-20", "2030-01-02", "2030-01-03"]
    minutes: 30..240 by 15
    invoice: maybe "INV-####"
    _count: 18
tools:
  project_list: {list: project, by: name?~, doc: Projects with rates and budgets.}
  staff_list: {list: worker, by: name?~, doc: Staff and their logins.}
  entry_list: {list: entry, by: login? project?, doc: Time entries.}
  entry_get: {get: entry, by: id, doc: One time entry.}
  entry_add: {create: entry, with: login project day minutes, set: invoice = null, show: id, doc: Log time.}
  entry_amend: {update: entry, by: id, with: minutes? project?, doc: Correct an entry.}
  report_total: {count: entry, by: project? login?, sum: minutes, results: json, doc: Number of entries and their total minutes.}
  budget_extend: {update: project, by: code, with: hours+budget_h, doc: Add hours to a project's budget.}
  session_renew: {renew: true, doc: Renew the API session.}
tasks:
  rate:
    pick: p = project
    say: ["What do we charge per hour on {p.name}?", "hourly rate, {p.name}?"]
    do: project_list(name=p.name)
    tell: p.rate_eur_h
    reply: We charge €{p.rate_eur_h} an hour on {p.name}.
  quick_log:
    pick: w = worker; p = project; m = 15..90 by 15
    say: ["{w.login} here, log {m} min on {p.code} for today", "Book {m} minutes today to {p.code} under login {w.login}."]
    do: entry_add(login=w, project=p, day=today, minutes=m)
    reply: Logged {m} minutes on {p.code} for today under {w.login}.
  log:
    pick: w = worker; p = project; m = 15..90 by 15; d = date -5..-3
    say: ["{w.name} forgot to log {m} minutes on {p.name} on {d}.", "Please record {m} minutes for {w.name}, {p.name}, {d}."]
    do: staff_list(name=w.name); project_list(name=p.name); entry_add(login=w, project=p, day=d, minutes=m)
    reply: I recorded {m} minutes for {w.name} on {p.name}, dated {d}.
  total:
    pick: e = entry
    say: ["How many minutes are logged on {e.project.name} so far?", "total minutes logged on {e.project.name}"]
    do: project_list(name=e.project.name); t = report_total(project=e.project)
    tell: t.sum
    reply: "{e.project.name} has {t.sum} minutes logged so far."
    then: {say: "The client has agreed to 25 more hours. Add them to the budget.", do: "budget_extend(code=e.project, hours=25)",
      reply: "I added 25 hours to the {e.project.name} budget."}
  correct:
    pick: e = entry; m = 20..110 by 30
    say: ["Entry {e.id} should be {m} minutes.", "typo in entry {e.id}, make it {m} min"]
    do: entry_get(id=e)
    cases:
      - {if: e.invoice != null, refuse: true,
        reply: "I can't change entry {e.id}, because that time has already been invoiced on {e.invoice}."}
      - do: entry_amend(id=e, minutes=m)
        reply: Entry {e.id} now shows {m} minutes.
  extend:
    pick: p = project; h = 10..60 by 5
    say: ["Add {h} hours to the budget of {p.code}. What's it now?", "change order signed: +{h}h on {p.code}. new budget?"]
    do: x = budget_extend(code=p, hours=h)
    tell: x.budget_h
    reply: With {h} hours added, the budget of {p.code} is now {x.budget_h} hours.
  workshop:
    pick: a = worker; b = worker if login != a; p = project; m = 60..180 by 30
    say: ["{a.name} and {b.name} ran a workshop for {p.name} today. Log {m} minutes each.",
      "log {m} min today on {p.name} for both {a.name} and {b.name}"]
    do: staff_list(); project_list(name=p.name); entry_add(login=a, project=p, day=today, minutes=m);
      entry_add(login=b, project=p, day=today, minutes=m)
    reply: "{a.name} and {b.name} each have a new entry of {m} minutes on {p.name} for today."
  split_day:
    pick: w = worker; p = project; q = project if code != p; m = 30..90 by 15; n = 20..50 by 10
    say: ["This is {w.name}. Today I did {m} minutes on {p.name} and {n} minutes on {q.name}. Log both, please.",
      "today's time for {w.name}: {p.name} {m} min, {q.name} {n} min"]
    do: staff_list(name=w.name); project_list(); entry_add(login=w, project=p, day=today, minutes=m);
      entry_add(login=w, project=q, day=today, minutes=n)
    reply: "Both are logged for {w.name} today: {m} minutes on {p.name} and {n} minutes on {q.name}."
