"""Counts duplicated writes, lost writes and false reports. docs/writes-benchmark.md explains it."""
