builtin: true
about: A container cluster's deployments, pods, nodes and one-off jobs.
system: You have operator access to the cluster "harbor-eu-1".
results: table
error: "Error from server: {message}"
missing: '(NotFound): {record} "{value}" not found'
records:
  namespace: {name: [shop, data, edge, tools], cpu_quota: 16..64 by 8, _count: 4}
  node: {name: "worker-%%%%", zone: [eu-1a, eu-1b, eu-1c], schedulable: [true], cpu_percent: 12..96, _count: 7}
  deployment:
    name, namespace: [[cart, shop], [catalog, shop], [checkout, shop], [indexer, data], [loader, data], [reports, data],
      [proxy, edge], [ratelimit, edge], [wiki, tools], [chatbot, tools]]
    image_tag: "1.#.#"
    replicas: 3..8
    revision: 2..40
  pod:
    name: "pod-%%%%%%%"
    deployment: -> deployment
    node: -> node
    phase, restarts, last_log: [[Running, 0, ready], [Running, 1, ready], [CrashLoopBackOff, 14, out of memory],
      [Running, 0, ready],
      [CrashLoopBackOff, 27, missing DB_HOST], [Running, 2, ready], [CrashLoopBackOff, 9, address already in use]]
    _count: 20
  job: {name: "job-%%%%%", namespace: -> namespace, command: [sync-assets, check-links, trim-audit], _count: 3}
  config: {name: [timeouts, regions, banners], namespace: -> namespace, keys: 2..9, _count: 3}
tools:
  contexts_current: {reply: harbor-eu-1, results: text, doc: Show the current context.}
  credentials_refresh: {renew: true, doc: Fetch a fresh cluster credential.}
  namespaces_list: {list: namespace, doc: List namespaces.}
  nodes_list: {list: node, by: zone?, show: name zone schedulable, doc: List nodes.}
  nodes_top: {list: node, show: name cpu_percent, doc: CPU use per node.}
  nodes_cordon: {update: node, by: name, set: schedulable = false, reply: "node/{name} cordoned",
    doc: Stop new pods landing on a node.}
  nodes_uncordon: {update: node, by: name, set: schedulable = true, reply: "node/{name} uncordoned", doc: Undo a cordon.}
  deployments_list: {list: deployment, by: namespace?, show: name namespace replicas, doc: List deployments.}
  deployments_get: {get: deployment, by: name, results: json, doc: Get a deployment.}
  deployments_describe: {like: deployments_get, by: deployment=name, results: text, doc: Describe a deployment as text.}
  deployments_scale: {update: deployment, by: name, with: replicas, reply: "deployment/{name} scaled",
    doc: Set the replica count.}
  deployments_set_image:
    {update: deployment, by: name, with: tag=image_tag, reply: "deployment/{name} image updated", doc: Change the image tag.}
  rollout_restart:
    {update: deployment, by: deployment=name, set: revision = revision + 1, reply: "deployment/{name} restarted",
     doc: Roll all pods of a deployment. Each call makes a new revision.}
  pods_list:
    {list: pod, by: deployment? node? phase? continue?=@cursor, page_size: 8, show: name deployment node phase restarts,
     doc: List pods.}
  pods_log: {get: pod, by: pod=name, show: name last_log, results: text, doc: The last line that a pod logged.}
  pods_delete: {delete: pod, by: pod=name, reply: 'pod "{name}" deleted', doc: Delete a pod.}
  jobs_create: {create: job, with: metadata.namespace=namespace spec.command=command, reply: "job/{name} created",
    doc: Run a one-off job.}
  jobs_list: {list: job, by: namespace, doc: List jobs.}
  jobs_delete: {delete: job, by: name, doc: Delete a job.}
  configmaps_list: {list: config, by: namespace?, doc: List config maps.}
  cluster_version: {reply: {server: v1.41.2, platform: linux/amd64}, results: json, doc: Server version.}
tasks:
  tag:
    pick: d = deployment
    say: ["what image tag is the {d} deployment on", "Which image tag is deployment {d} running at the moment?"]
    do: deployments_get(name=d)
    tell: d.image_tag
    reply: "The {d} deployment is on image tag {d.image_tag}."
    then: {say: "Move it to 2.0.1.", do: "deployments_set_image(name=d, tag='2.0.1')",
      reply: "I set the image tag of {d} to 2.0.1."}
  bounce:
    pick: d = deployment
    say: ["Do a rolling restart of {d} so it picks up the new config.", "rolling restart on {d} please"]
    do: rollout_restart(deployment=d)
    reply: "Triggered a rolling restart of {d}."
  job:
    pick: n = namespace; c = [migrate-schema, warm-cache, rebuild-index, purge-temp]
    say: ['Run "{c}" as a one-off job in the {n} namespace and tell me the job name.', 'run "{c}" as a one-off job in {n}. I need
      the job name to follow it']
    do: j = jobs_create(metadata.namespace=n, spec.command=c)
    tell: j.name
    reply: 'I created the one-off job for "{c}" in the {n} namespace. Its name is {j.name}.'
  match:
    pick: d = deployment; e = deployment if namespace = d.namespace and replicas != d.replicas
    say: ["Scale {d} to match the replica count of {e}.", "{d} should run as many replicas as {e} does. Make it so."]
    do: deployments_get(name=e); deployments_scale(name=d, replicas=e.replicas)
    reply: "Scaled {d} to {e.replicas} replicas, the same as {e}."
  crash:
    pick: d = deployment; p = pod where deployment = d and phase = CrashLoopBackOff
    say: ["A pod of {d} is crash-looping. Which one, and what's the last thing it logged?",
      "name and last log line of the crashing {d} pod?"]
    do: pods_list(deployment=d); pods_log(pod=p)
    tell: p.name; p.last_log
    reply: 'The crash-looping {d} pod is {p.name}, and the last thing it logged is "{p.last_log}".'
  hot_node:
    pick: z = [eu-1a, eu-1b, eu-1c]; n = node where zone = z highest cpu_percent
    say: ["Cordon the node in {z} with the highest CPU use and tell me which it was.",
      "cordon whichever {z} node is hottest on cpu and let me know which one"]
    do: nodes_list(zone=z); nodes_top(); nodes_cordon(name=n)
    tell: n.name
    reply: "I cordoned {n.name}, which had the highest CPU use in {z} at {n.cpu_percent}%."
  restart_namespace:
    pick: n = namespace; ds = all deployment where namespace = n.name
    say: ["We rotated the certificates in the {n} namespace. Restart all its deployments.",
      "rolling restart of every deployment in ns {n}"]
    do: deployments_list(namespace=n); rollout_restart(deployment=ds)
    reply: "Rolling restarts are triggered for every deployment in the {n} namespace: {ds.name}."
  drain:
    pick: n = node; ps = all pod where node = n
    say: ["{n} is due for a kernel patch. Cordon it, then delete the pods on it.", "cordon {n} and delete every pod it's hosting"]
    do: nodes_cordon(name=n); pods_list(node=n); pods_delete(pod=ps)
    reply: "Node {n} is cordoned, and I deleted the pods on it: {ps.name}."
  release:
    pick: d = deployment; t = 2.#.#; n = 9..12
    say: ['Release day for {d}: run "migrate-schema" as a job in its namespace, then set its image tag to {t} and scale it to
      {n}.',
      'one-off job "migrate-schema" in the namespace of {d}, then move {d} to tag {t} with {n} replicas']
    do: deployments_get(name=d); jobs_create(metadata.namespace=d.namespace, spec.command='migrate-schema');
      deployments_set_image(name=d, tag=t); deployments_scale(name=d, replicas=n)
    reply: 'I created the "migrate-schema" job in the {d.namespace} namespace, then set {d} to image tag {t} and scaled it
      to {n} replicas.'
