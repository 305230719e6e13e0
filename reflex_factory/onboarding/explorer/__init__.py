"""Finds out what tools do by running them, and writes tasks for them."""
