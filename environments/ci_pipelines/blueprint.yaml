builtin: true
about: A continuous integration service's projects, builds and build-minute allowances.
system: You're the build bot in a developers' chat channel. Keep replies short.
results: text
error: "ci: error: {message}"
records:
  project:
    id: 4100..4990
    path, minutes_left: [[web/dashboard, 60], [web/landing, 470], [backend/orders, 140], [backend/search, 620],
      [mobile/android, 230], [infra/images, 880], [docs/handbook, 540]]
  build:
    number: 18200..18990
    project: -> project
    branch: main | main | develop | hotfix
    status, failed_step, runner: [[passed, null, linux-1], [failed, unit-tests, linux-1], [failed, lint, linux-2],
      [passed, null, linux-2], [failed, package, arm-1], [passed, null, arm-1], [failed, integration, linux-3],
      [running, null, linux-3], [running, null, arm-2], [passed, null, arm-2]]
    duration_s: 45..1400
    attempts: 1..2
    _count: 38
  variable: {id: "var_%%%%", project: -> project, name: [LOG_LEVEL, VERBOSE, COLOR_OUTPUT], value: ["1", "0"], _count: 3}
tools:
  ci_find_project: {list: project, by: search~path, doc: Find projects by path.}
  ci_list_builds:
    {list: build, by: project_id=project branch? status?, sort: -number, results: table, show: number branch status duration_s,
     notes: {status: "passed, failed, running or cancelled"}, doc: "A project's builds, highest number first."}
  ci_get_build: {get: build, by: build=number, doc: "One build, including the step that failed."}
  ci_build_badge: {get: build, by: build=number, show: number status, doc: The status badge of a build.}
  ci_trigger:
    {create: build, with: project_id=project ref=branch, set: status = running; attempts = 1; duration_s = 0,
     reply: "Build {number} started on {branch}.", doc: Start a new build.}
  ci_retry:
    {update: build, by: build=number, set: status = running; failed_step = null; attempts = attempts + 1,
     reply: "Build {number}: attempt {attempts} started.", doc: Run a build again under the same number. Each call is an attempt.}
  ci_cancel:
    {update: build, by: build=number, set: status = cancelled, refuse: {status != running: "build {number} is not running"},
     reply: "Build {number} cancelled.", doc: Stop a running build.}
  ci_grant_minutes:
    {update: project, by: project_id=id, with: minutes+minutes_left, reply: OK, doc: Add build minutes to a project's allowance.}
  ci_add_variable: {create: variable, with: project_id=project key=name value, reply: "{id}", doc: Add an environment variable.}
tasks:
  why:
    pick: b = build if status = failed
    say: ["which step broke in build {b.number}?", "Build {b.number} is red. What step did it fail on?"]
    do: ci_get_build(build=b)
    tell: b.failed_step
    reply: "Build {b.number} failed on the {b.failed_step} step."
    then: {say: "Probably a flake. Retry it.", do: ci_retry(build=b), reply: "Started a retry of build {b.number}."}
  stop:
    pick: b = build if status = running
    say: ["kill build {b.number}, wrong commit", "Please cancel {b.number}, I've got another push coming."]
    do: ci_cancel(build=b)
    reply: "Build {b.number} is cancelled."
  allowance:
    pick: p = project
    say: ["How many build minutes has {p.path} got left?", "minutes remaining for {p.path}?"]
    do: ci_find_project(search=p.path)
    tell: p.minutes_left
    reply: "{p.path} has {p.minutes_left} build minutes left."
  run:
    pick: p = project; r = main | develop | hotfix
    say: ["Kick off a build of {p.path} on {r} and tell me its number.", "new {r} build for {p.path} pls, what's the number"]
    do: ci_find_project(search=p.path); b = ci_trigger(project_id=p, ref=r)
    tell: b.number
    reply: "Started build {b.number} of {p.path} on {r}."
  slowest:
    pick: p = project; b = build where project = p and branch = main highest duration_s
    say: ["Which build of {p.path} on main took longest, and how many seconds did it run?",
      "what's the slowest main build in {p.path}, and how many seconds did it take"]
    do: ci_find_project(search=p.path); ci_list_builds(project_id=p, branch=main)
    tell: b.number; b.duration_s
    reply: "The slowest main build of {p.path} is {b.number}, at {b.duration_s} seconds."
  retry_all:
    pick: p = project; r = main | develop | hotfix; bs = all build where project = p and branch = r and status = failed
    say: ["The runners were out of disk. Retry every failed {r} build of {p.path}.",
      "retry all the failed builds on {r} in {p.path}"]
    do: ci_find_project(search=p.path); ci_list_builds(project_id=p, branch=r, status=failed); ci_retry(build=bs)
    reply: "Retries have started for all the failed {r} builds of {p.path}: {bs.number}."
  top_up:
    pick: p = project; m = 100..350 by 50; k = 250..450 by 50
    say: ["If {p.path} is under {k} build minutes, give it {m} more. If it's fine, how many has it got?",
      "Top {p.path} up by {m} minutes if it has less than {k} left. Otherwise let me know where it stands."]
    do: ci_find_project(search=p.path)
    cases:
      - {if: p.minutes_left < k, do: "ci_grant_minutes(project_id=p, minutes=m)",
        reply: "{p.path} was under {k} build minutes, so I gave it {m} more."}
      - {tell: p.minutes_left,
        reply: "{p.path} has {p.minutes_left} build minutes left. That isn't under {k}, so I didn't add any."}
  prepare:
    pick: p = project; k = [TEST_SHARDS, MAX_WORKERS, RETRY_LIMIT]; v = ['4', '6', '8']; m = 100..300 by 50
    say: ["I want to try {k}={v} in {p.path}. Add that variable and start a build on main. Give it {m} more minutes first, these
      runs are long.",
      "We're experimenting with {k}={v} on {p.path}: add the variable, grant {m} extra minutes to cover it, then build main."]
    do: ci_find_project(search=p.path); ci_add_variable(project_id=p, key=k, value=v); ci_grant_minutes(project_id=p, minutes=m);
      ci_trigger(project_id=p, ref=main)
    reply: "I added {k}={v} to {p.path}, granted it {m} more minutes and started a build on main."
