"""Plumbing that every package shares: processes, event loops, progress bars and templates."""
