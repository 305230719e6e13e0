# The local models, trained on all twelve built-ins that are not held out.
environments: {builtins: true}
