"""Runs published benchmarks, each with its own harness doing the playing and the scoring."""
