"""Injects faults into tool calls.

`kind.py` defines a kind of fault, and `kinds/` has a file for each. `schedule.py` decides which
call is struck, `injector.py` carries that out, and `wording.py` writes the error.
"""
