"""Scoring policies on held-out tasks."""
