"""Holds the plumbing that every part uses: processes, concurrency, templates and extras."""
