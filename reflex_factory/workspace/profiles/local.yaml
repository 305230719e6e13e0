# A small model on this machine, with a little from each of the built-in environments.
models:
  pool: [&small {name: local/ibm-granite/granite-4.0-350m, max_tokens: 128, bfloat16: true}]
  policy: *small
environments: {builtins: true, builtin_share: 0.1}
faults:
  kinds: [transient, committed, fixable, lasting, incomplete, lure]
  evaluation_kinds: [corrupted, stale, partial, padding]
  user_noise: [ambiguity, chatter, misconception, correction]
mine: {replays: 2}
resft: {batch_size: 8}
evaluate: {episodes: 300}
