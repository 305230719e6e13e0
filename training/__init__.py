"""Trains a model: ReSFT on the corpus, and then ORPO on its own rollouts."""
