"""Typed records, settings, Arrow schemas and expectation suites."""
