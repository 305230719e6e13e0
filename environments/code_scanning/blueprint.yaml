builtin: true
about: Read-only static analysis findings and dependency advisories.
system: |
  Role: reporting assistant for the application security group.
  Access: read-only.
  Style: give ids, paths and numbers as the scanner has them.
error: '{"errors": [{"msg": "{message}"}]}'
missing: "Component or {record} '{value}' not found"
records:
  project:
    key: "prj_%%%%%"
    name: [Patient portal, Claims service, Partner API, Admin console, Batch importer]
    coverage_pct: 41.0..93.0
    lead: person
  rule:
    id, title, cwe, fix_minutes: [[S2077, Query built from strings, CWE-89, 45], [S5131, Unescaped output, CWE-79, 30],
      [S2083, Unchecked file path, CWE-22, 40], [S4790, Weak hash function, CWE-328, 20],
      [S2245, Predictable random numbers, CWE-338, 10],
      [S2092, Cookie without secure flag, CWE-614, 5]]
    guide: "https://rules.example/r/%%%%%%"
  finding:
    id: "F-#####"
    fingerprint: "fp_%%%%%%%%%%"
    project: -> project
    rule: -> rule
    file: [src/views.py, src/forms.py, src/export.py, src/session.py, src/upload.py, src/reports.py, src/tokens.py, src/search.py]
    line: 12..320
    severity: blocker | major | major | minor
    status: open | open | open | fixed
    found_on: date -120..-1
    author: email
    _count: 28
  dependency:
    id: "ADV-2029-####"
    project: -> project
    package, installed, fixed_in: [[yamlet, 3.1.0, 3.1.4], [imgproc, 8.2.2, 8.3.0], [fastzip, 1.9.7, 2.0.1],
      [tokenwise, 0.7.3, 0.7.9],
      [xmlkit, 4.4.0, 4.6.2], [httpling, 2.12.0, 2.12.5], [markup-lite, 5.0.1, 5.1.0], [cronparse, 1.2.8, 1.3.3],
      [tmplt, 6.3.1, 6.3.2], [sqlbind, 2.5.0, 2.8.0], [pdfmill, 9.0.4, 9.1.1], [mimeo, 1.0.6, 1.1.2]]
    cvss: 4.0..9.8
tools:
  projects-search: {list: project, by: q?~name, show: key name, doc: Search projects.}
  measures-component: {get: project, by: component=key, doc: A project's coverage and lead.}
  findings-search:
    {list: finding, by: project severity? status?, show: id rule severity status found_on, results: csv,
     doc: Search a project's findings.}
  findings-count: {count: finding, by: project? rule? status?, doc: Count findings.}
  findings-show: {get: finding, by: finding=id, doc: "A finding's location and author."}
  sarif-result: {like: findings-show, by: resultId=id, results: xml, doc: Export one finding for other tools.}
  rules-show: {get: rule, by: key=id, doc: A rule's weakness class and estimated fix time.}
  advisories-search: {list: dependency, by: project, show: id package cvss, doc: Vulnerable dependencies of a project.}
  advisories-show: {get: dependency, by: advisory=id, doc: An advisory with the version that fixes it.}
  token-renew: {renew: true, doc: Renew the analysis token.}
tasks:
  locate:
    pick: f = finding
    say: ["Where is {f}? File and line.", "file + line for finding {f}"]
    do: findings-show(finding=f)
    tell: f.file; f.line
    reply: "{f} is in {f.file}, at line {f.line}."
    then: {say: "And what CWE does it fall under?", do: rules-show(key=f.rule), tell: f.rule.cwe,
      reply: "It falls under {f.rule.cwe} ({f.rule.title})."}
  fixed_in:
    pick: d = dependency
    say: ["Which version fixes {d}?", "what do I upgrade to for {d}?"]
    do: advisories-show(advisory=d)
    tell: d.fixed_in
    reply: Version {d.fixed_in} of {d.package} fixes {d}.
  rule_count:
    pick: r = rule
    say: ["How many open findings do we have for rule {r}, over all projects?", "how many {r} findings are still open
      company-wide?"]
    do: c = findings-count(rule=r, status=open)
    tell: c.count
    reply: Across all projects, the number of open findings for rule {r} is {c.count}.
  effort:
    pick: f = finding if status = open
    say: ["How many minutes should fixing {f} take?", "estimated fix time for {f}, in minutes?"]
    do: findings-show(finding=f); rules-show(key=f.rule)
    tell: f.rule.fix_minutes
    reply: Fixing {f} should take an estimated {f.rule.fix_minutes} minutes.
  scorecard:
    pick: p = project
    say: ["For the steering slides: coverage of {p.name}, its lead, and its number of open findings.",
      "{p.name}: who leads it, coverage %, how many findings open"]
    do: projects-search(q=p.name); measures-component(component=p); c = findings-count(project=p, status=open)
    tell: p.coverage_pct; p.lead; c.count
    reply: "{p.name} is led by {p.lead} and has {p.coverage_pct}% coverage. Its count of open findings is {c.count}."
  oldest:
    pick: p = project; f = finding where project = p and status = open lowest found_on
    say: ["Who wrote the code behind the oldest open finding in {p.name}, and what CWE is it?",
      "oldest open finding of {p.name}: author's email and CWE"]
    do: projects-search(q=p.name); findings-search(project=p, status=open); findings-show(finding=f); rules-show(key=f.rule)
    tell: f.author; f.rule.cwe
    reply: The oldest open finding in {p.name} is {f}. Its author is {f.author}, and it falls under {f.rule.cwe}.
  worst_dependency:
    pick: p = project; d = dependency where project = p highest cvss
    say: ["Which dependency of {p.name} has the highest CVSS score, and what version fixes it?",
      "worst package in {p.name} by cvss, and the version to move to"]
    do: projects-search(q=p.name); advisories-search(project=p); advisories-show(advisory=d)
    tell: d.package; d.fixed_in
    reply: In {p.name}, {d.package} has the highest CVSS score, {d.cvss}. Version {d.fixed_in} fixes it.
  upgrades:
    pick: p = project; ds = all dependency where project = p
    say: ["I'm patching {p.name} today. List the fixed version for each of its vulnerable dependencies.",
      "target versions for all the advisories on {p.name}?"]
    do: projects-search(q=p.name); advisories-search(project=p); advisories-show(advisory=ds)
    tell: ds.fixed_in
    reply: For {p.name}, upgrade {ds.package} to {ds.fixed_in}, respectively.
  locations:
    pick: p = project; s = blocker | major | minor; fs = all finding where project = p and status = open and severity = s
    say: ["I'm fixing the open {s} findings in {p.name}. Which file and line is each one at?",
      "file and line for all the open {s} findings in {p.name}?"]
    do: projects-search(q=p.name); findings-search(project=p, status=open, severity=s); findings-show(finding=fs)
    tell: fs.file; fs.line
    reply: The open {s} findings in {p.name} are {fs.id}. In that order, they are in {fs.file}, at lines {fs.line}.
  fix_brief:
    pick: p = project; f = finding where project = p and status = open highest found_on
    say: ["Where is the newest open finding in {p.name}, file and line, and how many minutes should the fix take?",
      "I'll take the latest open finding in {p.name}. Which file and line, and what's the estimated fix time?"]
    do: projects-search(q=p.name); findings-search(project=p, status=open); findings-show(finding=f); rules-show(key=f.rule)
    tell: f.file; f.line; f.rule.fix_minutes
    reply: The newest open finding in {p.name} is {f}, in {f.file} at line {f.line}. The estimated fix time is
      {f.rule.fix_minutes} minutes.
