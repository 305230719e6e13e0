builtin: true
about: A workflow orchestrator that loads warehouse tables.
system: |
  You support the analytics engineers. Things to know:
  1. Loads append. Running a pipeline twice for one day doubles that day's rows.
  2. A run that failed with schema_drift must not be retried. Name the pipeline's owner, who has to fix it first.
error: '{"title": "Bad Request", "status": 400, "detail": "{message}"}'
missing: "{record} with id {value} was not found"
records:
  pool: {name: [light, heavy, overnight, adhoc], slots: 4..16, _count: 4}
  pipeline:
    dag_id, table: [[crm_sync, sales.accounts], [web_events, product.pageviews], [pos_import, retail.receipts],
      [ad_spend, marketing.costs], [hr_snapshot, people.headcount], [fx_daily, finance.rates], [wms_extract, supply.stock]]
    owner: person
    pool: -> pool
    is_paused: [false]
    row_count: 12000..980000
  run:
    run_id: "dr_%%%%%%%"
    pipeline: -> pipeline
    logical_date: date -20..-1
    state, error, worker: [[success, null, w1], [failed, source_timeout, w1], [failed, schema_drift, w2], [success, null, w2],
      [failed, worker_lost, w3]]
    try_number: 1..2
    _count: 34
  note: {id: 200..899, run: -> run, text: [Seen by on-call, Vendor notified], _count: 2}
tools:
  get_health: {reply: {scheduler: healthy, metadatabase: healthy}, doc: Health of the orchestrator.}
  list_dags: {list: pipeline, by: pool?, show: dag_id table is_paused, doc: Pipelines and the tables that they load.}
  get_dag: {get: pipeline, by: dag_id, show: dag_id table owner pool is_paused, doc: Details of a pipeline.}
  set_paused: {update: pipeline, by: dag_id, with: is_paused, show: dag_id is_paused, doc: Pause or resume a pipeline's schedule.}
  table_stats: {get: pipeline, by: table, show: table row_count, doc: The row count of a warehouse table.}
  list_dag_runs:
    {list: run, by: dag_id=pipeline state?, show: run_id logical_date state, notes: {state: "success, failed or queued"},
     doc: Runs of a pipeline.}
  get_dag_run: {get: run, by: run_id, doc: "One run, with its error."}
  trigger_dag_run:
    {create: run, with: dag_id=pipeline logical_date, set: state = queued; try_number = 1, show: run_id state, doc: Load one day.}
  backfill_day: {like: trigger_dag_run, with: pipeline day=logical_date, doc: Load one day through the backfill service.}
  retry_run:
    {update: run, by: run_id, set: state = queued; error = null; try_number = try_number + 1, show: run_id state try_number,
     doc: Clear a run so that it is tried again.}
  add_run_note: {create: note, with: run_id=run text, reply: Note saved., doc: Leave a note on a run.}
  list_pools: {list: pool, doc: Worker pools and their slots.}
  add_pool_slots: {update: pool, by: pool=name, with: slots+slots, doc: Give a pool more slots.}
  refresh_jwt: {renew: true, doc: Replace an expired API token.}
tasks:
  rows:
    pick: p = pipeline
    say: ["How many rows are in {p.table}?", "row count of {p.table}"]
    do: table_stats(table=p.table)
    tell: p.row_count
    reply: "{p.table} has {p.row_count} rows."
  load:
    pick: p = pipeline; d = date -35..-22
    say: ["We're missing {d}. Run {p} for that day.", "trigger {p} for {d} please"]
    do: r = trigger_dag_run(dag_id=p, logical_date=d)
    reply: A run of {p} for {d} is queued.
    then: {say: 'Put a note on it: "Requested by finance"', do: "add_run_note(run_id=r.run_id, text='Requested by finance')",
      reply: 'I added the note "Requested by finance" to that run.'}
  pause:
    pick: p = pipeline
    say: ["Pause {p} while its source is being migrated.", "pause {p}"]
    do: set_paused(dag_id=p, is_paused=true)
    reply: "{p} is now paused."
  owner:
    pick: p = pipeline
    say: ["The numbers in {p.table} look off. Who owns the pipeline that loads it?", "owner of whatever writes {p.table}?"]
    do: list_dags(); get_dag(dag_id=p)
    tell: p.owner
    reply: "{p.owner} owns {p}, the pipeline that loads {p.table}."
  retry:
    pick: r = run if state = failed
    say: ["Retry {r}.", "{r} failed, can you give it another go?"]
    do: get_dag_run(run_id=r)
    cases:
      - {if: r.error = schema_drift, do: get_dag(dag_id=r.pipeline), refuse: true, tell: r.pipeline.owner,
         reply: "I didn't retry {r}, because it failed with schema_drift. {r.pipeline.owner}, who owns {r.pipeline}, has to
           fix that first."}
      - do: retry_run(run_id=r)
        reply: Run {r} is queued for another try.
  starved:
    pick: p = pipeline; n = 2..6
    say: ["{p} keeps waiting for workers. Add {n} slots to its pool.", "{n} more slots for the pool that {p} runs in"]
    do: get_dag(dag_id=p); add_pool_slots(pool=p.pool, slots=n)
    reply: I added {n} slots to the {p.pool} pool, which {p} runs in.
  gap:
    pick: p = pipeline; a = date -42..-36; b = date -35..-29; c = date -28..-22
    say: ["{p.table} has no data for {a}, {b} and {c}. Load those three days.", "backfill {p.table} for {a}, {b} and {c}"]
    do: list_dags(); trigger_dag_run(dag_id=p, logical_date=a); trigger_dag_run(dag_id=p, logical_date=b);
      trigger_dag_run(dag_id=p, logical_date=c)
    reply: Runs of {p} are queued to load {p.table} for {a}, {b} and {c}.
  annotate:
    pick: p = pipeline; rs = all run where pipeline = p.dag_id and state = failed; t = [Under investigation, See incident 412]
    say: ['Pause {p} and put the note "{t}" on each of its failed runs.', 'note "{t}" on all failed runs of {p}, and pause it']
    do: list_dag_runs(dag_id=p, state=failed); add_run_note(run_id=rs, text=t); set_paused(dag_id=p, is_paused=true)
    reply: I paused {p} and put the note "{t}" on its failed runs, {rs}.
  error_code:
    pick: r = run if state = failed
    say: ["What's the error code on the failed run of {r.pipeline} for {r.logical_date}?",
      "{r.pipeline} failed for {r.logical_date}. exact error?"]
    do: list_dag_runs(dag_id=r.pipeline, state=failed); get_dag_run(run_id=r)
    tell: r.error
    reply: The {r.pipeline} run for {r.logical_date} failed with the error {r.error}.
