"""Strategies help a model at inference time, without training it."""
