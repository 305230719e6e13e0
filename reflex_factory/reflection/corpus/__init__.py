"""Filters verified rows into the training set."""
