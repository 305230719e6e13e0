"""Tests the verifier with scripted agents that are right or wrong in a known way."""
