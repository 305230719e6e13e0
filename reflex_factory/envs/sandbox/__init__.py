"""Runs code that a model wrote, or that was imported, in an OS sandbox."""
