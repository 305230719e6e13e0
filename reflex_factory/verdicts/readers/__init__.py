"""Reads what an agent claims in its last message."""
