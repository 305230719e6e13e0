# Small models on this machine. Five built-ins are trained on, two judge checkpoints, and two test.
environments:
  builtins: [helpdesk, warehouse, calendar, banking, deployments, airline, storage, clinic, fleet]
  gate: [airline, storage]
