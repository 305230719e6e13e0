"""Holds the Prefect flows: one for each stage, and one for the whole factory."""

# This variable holds the id of the `factory` or `remine` flow run that a stage is a part of.
PARENT = "REFLEX_PARENT_RUN"
# This variable holds that run's process id. Its stages end when that process does.
OWNER = "REFLEX_RUN_PROCESS"
