builtin: true
about: Rotation of managed secrets, whose values are never shown.
system: |
  # Secrets desk
  You see metadata only, never values.
  * A rotation invalidates the previous version, so rotate once per request.
  * Rotate a secret only if no change freeze is recorded on it.
wrap: data
error: '{"errors": ["{message}"]}'
missing: no secret at {value}
records:
  secret:
    path, freeze_ticket: [[prod/billing/db, CHG-4471], [prod/billing/gateway, CHG-5120], [prod/mail/smtp, null],
      [prod/mail/dkim, null], [prod/search/admin, null], [prod/search/snapshots, CHG-3908], [staging/billing/db, null],
      [staging/billing/gateway, null], [staging/mail/smtp, null], [staging/search/admin, null], [ci/deploy/signing, CHG-6254],
      [ci/deploy/registry, null]]
    version: 2..19
    last_rotated: date -200..-3
    interval_days: [30, 60, 90]
    custodian: email
  reminder: {id: uuid, secret: -> secret, recipient: email, send_on: date 1..30, _count: 3}
tools:
  secrets_list: {list: secret, by: prefix?~path, show: path last_rotated, doc: List secret paths and when each was last rotated.}
  secrets_metadata: {get: secret, by: path, doc: "Version, schedule, custodian and change freeze of a secret."}
  secrets_rotate:
    {update: secret, by: path, set: version = version + 1; last_rotated = today, show: path version,
     doc: Generate the next version.}
  secrets_configure: {update: secret, by: path, with: interval_days? custodian?,
    doc: Change the rotation interval or the custodian.}
  reminders_schedule: {create: reminder, with: path=secret to=recipient date=send_on, show: id,
    doc: Schedule a rotation reminder email.}
tasks:
  custodian:
    pick: s = secret
    say: ["Who do I email about {s}?", "custodian of {s}?"]
    do: secrets_metadata(path=s)
    tell: s.custodian
    reply: "The custodian of {s} is {s.custodian}."
  interval:
    pick: s = secret; d = [7, 14, 21, 45]
    say: ["Compliance wants the rotation interval of {s} set to {d} days.", "set the schedule of {s} to every {d} days"]
    do: secrets_configure(path=s, interval_days=d)
    reply: "The rotation interval of {s} is now {d} days."
  rotate:
    pick: s = secret
    say: ["Rotate {s} and tell me the new version.",
      "A contractor who knew {s} has left. Rotate it, and let me know which version we're on."]
    do: secrets_metadata(path=s)
    cases:
      - {if: s.freeze_ticket != null, refuse: true,
         reply: "I did not rotate {s}, because change freeze {s.freeze_ticket} is recorded on it."}
      - {do: r = secrets_rotate(path=s), tell: r.version, reply: "I rotated {s}, and it is now on version {r.version}."}
  remind:
    pick: s = secret; d = date 3..25
    say: ["Have a rotation reminder for {s} go to its custodian on {d}.", "remind the custodian of {s} to rotate it, on {d}"]
    do: secrets_metadata(path=s); reminders_schedule(path=s, to=s.custodian, date=d)
    reply: "A rotation reminder for {s} is scheduled to go to its custodian, {s.custodian}, on {d}."
  stalest:
    pick: p = [prod/, staging/, ci/, prod/mail/, prod/billing/]; s = secret where path ~ p lowest last_rotated
    say: ["Which secret under {p} has gone longest without rotation, and who is its custodian?",
      "path and custodian of the least recently rotated secret in {p}"]
    do: secrets_list(prefix=p); secrets_metadata(path=s)
    tell: s.path; s.custodian
    reply: "Under {p}, the secret that has gone longest without rotation is {s.path}. Its custodian is {s.custodian}."
  pair:
    pick: a = secret if freeze_ticket = null; b = secret if freeze_ticket = null and path != a.path
    say: ["{a} and {b} showed up in a build log. Rotate both.", "rotate {a} and {b}, quickly please"]
    do: secrets_metadata(path=a); secrets_metadata(path=b); secrets_rotate(path=a); secrets_rotate(path=b)
    reply: "Both {a} and {b} have been rotated."
  new_custodian:
    pick: p = [prod/mail/, prod/search/, prod/billing/, staging/billing/, ci/deploy/]; ss = all secret where path ~ p; e = email
    say: ["Make {e} the custodian of everything under {p}.", "all secrets in {p} belong to {e} from now on, update the custodian"]
    do: secrets_list(prefix=p); secrets_configure(path=ss, custodian=e)
    reply: "{e} is now the custodian of every secret under {p}, namely {ss.path}."
  take_over:
    pick: s = secret if freeze_ticket = null; e = email; d = date 20..28
    say: ["{e} is taking over {s}. Make them custodian and rotate it.",
      "hand {s} over to {e} as custodian, and rotate it while you are at it"]
    do: secrets_metadata(path=s); secrets_configure(path=s, custodian=e); secrets_rotate(path=s)
    reply: "I made {e} the custodian of {s} and rotated it."
    then: {say: "Also schedule them a reminder about it for {d}.", do: "reminders_schedule(path=s, to=e, date=d)",
      reply: "A reminder about {s} is scheduled to go to {e} on {d}."}
