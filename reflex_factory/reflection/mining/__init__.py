"""Mines recovery skills from pairs and from logs."""
