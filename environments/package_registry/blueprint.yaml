builtin: true
about: A company's private package registry, with versions and maintainers.
system: |
  Registry rules:
  - A version with more than 500 weekly downloads must not be yanked.
  - Everything else that a maintainer asks for is fine.
error: '{"error": "{message}", "code": "E_REGISTRY"}'
missing: "{value} is not in this registry"
records:
  package:
    name, description: [[datefold, Calendar arithmetic], [tinyqueue, In-memory job queue], [hexpaint, Terminal colours],
      [retrykit, Backoff and retries], [slugger, URL slugs], [moneybag, Currency amounts], [envoke, Typed settings loader]]
    license: MIT | Apache-2.0 | BSD-3-Clause | ISC
  version:
    id: "v_%%%%%%%%"
    package: -> package
    semver: [1.0.2, 1.1.0, 1.2.4, 1.4.1, 1.6.0, 1.9.3, 2.0.0, 2.0.5, 2.1.1, 2.3.0, 2.4.2, 2.7.0, 3.0.1, 3.1.0, 3.2.6, 3.5.0,
      3.6.2]
    weekly_downloads: 12..1100
    size_kb: 8..420
    yanked: [false]
    deprecation: [null]
  account: {handle: username, name: person, _count: 8}
  invite: {id: "inv-#####", package: -> package, account: -> account, role: owner | publisher, _count: 5}
tools:
  search: {list: package, by: text~name/description, show: name description, doc: Full-text search of packages.}
  view: {get: package, by: package=name, doc: Package metadata.}
  manifest: {like: view, by: spec=name, doc: Fetch a package's manifest from the mirror.}
  versions: {list: version, by: package, show: semver weekly_downloads size_kb yanked deprecation, doc: Published versions.}
  yank: {update: version, by: package version=semver, set: yanked = true, reply: "- {package}@{semver}",
    doc: Hide from new installs.}
  deprecate:
    {update: version, by: package version=semver, with: message=deprecation, show: package semver deprecation,
     doc: Show a warning to whoever installs this version.}
  whois: {list: account, by: name~, doc: Look up an account handle.}
  invite: {create: invite, with: package handle=account role, show: id, doc: Email someone an invitation to maintain a package.}
  invites: {list: invite, by: package, show: id role, doc: "Pending invitations. For privacy, invitees are not shown."}
  login: {renew: true, doc: Log in again.}
tasks:
  licence:
    pick: p = package
    say: ["Legal wants to know the licence of {p}.", "what license is {p} under"]
    do: view(package=p)
    tell: p.license
    reply: "{p} is licensed under {p.license}."
  deprecate:
    pick: v = version; t = ['Leaks file handles', 'No longer supported', 'Broken on ARM']
    say: ['Deprecate {v.package} {v.semver} with the message "{t}".', 'mark {v.package}@{v.semver} deprecated: "{t}"']
    do: deprecate(package=v.package, version=v.semver, message=t)
    reply: I deprecated {v.package} {v.semver} with the message "{t}".
  popular:
    pick: p = package; v = version where package = p highest weekly_downloads
    say: ["Which version of {p} is downloaded most, and how often per week?", "top version of {p} and its weekly downloads?"]
    do: versions(package=p)
    tell: v.semver; v.weekly_downloads
    reply: Version {v.semver} of {p} is downloaded most, at {v.weekly_downloads} downloads a week.
  discover:
    pick: p = package
    say: ['What is our "{p.description}" package called, and what licence is it under?',
      'can''t remember the name of our "{p.description}" package. what is it, and what license?']
    do: search(text=p.description); view(package=p)
    tell: p.name; p.license
    reply: That package is {p.name}, and it's licensed under {p.license}.
  yank:
    pick: v = version
    say: ["Yank {v.package} {v.semver}, it shipped with debug code in it.", "please yank {v.package}@{v.semver}"]
    do: versions(package=v.package)
    cases:
      - {if: v.weekly_downloads > 500, refuse: true,
         reply: "I didn't yank {v.package} {v.semver}. It has {v.weekly_downloads} weekly downloads, and a version with more
           than 500 must not be yanked."}
      - do: yank(package=v.package, version=v.semver)
        reply: "{v.package} {v.semver} is yanked."
  invite:
    pick: p = package; a = account; r = owner | publisher
    say: ["Invite {a.name} to {p} with the {r} role.", "{a.name} is going to help maintain {p}. send them an invite as {r}"]
    do: whois(name=a.name); invite(package=p, handle=a, role=r)
    reply: "{a.name} has been invited to {p} with the {r} role."
  onboard:
    pick: a = account; p = package; q = package if name != p.name; s = package if name != p.name and name != q.name
    say: ["{a.name} joined the platform team. Invite them as a publisher of {p}, {q} and {s}.",
      "publisher invites for {a.name} please: {p}, {q}, {s}"]
    do: whois(name=a.name); invite(package=p, handle=a, role=publisher); invite(package=q, handle=a, role=publisher);
      invite(package=s, handle=a, role=publisher)
    reply: I sent {a.name} publisher invitations for {p}, {q} and {s}.
  sunset:
    pick: p = package; vs = all version where package = p; a = account
    say: ['We are retiring {p}. Deprecate all its versions with "End of life", and invite {a.name} as owner to look after it.',
      'Put the deprecation message "End of life" on every version of {p}, and send {a.name} an owner invitation for it.']
    do: versions(package=p); deprecate(package=p, version=vs.semver, message='End of life'); whois(name=a.name);
      invite(package=p, handle=a, role=owner)
    reply: Every version of {p} ({vs.semver}) is deprecated with "End of life", and I invited {a.name} as an owner.
