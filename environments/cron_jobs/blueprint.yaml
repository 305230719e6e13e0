builtin: true
about: Scheduled commands on a few servers.
system: ""
results: table
error: "crond: {message}"
records:
  job:
    id: 11..98
    command, server: [[bin/rotate-logs, atlas], [bin/prune-tmp, atlas], [bin/renew-certs, atlas], [bin/send-digest, borealis],
      [bin/bill-accounts, borealis], [bin/expire-trials, borealis], [bin/dump-db, cygnus], [bin/vacuum-db, cygnus],
      [bin/sync-offsite, cygnus], [bin/fetch-rates, draco], [bin/build-sitemap, draco], [bin/resize-photos, draco]]
    schedule: ["0 2 * * *", "30 3 * * *", "15 4 * * 0", "0 6 * * 1", "45 23 * * *", "10 1 1 * *"]
    enabled: [true]
    last_exit: 0 | 0 | 0 | 1 | 2 | 127
    last_seconds: 3..900
    manual_runs: 0..3
tools:
  crontab: {list: job, by: server? command?~, show: id server schedule command enabled last_exit last_seconds, doc: list jobs}
  add: {create: job, with: server schedule command, set: enabled = true; manual_runs = 0, reply: "job {id} installed",
    doc: install a job}
  edit: {update: job, by: id, with: schedule? enabled?, reply: ok, doc: "change a job's schedule, or switch it on or off"}
  run: {update: job, by: id, set: manual_runs = manual_runs + 1, reply: "started {command}",
    doc: "run a job once, now, in the background"}
  exec: {like: run, by: job=id, doc: start a job through the server's agent instead of the scheduler}
tasks:
  where:
    pick: j = job
    say: ["Which server runs {j.command}?", "where does {j.command} run?"]
    do: crontab(command=j.command)
    tell: j.server
    reply: "{j.command} runs on {j.server}."
  install:
    pick: s = [atlas, borealis, cygnus, draco]; c = [bin/check-disk, bin/ping-uptime, bin/trim-cache]; e = ['5 * * * *',
      '0 7 * * 1-5']
    say: ['Schedule {c} on {s} at "{e}".', 'new cron on {s}: "{e}" {c}']
    do: j = add(server=s, schedule=e, command=c)
    reply: I installed {c} on {s} with the schedule "{e}".
    then: {say: Run it once now so I can see it work., do: run(id=j.id), reply: "A one-off run of {c} has started on {s}."}
  by_id:
    pick: j = job
    say: ["run job {j.id} now", "Could you fire off job {j.id} by hand? It was skipped during the reboot."]
    do: run(id=j)
    reply: I started a manual run of job {j.id}.
  retime:
    pick: j = job; e = ['20 5 * * *', '0 22 * * 6', '40 0 * * *']
    say: ['Change the schedule of {j.command} to "{e}".', '{j.command} clashes with something else. Make it "{e}".']
    do: crontab(command=j.command); edit(id=j, schedule=e)
    reply: The schedule of {j.command} is now "{e}".
  longest:
    pick: s = [atlas, borealis, cygnus, draco]; j = job where server = s highest last_seconds
    say: ["Which command on {s} took longest on its last run, and how many seconds?", "what's the slowest cron on {s}, and how
      many seconds did it take last time?"]
    do: crontab(server=s)
    tell: j.command; j.last_seconds
    reply: The slowest on {s} was {j.command}, which took {j.last_seconds} seconds on its last run.
  relocate:
    pick: j = job; s = [atlas, borealis, cygnus, draco, eridanus]; k = job if server = s and server != j.server
    say: ["Set up {j.command} on {s} with the schedule it has today, and disable the old job.",
      "{j.command} is moving to {s}. Same schedule there; keep the original but switch it off."]
    do: crontab(command=j.command); add(server=s, schedule=j.schedule, command=j.command); edit(id=j, enabled=false)
    reply: '{j.command} is set up on {s} with the same schedule, "{j.schedule}", and the old job on {j.server} is
      disabled.'
  quiet:
    pick: s = [atlas, borealis, cygnus, draco]; js = all job where server = s
    say: ["{s} goes down for maintenance tonight. Disable all its jobs.", "turn off every cron job on {s}"]
    do: crontab(server=s); edit(id=js, enabled=false)
    reply: "All the jobs on {s} are disabled: {js.command}."
  recover:
    pick: j = job if last_exit != 0
    say: ["If {j.command} exited non-zero last time, run it again.", "did {j.command} fail last run? rerun it if so"]
    do: crontab(command=j.command); run(id=j)
    reply: "{j.command} failed with exit code {j.last_exit} last time, so I started it again."
  missed_night:
    pick: s = [atlas, borealis, cygnus, draco]; js = all job where server = s
    say: ["{s} was off all weekend. Run each of its jobs once now.", "kick every job on {s} by hand, one run each"]
    do: crontab(server=s); run(id=js)
    reply: "I started one run of each job on {s}: {js.command}."
  mirror_host:
    pick: s = [atlas, borealis, cygnus, draco]; js = all job where server = s; t = [eridanus, fornax]
    say: ["{t} is going to replace {s}. Install the same jobs there, on the same schedules. I'll switch off the old ones later.",
      "copy all the cron jobs on {s} to {t}, same schedules"]
    do: crontab(server=s); add(server=t, schedule=js.schedule, command=js.command)
    reply: I copied {js.command} from {s} to {t}, on the same schedules.
