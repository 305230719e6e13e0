"""Checks a result before the model sees it. It knows a call, its text, and nothing of faults."""
