# A first look in minutes: one model on one environment, and too few rows to train on.
models:
  pool: [{name: local/ibm-granite/granite-4.0-350m, max_tokens: 128}]
environments: {builtins: [helpdesk], held_out: [], tasks: 20}
faults: {evaluation_kinds: [], evaluation_user_noise: []}
sample: {tasks: 5}
pair: {reflexion_variants: 0}
synthesize: {sr: 2, kr: 4, ur: 2, own: 2, sibling_sets: 3}
