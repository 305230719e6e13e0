"""Calls language models through one protocol, whether behind an API or in this process."""
