"""Fits and measures the readers of last messages."""
