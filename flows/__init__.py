"""Prefect flows: one per stage, and the whole factory."""

# Names the run of `factory` or `remine` that a stage is a part of.
PARENT = "REFLEX_PARENT_RUN"
# The process of that run. Its stages end when it does.
OWNER = "REFLEX_RUN_PROCESS"
