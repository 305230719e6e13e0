# The local models, trained on all twelve built-ins that are not held out.
environments: {builtins: true}
# Their tool lists are longer, and training would take an hour.
synthesize: {sibling_sets: 12}
