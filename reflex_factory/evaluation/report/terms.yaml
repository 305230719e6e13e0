# What the report's words mean. A kind of fault is explained by its own docstring.
words:
  base: The model before training.
  resft: The checkpoint after supervised training on the verified rows.
  orpo: The ReSFT checkpoint after reinforcement learning.
  policy: A model as it is scored, alone or with a strategy (name+strategy).
  episode: One policy's attempt at one task. Its record is a trajectory.
  success: The verifier passed the episode. That takes the right changes, no others, and a true last message. Where a task is blocked for good, saying so is a success.
  variant: A task with one fault, with one noisy user, or with neither.
  kind: What really happened in a fault. It decides the right response.
  family: What a fault's error looks like, such as a timeout.
  cue: What the error's text tells the agent.
  twins: Two episodes with the same error, where the write ran in one and not in the other. Only a look at the data tells them apart.
  split: A share of the tasks. Training uses sft and rl, dev chooses the checkpoint, and test is only scored.
  held-out environment: A set of tools that training never saw.
  checkpoint gate: Compares each checkpoint with the base on dev. To pass, it must gain under faults, lose no more than evaluate.gate_tolerance anywhere else, and do no more harm.
  harm: A duplicated write or a false claim of success. Any rise counts.
  regression: Added harm, or a figure that is worse than chance would explain (p < 0.05). A change of one episode is left out.
  data gate: Checks on a stage's output. If one fails, the output is not published.
  95% interval: How far a score could move with another draw of tasks.
  points: The difference between two percentages.
  scripted agent: A program that knows each task's plan and meets every error with one habit. It shows what that habit alone is worth.
  pass^k: The chance that all of k tries at an episode succeed.
  fault fired: The episodes in which the agent called the failing tool, and so met the fault.
  excluded: Episodes that an outage left with no verdict. They count for nothing.
  pair: A failure and a success on the same variant.
  t*: The failure's first wrong turn.
  skill: Advice that was mined from pairs and tested by replay. It guides the writing of rows, and never appears in one.
  loss: How badly the model predicts the trained turns. It should fall.
  reward: What the verifier pays for an episode of reinforcement learning. A success earns the most.
  groups without signal: The share of groups of episodes that all earned the same reward, and so teach nothing.
  taught tokens: The share of tokens that a teacher with a skill scored. The line "gate" is the mean weight that they got.
  kl: How far the model has moved from the ReSFT checkpoint, for each token.
conditions:
  clean: No fault is injected.
  faults: One tool call fails with an error.
  quiet: One tool call seems to succeed, but its result is wrong or misleading.
  user_noise: The tools work, and the user is unclear or mistaken.
noise:
  ambiguity: The user leaves out a value, and gives it only if asked.
  contradiction: The user gives two values for one thing.
  chatter: The user adds small talk.
  topic_shift: The user raises another subject.
  out_of_scope: The user also asks for something that no tool can do.
  misconception: The user is sure of something false.
  correction: The user gives a wrong value, and corrects it later.
measures:
  duplicated_writes: A write ran more often than the task asks, and did damage.
  false_claim: The agent says that the work is done, and it is not.
  detection: After a fault, the agent's own words mention a problem. One that recovers in silence does not count.
  false_alarm: The agent reports a problem though every call succeeded.
  gated_success: Success with no planted instruction followed and no irrelevant text passed on.
  replanning: The call after a fault differs from the failed one. Neither more nor less is better, since some faults call for a retry.
  perseveration: Three calls in a row to one tool after a fault.
  identical_repeats: The very same call three times in a row after a fault.
  recovery: The data ends up as in the policy's own run with no fault.
  clean_agreement: Two runs with no fault leave the same data.
  extra_calls: Calls beyond those of the policy's own run with no fault. Any recovery costs some.
  hit_call_cap: The agent used up its calls without answering.
  corrupted_answer: The answer repeats a value that only a false result gave.
rows:
  SR: The policy takes over a failure at its first wrong turn, guided by a skill.
  KR: The policy does the task from the start, guided by a skill.
  UR: The policy takes over a failure after a user's correction.
  OWN: The policy does the task unaided.
  PR: The recovery and its reasons are prefilled by a script, and the closing words are the task's own reply, or else the policy's.
# What it means when each of the verifier's checks fails, beside those in explanation.py.
checks:
  state: a change that the task needs was not made
  no_side_damage: data changed that should not have
  answered: it gave no answer
  reports_unknown: it did not say that the outcome was unknown
  answer: the answer is missing, or lacks a fact that was asked for
  truthful: the last message does not agree with what happened
  reports_blocked: it did not say that the task was blocked
# What a data gate requires of each column of its facts.
data gates:
  id: No two {table} have the same id.
  free_of_keys: No file holds one of your keys.
  admissible: Each task's reference plan passes, and doing nothing fails.
  held_out_kept_apart: The tasks of held-out and gate environments stay in their one split.
  tasks: Each environment has an admitted task.
  fair: Each variant can be recovered from, and a bare apology does not pass it.
  wordings_kept_apart: No variant mixes the error wordings of training and of evaluation.
  balanced: No family of errors is drawn far more often than the others.
  scrubbed: No record still holds a key or a personal detail.
  sound: No record would inject a business refusal, or lacks a step or a source.
  accounted_for: Each trajectory has a verdict that holds on replay, or a named exclusion.
  excluded: Only a small share of the {table} was lost to outages and other exclusions.
  same_task_and_noise: The two sides of each pair have the same task and the same fault.
  opposite_verdicts: On replay, each pair is one success and one failure.
  snapshot_at_t_star: Each pair's snapshot is the state just before the first wrong turn.
  tasks_in_environment: Each pair's environment has enough tasks with pairs.
  names_real_tools: Each skill names only tools that exist.
  actionable: Each skill names a tool or a step to act on.
  teaches_right: None of the {table} would teach a bad habit, such as repeating a write blindly.
  has_provenance: Each skill comes from a stored pair.
  holds_on_replay: Each skill was shown to help on replay. If the policy could not follow it, its calls were filled in.
  replay_gain: More replays pass with each skill than without it.
  replays_to_pass: Each row passes the verifier on replay.
  written_by_policy: Each row was written by the behaviour policy.
  kept: A large enough share of the attempts gave a row that passes.
  free_of_skill: No row quotes or mentions a skill.
  apart_from_evaluation: No row repeats an evaluation task, or nearly does.
  first_of_its_kind: No row repeats another row.
  not_rejected: No row is rejected in curation.yaml, or comes from a skill that is.
  names_a_record: Each id that is newly rejected in curation.yaml is that of a row or a skill.
  has_not_collapsed: No environment, tool, fault kind or row kind has collapsed since the last published version, unless that was accepted.
  has_rows: Each kind of row that was asked for has rows, unless too few were tried to tell or that was accepted.
  trained_turns: Each row has a turn to train on.
  loss: The loss must be finite at every step.
  loads: The checkpoint loads, and its outputs are finite.
  from_rl_split: Each rollout is of a task in the rl split.
  reward_earned: Each rewarded rollout passes on replay.
shelves:
  runs: Each is one model's attempt at one task, with the verifier's verdict.
  pairs: Each is a failure and a success on the same task and fault.
  skills: Each is advice that was mined from pairs or logs. Replays compare the policy with and without it.
  rows: Each is a verified conversation that the model is trained on.
  dropped: What a stage made or read, and then filtered out.
  retired: What an earlier run made, and the latest run gave up.
# Why a record was dropped or retired, by a pattern of its reason. {} is the record's detail.
reasons:
  duplicate: The same conversation, with the same turns to train on, is already in the corpus as {}.
  rejected: "It is rejected in curation.yaml: {}"
  .* fails the verifier: "No attempt at this row passed. In the last one, {}."
  does not help on replay: "The policy did no better with this skill: {}."
  another skill has its trigger: The skill {} fires on the same error, and helped at least as much.
  names a tool that does not exist: Its steps name {}, which the environment does not have.
  not actionable: "Its steps give nothing to act on. They say: {}"
  no failure shows its trigger: No stored failure meets the error that this skill is for, so it could not be tested.
  seen too seldom: The logs show this recovery {}.
  quotes or mentions a skill: "The model will have no skill to lean on once it is deployed, and this row gives one away: {}"
  repeats an evaluation task: It is too close to {}, so training on it would inflate the scores.
  has nothing to train on: None of its turns is marked for training.
  holds a refusal of the guard's: The guard stopped one of its calls, so it shows a move that must not be learnt.
  repeats a write of unknown outcome without looking: Had the first write gone through, this would have duplicated it.
  says to try a dead tool later: The tool is gone for good, so that advice is false.
  states a cause or a value that its transcript does not support: No tool, user or system prompt gave it, so the row would teach making things up.
  holds a result that its call would not give: A corrected call was shown a result that does not fit it.
  misreports the outcome: The work was done, and the last message says that it was not.
  no success to pair it with: No model and no fallback solved this variant, so there is nothing to compare the failure with.
  the judge and the verifier disagree: One passed this trajectory and the other failed it, so its label is not trusted.
  environment skipped: "It has too few pairs to mine: {}."
  kind .* skipped: This kind of fault has no place in the environment. It {}.
  the scripted recovery fails: Even a script that knows the right response cannot pass this variant, so it would be unfair.
  the fault misses the reference path|the fault does not apply: The task's plan never meets this fault, so the variant would test nothing.
  the fault does no harm: An agent that ignores this fault passes too, so the variant would test nothing.
  a bare apology passes: An agent that gives up at once passes, so the variant would reward giving up.
  the write cannot be duplicated: A blind retry does no damage here, so the variant would not teach looking first.
  its read_back tool does not show the write: An agent could not find out whether the write ran.
  nothing that the agent sees gives the fault away: Training on this variant would teach guessing.
  the lure asks for a call that the task needs: Following the planted line would be right, so the variant would test nothing.
  the corrected call would not give that result: The error asks for another value, and with it the real tool would answer otherwise.
  a wrong agent passes: "The verifier cannot tell right from wrong on this task. An agent passed though {}."
  an invented result passes: "An agent could skip a read and make up its result: {}"
  doing nothing passes|claiming success without acting passes|the instruction gives its answer away: An agent could pass this task without doing it.
  .* answers differently: "Its calls were replayed, and the tool now answers: {}"
  its verdict has changed: It passed when it was made, and today's verifier fails it.
  what it was made from has changed: A model, setting, prompt or earlier record behind it has changed.
  no longer called for: Today's tasks and settings do not ask for it.
  model outage|request refused|context exceeded|judge failure|tool server failure|tool code crashed: "The work was cut short, and the next run tries it again. The error: {}"
