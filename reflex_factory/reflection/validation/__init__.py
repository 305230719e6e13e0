"""Keeps the skills that help when a failure is replayed with them."""
