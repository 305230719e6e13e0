builtin: true
about: A container image registry with scans and promotion between environments.
system: |
  You operate the image registry. Promotion to production needs an image with no critical vulnerabilities.
  Staging has no such limit.
error: '{"errors": [{"code": "DENIED", "message": "{message}"}]}'
missing: "manifest unknown: {value}"
records:
  repository: {name: [apps/web, apps/worker, apps/scheduler, base/python, tools/migrator], team: web | data | platform}
  image:
    digest: "sha256:%%%%%%%%%%%%"
    repository: -> repository
    tag: [r101, r104, r109, r112, r118, r121, r127, r133, r136, r140, r144, r151, r158, r162, r169, r173]
    size_mb: 48..940
    pulls_30d: 0..400
    critical_vulns: 0 | 0 | 0 | 2 | 5 | 7
  promotion: {id: 700..990, image: -> image, environment: staging | production, _if: image.critical_vulns = 0, _count: 4}
  mirror_job: {id: "sync-%%%%%", repository: -> repository, region: Tokyo | Dublin | Ohio, _count: 3}
tools:
  registry_catalog: {list: repository, doc: List repositories.}
  registry_tags: {list: image, by: repo=repository, show: tag digest size_mb pulls_30d, results: table,
    doc: List a repository's images.}
  registry_scan_report: {get: image, by: digest, show: digest tag critical_vulns, doc: The vulnerability scan of an image.}
  registry_attestation: {like: registry_scan_report, by: subject=digest, doc: The signed scan attestation for a digest.}
  registry_delete: {delete: image, by: digest, reply: "Deleted {digest}", doc: Delete an image.}
  registry_promote: {create: promotion, with: digest=image environment, doc: Queue an image for rollout to an environment.}
  registry_promotions: {list: promotion, by: environment?, doc: Queued promotions.}
  registry_mirror: {create: mirror_job, with: repo=repository region, reply: "Started {id}",
    doc: Copy a repository to a regional mirror.}
  registry_login: {renew: true, doc: Exchange the robot account for a new bearer token.}
tasks:
  digest:
    pick: i = image
    say: ["I want to pin {i.repository}:{i.tag}. What's its digest?", "digest of {i.repository}:{i.tag}"]
    do: registry_tags(repo=i.repository)
    tell: i.digest
    reply: The digest of {i.repository}:{i.tag} is {i.digest}.
  mirror:
    pick: r = repository; g = Tokyo | Dublin | Ohio
    say: ["Pulls are slow from the {g} region. Mirror {r} there.", "sync {r} to the {g} mirror"]
    do: registry_mirror(repo=r, region=g)
    reply: I started syncing {r} to the {g} mirror.
  vulns:
    pick: i = image if critical_vulns > 0
    say: ["How many critical vulnerabilities are in {i.repository}:{i.tag}?", "critical count for tag {i.tag} of {i.repository}?"]
    do: registry_tags(repo=i.repository); registry_scan_report(digest=i)
    tell: i.critical_vulns
    reply: "{i.repository}:{i.tag} has {i.critical_vulns} critical vulnerabilities."
  stage:
    pick: i = image
    say: ["Promote {i} to staging.", "CI just built {i}, send it to staging"]
    do: registry_promote(digest=i, environment=staging)
    reply: "{i} is queued for promotion to staging."
    then: {say: "Which tag is that, by the way?", do: registry_scan_report(digest=i), tell: i.tag,
      reply: "That's tag {i.tag}."}
  ship:
    pick: i = image
    say: ["Promote {i.repository}:{i.tag} to production.", "QA signed off on {i.tag} of {i.repository}. Ship it to production."]
    do: registry_tags(repo=i.repository); registry_scan_report(digest=i)
    cases:
      - {if: i.critical_vulns > 0, refuse: true,
         reply: "I didn't promote {i.repository}:{i.tag}. It has {i.critical_vulns} critical vulnerabilities, and
           production needs an image with none."}
      - do: registry_promote(digest=i, environment=production)
        reply: "{i.repository}:{i.tag} has no critical vulnerabilities, so I queued it for promotion to production."
  unused:
    pick: r = repository; g = Tokyo | Dublin; n = [150, 200, 250]; xs = all image where repository = r.name and pulls_30d < n
    say: ["Clean up {r} before we mirror it: delete the images with under {n} pulls in the last 30 days, then sync it to {g}.",
      "mirror {r} to {g}, but first remove any image with under {n} pulls in 30d so we don't copy dead weight"]
    do: registry_tags(repo=r); registry_delete(digest=xs); registry_mirror(repo=r, region=g)
    reply: I deleted {xs.tag} from {r}, as each had under {n} pulls in the last 30 days, then started the sync to {g}.
  slim:
    pick: r = repository; i = image where repository = r.name lowest size_mb
    say: ["We're testing cold starts. Promote the smallest image in {r} to staging and tell me which tag that is.",
      "which tag of {r} is smallest? put that one on staging"]
    do: registry_tags(repo=r); registry_promote(digest=i, environment=staging)
    tell: i.tag
    reply: The smallest image in {r} is {i.tag}, at {i.size_mb} MB. It's queued for promotion to staging.
  everywhere:
    pick: r = repository; i = image if repository = r.name
    say: ["Promote {r}:{i.tag} to staging, and mirror {r} to both Tokyo and Ohio.",
      "The overseas teams test tomorrow. They need {r} synced to Ohio and Tokyo, and its tag {i.tag} promoted to staging."]
    do: registry_tags(repo=r); registry_promote(digest=i, environment=staging); registry_mirror(repo=r, region=Tokyo);
      registry_mirror(repo=r, region=Ohio)
    reply: I queued {r}:{i.tag} for promotion to staging and started mirroring {r} to Tokyo and Ohio.
