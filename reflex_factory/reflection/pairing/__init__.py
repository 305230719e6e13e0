"""Pairs each failure with a success, and finds the turn at which they part."""
