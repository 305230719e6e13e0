"""Draws the faults and noisy users that each task runs under, and checks that they are fair."""
