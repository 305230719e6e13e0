"""Faults: their wordings, their schedule and the wrapper that injects them."""
