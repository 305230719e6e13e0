builtin: true
about: Threshold alerts on metrics, with silences and graph annotations.
system: You manage monitors for the SRE group. Critical monitors can't be silenced by you.
error: '{"status": "error", "errorType": "bad_data", "error": "{message}"}'
records:
  channel: {uid: "ch%%%%%", label: [Database team, Night shift, Storefront devs, Network crew], _count: 4}
  monitor:
    id: 81000..89999
    name, metric, threshold, current, state: [[Disk filling up, disk.used_pct, 85, 91, firing],
      [Hot CPUs, cpu.busy_pct, 80, 44, ok],
      [Slow pages, page.load_ms, 1500, 2140, firing], [Replica behind, db.lag_s, 30, 72, firing],
      [Swap in use, mem.swap_mb, 512, 96, ok],
      [Mail backlog, mail.queued, 400, 1260, firing], [Dropped packets, net.drops, 50, 7, ok],
      [Lock waits, db.lock_ms, 250, 118, ok],
      [Failed logins, auth.failures, 120, 305, firing], [Warm server room, room.temp_c, 27, 22, ok],
      [Open files, proc.fds, 9000, 9640, firing], [Long GC pauses, jvm.pause_ms, 200, 63, ok]]
    severity: [critical, warning]
    channel: -> channel
    runbook: "RB-###"
  silence: {id: uuid, monitor: -> monitor, minutes: 30..240 by 30, reason: [known issue, maintenance],
    _if: monitor.severity = warning, _count: 4}
  annotation: {id: 500..990, metric: [cpu.busy_pct, db.lag_s], text: [Kernel patched, Index rebuilt], at: now, _count: 2}
tools:
  monitor_search: {list: monitor, by: name?~ state? channel_uid?=channel, show: id name state severity, doc: Search monitors.}
  monitor_get: {get: monitor, by: id, doc: A monitor's definition and current reading.}
  monitor_edit: {update: monitor, by: id, with: options.threshold?=threshold options.channel_uid?=channel, doc: Edit a monitor.}
  metric_query: {get: monitor, by: metric, show: metric current, doc: The latest value of a metric.}
  channel_list: {list: channel, doc: Notification channels.}
  silence_create: {create: silence, with: monitor_id=monitor minutes reason, show: id, doc: Mute a monitor for a while.}
  silence_list: {list: silence, by: monitor_id?=monitor, show: id monitor minutes, doc: Active silences.}
  silence_expire: {delete: silence, by: silence_id=id, reply: expired, doc: End a silence early.}
  annotation_add: {create: annotation, with: metric text, reply: "Annotation {id} added",
    doc: Mark the present moment on a metric's graph.}
tasks:
  reading:
    pick: m = monitor
    say: ["what's {m.metric} at", "Could you give me the latest value of {m.metric}?"]
    do: metric_query(metric=m.metric)
    tell: m.current
    reply: The latest value of {m.metric} is {m.current}.
  annotate:
    pick: m = monitor; t = [Load test begins, Config change applied, Failover drill]
    say: ['Annotate the {m.metric} graph with "{t}".', 'drop a marker on {m.metric}: "{t}"']
    do: annotation_add(metric=m.metric, text=t)
    reply: I marked the {m.metric} graph with "{t}".
  how_bad:
    pick: m = monitor if state = firing
    say: ['"{m.name}" is going off. What is the reading, and what is the threshold?',
      'current value vs threshold for the "{m.name}" alert?']
    do: monitor_search(name=m.name); monitor_get(id=m)
    tell: m.current; m.threshold
    reply: For "{m.name}", {m.metric} reads {m.current} against a threshold of {m.threshold}.
  mute:
    pick: m = monitor if state = firing; n = [20, 45, 75]; t = [fix in progress, vendor is on it]
    say: ['Silence monitor {m.id} for {n} minutes, reason "{t}".', 'mute {m.id} for {n} min. reason: "{t}"']
    do: monitor_get(id=m)
    cases:
      - {if: m.severity = critical, refuse: true,
         reply: 'I didn''t silence monitor {m.id} ("{m.name}"). It''s critical, and I can''t silence critical monitors.'}
      - do: silence_create(monitor_id=m, minutes=n, reason=t)
        reply: Monitor {m.id} ("{m.name}") is silenced for {n} minutes, with the reason "{t}".
  unmute:
    pick: s = silence
    say: ['Work is finished, lift the silence on "{s.monitor.name}".', 'unmute the "{s.monitor.name}" monitor']
    do: monitor_search(name=s.monitor.name); silence_list(monitor_id=s.monitor); silence_expire(silence_id=s)
    reply: I lifted the silence on "{s.monitor.name}".
  reroute:
    pick: m = monitor; c = channel if uid != m.channel
    say: ['Send "{m.name}" alerts to {c.label} from now on.', '{c.label} should be the channel for the "{m.name}" monitor']
    do: monitor_search(name=m.name); channel_list(); monitor_edit(id=m, options.channel_uid=c)
    reply: Alerts from "{m.name}" now go to {c.label}.
  window:
    pick: a = monitor if severity = warning; b = monitor if severity = warning and id != a.id; n = [40, 50, 100]
    say: ['Maintenance starts now. Silence "{a.name}" and "{b.name}" for {n} minutes each, with the reason "planned work".',
      '{n} minute silences on "{a.name}" and "{b.name}", reason "planned work"']
    do: monitor_search(name=a.name); monitor_search(name=b.name); silence_create(monitor_id=a, minutes=n, reason='planned work');
      silence_create(monitor_id=b, minutes=n, reason='planned work')
    reply: '"{a.name}" and "{b.name}" are silenced for {n} minutes each, with the reason "planned work".'
  retune:
    pick: m = monitor if state = firing
    say: ['"{m.name}" is too noisy, and this level is normal now. Raise its threshold to the current reading.',
      'raise the threshold of "{m.name}" to exactly what it reads now']
    do: monitor_search(name=m.name); monitor_get(id=m); monitor_edit(id=m, options.threshold=m.current)
    reply: I raised the threshold of "{m.name}" to its current reading, {m.current}.
    then:
      say: Mark that on its metric's graph as "Threshold raised".
      do: annotation_add(metric=m.metric, text='Threshold raised')
      reply: The {m.metric} graph now has the annotation "Threshold raised".
