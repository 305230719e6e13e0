# The local models, trained on all ten built-ins that are kept neither for the gate nor for test.
environments: {builtins: true, gate: [airline, storage]}
# Their tool lists are longer, and training would take an hour.
synthesize: {sibling_sets: 12}
