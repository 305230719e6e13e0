"""Reads the logs of a user's own agents, and finds the tool errors and recoveries in them."""
