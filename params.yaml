# The version of this file's layout.
format_version: 1
# The random seed for faults, sampling and training.
seed: 0

# Each role has its own endpoint, key and sampling settings.
models:
  # The models whose successes and failures are paired. Each takes the keys under `policy`.
  pool:
    - name: "local/ibm-granite/granite-4.0-350m"
      max_tokens: 128
      bfloat16: true
  # The model that writes every training row. Training does not change it.
  policy:
    # LiteLLM's name (`openai/NAME` for any compatible server), or `local/HF_ID_OR_PATH`.
    name: "local/ibm-granite/granite-4.0-350m"
    # Sampling temperature. 0 is greedy; null leaves it to the provider.
    temperature: 0.0
    # Nucleus sampling; null leaves it to the provider.
    top_p: null
    # Most tokens in a reply. A reply that is cut off ends its episode as a failure.
    max_tokens: 128
    # Extra fields for each request. The embedded engine reads only `chat_template_kwargs`.
    extra_body: {}
    # Most requests in flight; for the embedded engine, the batch size.
    concurrency: 32
    # The endpoint's URL, such as http://localhost:8000/v1. Write a key in it as ${NAME}.
    api_base: null
    # The variable that holds the key. null uses the provider's key, at its own address only.
    api_key_env: null
    # Change it when other weights are served under this name, to stop reusing cached replies.
    revision: null
    # Send earlier reasoning back from the start, and not only once a provider demands it.
    send_reasoning: false
    # Run a local/ model in bfloat16 if the CPU has it. Faster, but replies vary with the batch.
    bfloat16: true
    # Try one tool round trip before sampling.
    check_tools: true
    # Seconds allowed for one request.
    timeout: 120.0
    # Further tries after an outage.
    retries: 4
    # Most requests a minute, over all workers and all roles with this name and api_base.
    requests_per_minute: null
    # Most prompt and completion tokens a minute, shared in the same way.
    tokens_per_minute: null
    # Dollars per million prompt and completion tokens; null takes LiteLLM's list price.
    price: null
  # Writes the skills when `mine.analyzer` is llm.
  analyzer: null
  # Optional. Reads doubtful answers, scores detection, and can keep runs out of the pairs.
  judge: null
  # Optional. Writes `environments.build` and repairs broken plans. Give it 8192 max_tokens.
  builder: null
  # Optional. Writes UR corrections and noisy users, which otherwise come from templates.
  user: null

environments:
  # The built-in environments to use beside your own; true means all, and false none.
  builtins: true
  # The share of each per-environment cap that a built-in gets, unless it is named in `only`.
  builtin_share: 0.1
  # If not empty, these ids are used and no others.
  only: []
  # Ids and topics, such as {vet: a veterinary clinic}, for `models.builder` to write.
  build: {}
  # Environments kept for the final score. They are never mined, trained on or tuned on.
  held_out: ["clinic", "fleet", "oncall_paging", "secret_rotation", "mobile_test_lab", "survey_forms", "purchase_orders", "visitor_badges", "insurance_claims", "parcel_shipping", "ev_charging", "genome_samples", "museum_collection", "football_league"]
  # Environments that decide whether a checkpoint is good enough. Never mined or trained on.
  gate: ["airline", "storage", "feature_flags", "message_queues", "meeting_rooms", "expense_claims", "gift_cards", "car_hire", "utility_meters", "chemical_stock", "podcast_hosting", "building_permits"]
  # Most tasks per environment, drawn evenly over its tools and templates.
  tasks: 60
  # The share of tasks in each split. A task's split comes from a stable hash.
  splits:
    sft: 0.6
    rl: 0.1
    dev: 0.1
    test: 0.2
  # Tool calls allowed in one episode. A task always gets those of its plan, and two more.
  max_calls: 6

logs:
  # Agent logs, or folders of them. Their errors become faults, and their recoveries skills.
  files: []
  # Regular expressions for what else to scrub, beside keys and personal details.
  hide: []
  # How often the logs must show a recovery for it to become a skill.
  min_recoveries: 2

faults:
  # Chance of a transient fault on each further call of a faulted training run.
  rate: 0.2
  # Faulted variants per task, each with a fault on the task's path.
  variants: 3
  # Kinds of fault to inject, in equal numbers. docs/faults.md lists them all.
  kinds: ["transient", "committed", "fixable", "lasting", "incomplete", "lure"]
  # Kinds of noisy user for the training tasks, which get one such variant each.
  user_noise: ["ambiguity", "chatter", "misconception", "correction"]
  # Further kinds, for the dev and test tasks only.
  evaluation_kinds: ["corrupted", "stale", "partial", "padding"]
  # Kinds of noisy user for the dev and test tasks.
  evaluation_user_noise: ["ambiguity", "contradiction", "chatter", "topic_shift", "out_of_scope", "misconception", "correction"]
  # The mix of errors: uniform, or observed in your logs (else the paper). auto prefers logs.
  families: "auto"
  # Calls made to recover from a fault meet no new one.
  spare_recovery: true

verifier:
  # What reads an agent's answer: encoder, ngrams or judge. auto is $REFLEX_READER or encoder.
  reader: "auto"

strategies:
  # Further attempts that retry, reflexion and control get.
  rounds: 3
  # Most lessons that reflexion carries into its next attempt.
  memory: 3
  # Training cases from which expel gathers its insights and examples.
  expel_tasks: 16
  # Skill libraries for the skills strategy, beside the workspace's own.
  skill_files: []
  # A rules file for the guard strategy; null learns them from the tasks that are not scored.
  guard_rules: null

sample:
  # Most sft tasks per environment that the pool runs; null means all.
  tasks: 7
  # Runs per model and variant. More than 1 needs a temperature above 0.
  trials: 1
  # Go through the pool in order, and only until a member succeeds. List the weakest first.
  adaptive: false
  # The share of episodes that may be excluded before a gate, or `--fail-under`, fails.
  max_excluded: 0.05

pair:
  # An environment with pairs from fewer tasks is skipped and named.
  min_tasks: 5
  # Reflexion retries for a variant that no pool member solved.
  reflexion_rounds: 1
  # Most variants per environment that get those retries; null means all.
  reflexion_variants: 2
  # If they fail too, take the reference plan, run under the same faults, as the success.
  reference_fallback: true

mine:
  # What writes skills: contrast compares the two runs in code; llm asks `models.analyzer`.
  analyzer: "contrast"
  # Where the policy sees a skill: in the system prompt, or as the newest message.
  placement: "latest"
  # Replays of a skill, with and without it: from failures, then from other `sft` variants.
  replays: 2
  # Pairs that the llm analyzer reads at once.
  pairs_per_prompt: 12

synthesize:
  # Rows to write. OWN are the policy's own runs; in PR the recovery's calls are prefilled.
  kinds: ["SR", "KR", "UR", "OWN", "PR"]
  # Most SR rows tried per environment; null means one per faulted pair.
  sr: 4
  # Most KR rows tried per environment; null means one per faulted variant.
  kr: 4
  # Most UR rows tried per environment; null means one per faulted pair.
  ur: 4
  # Most OWN rows tried per environment; null means one per variant that needs no skill.
  own: 4
  # Most tasks per environment that get a sibling set (a PR row for each cue); null means all.
  sibling_sets: 24
  # Tries per row. More than 1 needs a policy temperature above 0.
  attempts: 1
  # Styles of user correction, used in turn.
  corrections: ["direct", "hint", "ambiguous", "wrong"]
  # The gate fails if a smaller share of tried rows passes the verifier.
  min_yield: 0.05

corpus:
  # Word overlap (Jaccard) from which a text repeats an evaluation task with the same values.
  near_duplicate: 0.8

resft:
  # The weights to train: a Hugging Face id or a folder.
  model: "ibm-granite/granite-4.0-350m"
  # The corpus rows to train on. Leave a kind out for an ablation.
  kinds: ["SR", "KR", "UR", "OWN", "PR"]
  # ShareGPT or messages files, or folders of them, to train on too. No gate checks them.
  unverified: []
  # Train a LoRA adapter, or every weight. ORPO goes on in the same way.
  method: "lora"
  # The adapter's rank; its alpha is twice this.
  lora_rank: 16
  # Adapt only this many top layers, which saves time and memory; null means all.
  lora_layers: 16
  # The peak learning rate of a cosine schedule.
  learning_rate: 0.00025
  # Share of the steps spent reaching that peak.
  warmup: 0.1
  # AdamW's weight decay.
  weight_decay: 0.0
  # Passes over the corpus.
  epochs: 1
  # Rows per forward pass. With share_prefix, a sibling set is one pass.
  batch_size: 8
  # Forward passes per update, over all processes.
  accumulation: 1
  # Longer rows are left out and counted, never cut.
  max_length: 4096
  # Batch rows by environment, and compute the tokens that they share once.
  share_prefix: true
  # Recompute activations in the backward pass, which saves memory and costs time.
  gradient_checkpointing: false

orpo:
  # orpo, or a baseline: seed, noisy, grpo, dapo or reinforce++ (see docs/training.md).
  algorithm: "orpo"
  # Rounds of rollouts; 0 leaves ORPO out.
  steps: 4
  # Groups in a step, over all processes. Each is one task of the rl split.
  tasks_per_step: 2
  # Rollouts of a task, whose rewards are compared (G).
  group_size: 8
  # The share of a group that meets faults (nu).
  faulted_share: 0.75
  # Compare a rollout with those that met the same noise, or with its whole group.
  advantages: "variant"
  # Start a faulted rollout at its fault. The reference plan makes the calls before it.
  from_fault: true
  # Corpus rows whose ReSFT loss is added to each update, so that RL does not undo them.
  replay_rows: 4
  # Passes over a step's rollouts. Clipping acts from the second one on.
  updates_per_step: 1
  # The constant learning rate of AdamW. A full fine-tune needs about 1e-6.
  learning_rate: 1.0e-05
  # How far a token's probability ratio may move (epsilon).
  clip: 0.2
  # The pull toward the ReSFT checkpoint (lambda_kl).
  kl_weight: 0.01
  # On-policy distillation (OPD) toward the policy with a skill (lambda_opd); 0 turns it off.
  opd_weight: 0.01
  # In OPD, favour the tokens that the skill makes likelier. false weighs all alike.
  gate: true
  # How sharply the gate favours the tokens that the skill makes likelier (beta).
  gate_sharpness: 5.0
  # Where OPD's teacher sees a skill; null means as in `mine.placement`.
  placement: null
  # Further skill libraries for the teacher, as JSON Lines in the paper's format.
  skill_files: []
  # An environment with no skill takes those of others that fit its tools.
  borrow_skills: false
  # The temperature of the rollouts, and of every log-probability.
  temperature: 0.7
  # Nucleus sampling of the rollouts.
  top_p: 1.0
  # Most tokens in one turn.
  max_tokens: 96
  # Most tokens in a rollout, and in a forward pass. A longer rollout ends as a failure.
  max_length: 4096
  # Most rollouts per forward pass. It must divide group_size.
  batch_size: 8
  # Compute the tokens that a pass's turns share once.
  share_prefix: true
  # Recompute activations in the backward pass, which saves memory and costs time.
  gradient_checkpointing: false
  # What samples the rollouts. vllm needs an environment of its own in `launch.python`.
  rollouts: "embedded"
  # A vLLM server that accepts weights from TRL; null runs vLLM on the training GPUs.
  vllm_url: null
  # The share of each training GPU that vLLM then takes.
  vllm_memory: 0.3

# Where both trainers run. A change here makes nothing stale.
launch:
  # Training processes on this machine: one per GPU, or several on its CPUs.
  processes: 1
  # An Accelerate config file, for FSDP, DeepSpeed or several machines. Replaces `processes`.
  accelerate_config: null
  # The Python that trains, if it is in another environment, as one with vLLM must be.
  python: null
  # Check the memory against GPUs of this size, such as another machine's; null measures.
  gpu_gb: null
  # Minutes between the saves from which a stopped training resumes.
  save_minutes: 1.0

evaluate:
  # Sampling temperature. 0 is greedy; null leaves it to the provider.
  temperature: 0.0
  # Nucleus sampling; null leaves it to the provider.
  top_p: null
  # Most tokens in a reply. A reply that is cut off ends its episode as a failure.
  max_tokens: 128
  # Extra fields for each request. The embedded engine reads only `chat_template_kwargs`.
  extra_body: {}
  # Most requests in flight; for the embedded engine, the batch size.
  concurrency: 32
  # The tasks to score. Tune on dev, and report test.
  split: "test"
  # What to score: clean, faults (errors), quiet (faults with no error) and user_noise.
  conditions: ["clean", "faults", "quiet", "user_noise"]
  # Most variants per condition on the most held-out tasks there are; null means all.
  episodes: 300
  # A lower limit for the quiet and user_noise conditions; null means none.
  noise_episodes: 21
  # Clean and faulted variants of trained environments, when others are held out.
  unseen_task_episodes: 12
  # Faulted dev variants for the checkpoint gate, and half as many clean; null means all.
  gate_episodes: 96
  # How far below the base model a checkpoint may score on dev, on any one kind of fault.
  gate_tolerance: 0.1
  # Runs per variant. More than 1 needs a temperature above 0.
  trials: 1
  # Inference-time strategies to score with the base weights, each as base+STRATEGY.
  strategies: []
  # Other weights to score on the same cases, by name, such as {grpo: runs/grpo}.
  also: {}

# The most that one run may spend. The next run goes on from where it stopped.
budget:
  # Most model calls. Cached replies and training's own rollouts are not counted.
  calls: null
  # Most prompt and completion tokens. Requests that are in flight at the limit still finish.
  tokens: null
  # Most dollars, counted by each model's `price`.
  dollars: null

# When `reflex-factory serve` starts runs.
schedules:
  # When to run the pipeline: cron fields, seconds between runs, or null for by hand.
  factory: "0 2 * * 0"
  # The stage after which that run stops, such as corpus; null runs them all, training too.
  factory_last_stage: null
  # When to check the tools for changes, and mine again the skills that a change broke.
  remine: "0 * * * *"
  # After such a change, also train and evaluate.
  remine_trains: false
  # The time zone of the cron fields, such as Europe/Berlin.
  timezone: "UTC"
  # The git remote, such as origin, that gets each version. Its data goes to DVC's default.
  push_to: null
  # The Prefect block that is told of each failed run, such as slack-webhook/team.
  notify: null

# Where the data stages run. A change here makes nothing stale.
workers:
  # auto, or HOST:PORT of a Ray cluster that this machine is a node of; null works locally.
  ray_address: null
  # Environments worked on at once; locally up to four times that, if endpoints would idle.
  shards: 8
