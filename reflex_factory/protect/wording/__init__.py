"""Guesses what an error means from its English words. A guess never lets a write repeat."""
