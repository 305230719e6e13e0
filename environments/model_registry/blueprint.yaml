builtin: true
about: Training runs and the registered models that come from them.
system: >-
  You are an MLOps assistant with access to the experiment tracker and the model registry. A version goes to production only if
  its run has an F1 of at least 0.82.
error: '{"error_code": "INVALID_PARAMETER_VALUE", "message": "{message}"}'
missing: "RESOURCE_DOES_NOT_EXIST: {record} {value}"
records:
  model:
    name: [churn-scorer, spam-filter, ticket-router, photo-tagger, fraud-ranker]
    owner: person
  run:
    run_id: "%%%%%%%%%%%%%%%%"
    experiment: -> model
    run_name: [amber-owl, brisk-elk, calm-yak, dusky-fox, eager-koi, fuzzy-ant, glad-emu, hazy-ram, icy-bee, jolly-cod, keen-jay,
      lucky-eel, misty-pug, noble-gnu, odd-wasp, proud-hen]
    f1: 0.712..0.948
    latency_ms: 6..95
    learning_rate: [0.001, 0.003, 0.01, 0.05]
    epochs: 4..40
  version:
    version_id: "mv-####"
    run: -> run
    model: = run.experiment
    stage: candidate | candidate | staging | archived | production
    _if: stage != production
    _count: 12
  tag: {id: 1000..1999, run: -> run, label: [baseline, sweep-3, rerun], _count: 4}
  endpoint: {endpoint_id: "srv-%%%%%%", version: -> version, replicas: 1..3, _if: version.stage != archived, _count: 2}
tools:
  whoami: {reply: {user: mlops-bot, workspace: applied-ml}, doc: The current user and workspace.}
  list_registered_models: {list: model, doc: Registered models and their owners.}
  search_runs:
    {list: run, by: experiment? run_name?, show: run_id run_name f1 latency_ms, results: csv,
     notes: {experiment: Experiments are named after their model.}, doc: Runs and their metrics.}
  get_run: {get: run, by: run_id, doc: A run's metrics and hyperparameters.}
  get_run_metrics: {get: run, by: run_id, show: f1 latency_ms, doc: Only the metrics of a run.}
  add_run_label: {create: tag, with: run_id=run label, reply: "{id}", doc: Append a label to a run.}
  list_run_labels: {list: tag, by: run_id=run, doc: The labels of a run.}
  register_version: {create: version, with: run_id=run, set: stage = candidate,
    doc: Register a run as a new version of its model.}
  list_versions: {list: version, by: model stage?, doc: The versions of a model.}
  get_version: {get: version, by: version_id, doc: One model version.}
  transition_stage: {update: version, by: version_id, with: stage, doc: Move a version to a stage.}
  create_endpoint: {create: endpoint, with: version_id=version config.replicas=replicas, show: endpoint_id, doc: Serve a version.}
  list_endpoints: {list: endpoint, show: endpoint_id replicas, doc: Serving endpoints and their size.}
  refresh_credentials: {renew: true, doc: Refresh the workspace token.}
tasks:
  owner:
    pick: m = model
    say: ["Who owns {m}?", "I have a question about the {m} model. Who's its owner?"]
    do: list_registered_models()
    tell: m.owner
    reply: "{m.owner} owns {m}."
  best:
    pick: m = model; r = run where experiment = m.name highest f1
    say: ["Which {m} run has the best F1? Name and score.", "top run for {m} by f1: its name and the f1"]
    do: search_runs(experiment=m)
    tell: r.run_name; r.f1
    reply: The best {m} run is {r.run_name}, with an F1 of {r.f1}.
    then:
      say: Register it and give me the version id.
      do: v = register_version(run_id=r)
      tell: v.version_id
      reply: I registered {r.run_name} as version {v.version_id} of {m}.
  stage:
    pick: v = version if stage = candidate
    say: ["Move {v} to staging.", "{v} passed offline eval, put it in staging"]
    do: transition_stage(version_id=v, stage=staging)
    reply: "{v} is now in staging."
  serve:
    pick: v = version if stage != archived; n = 2..4
    say: ["Serve {v} on {n} replicas. What's the endpoint id?", "spin up {v} on {n} replicas and tell me which endpoint to call"]
    do: e = create_endpoint(version_id=v, config.replicas=n)
    tell: e.endpoint_id
    reply: I created endpoint {e.endpoint_id} to serve {v} on {n} replicas.
  lineage:
    pick: v = version
    say: ["What learning rate and how many epochs was {v} trained with?", "reproducing {v}, need its lr and epoch count"]
    do: get_version(version_id=v); get_run(run_id=v.run)
    tell: v.run.learning_rate; v.run.epochs
    reply: "{v} was trained for {v.run.epochs} epochs with a learning rate of {v.run.learning_rate}."
  label:
    pick: r = run; t = [leaky split, paper figure, keep artifacts]
    say: ['Label the run {r.run_name} "{t}".', 'add the label "{t}" to {r.run_name}']
    do: search_runs(run_name=r.run_name); add_run_label(run_id=r, label=t)
    reply: Run {r.run_name} now has the label "{t}".
  gate:
    pick: v = version if stage != archived
    say: ["Promote {v} to production.", "the team is happy with {v}, can you move it to production?"]
    do: get_version(version_id=v); get_run_metrics(run_id=v.run)
    cases:
      - if: v.run.f1 < 0.82
        refuse: true
        reply: I didn't promote {v}. Its run has an F1 of {v.run.f1}, and production needs at least 0.82.
      - do: "transition_stage(version_id=v, stage=production)"
        reply: I promoted {v} to production, as its run's F1 of {v.run.f1} meets the 0.82 minimum.
  fastest:
    pick: m = model; r = run where experiment = m.name lowest latency_ms; n = 2..3
    say: ["Register the lowest-latency {m} run as a new version, move it to staging and serve it on {n} replicas. Which endpoint
      do I call?",
      "For the demo I want the fastest run of {m}: new version, in staging, with a {n}-replica endpoint. Send the endpoint's id."]
    do: search_runs(experiment=m); v = register_version(run_id=r); transition_stage(version_id=v.version_id, stage=staging);
      e = create_endpoint(version_id=v.version_id, config.replicas=n)
    tell: e.endpoint_id
    reply: The fastest {m} run is {r.run_name}, which I registered as a new version and moved to staging. Its endpoint is
      {e.endpoint_id}, with {n} replicas.
  retire:
    pick: m = model; vs = all version where model = m.name and stage != archived
    say: ["The training data of {m} was bad. Archive all its versions that aren't archived yet.",
      "archive every remaining version of {m}"]
    do: list_versions(model=m); transition_stage(version_id=vs, stage=archived)
    reply: "All the remaining versions of {m} are archived: {vs.version_id}."
  face_off:
    pick: a = version; b = version if model = a.model and run != a.run
    say: ["What's the latency in ms of {a}, and of {b}?", "latency (ms) for {a} vs {b}?"]
    do: get_version(version_id=a); get_version(version_id=b); get_run_metrics(run_id=a.run); get_run_metrics(run_id=b.run)
    tell: a.run.latency_ms; b.run.latency_ms
    reply: Latency is {a.run.latency_ms} ms for {a} and {b.run.latency_ms} ms for {b}.
