"""Environments: the protocol, the native back end, tasks and their verifier."""
