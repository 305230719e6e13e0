"""This package opens environments from their sources, and admits their tasks."""
