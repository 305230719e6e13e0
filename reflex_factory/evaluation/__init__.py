"""Scores policies on held-out tasks. Start at `run.evaluate`, which every evaluation calls."""
