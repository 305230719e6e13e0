"""Finds the facts of a task, such as numbers and dates, in an answer."""
