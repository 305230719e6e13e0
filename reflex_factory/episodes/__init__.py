"""Runs an agent on a task under faults.

`loop.py` is the agent loop, and `case.py` runs, grades and replays one task with it. `variants/`
draws the faults for each task, `users.py` plays the user, and `scripted.py` has agents of known
habits. `agents.py` lets someone else's agent take the model's place.
"""
