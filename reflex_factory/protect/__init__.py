"""Protects an agent in production: the proxy, `recover`, the ledger and checks on results."""
