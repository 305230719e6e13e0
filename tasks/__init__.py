"""Prefect tasks: one stage's work on one shard, and the gate runner."""
