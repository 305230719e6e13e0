"""Has a model write an environment, and keeps it only if it holds up when run."""
