"""Turns what a user has, such as tools or logs, into environments, faults and skills."""
