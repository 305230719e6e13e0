"""Prefect flows: one per stage, and the whole factory."""
