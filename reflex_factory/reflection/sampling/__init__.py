"""Step 1: a pool of models runs the tasks. This package adds adaptive sampling and a judge.

The runs themselves go through the one agent loop, in the `episodes` package.
"""
