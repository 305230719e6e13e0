"""Grades an episode: its conduct, and whether its last message is true."""
