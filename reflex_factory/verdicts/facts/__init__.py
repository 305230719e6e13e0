"""Finds a task's facts, such as numbers and dates, in an answer.

`mentions.py` finds where a fact is written, in any spelling. `attribution.py` decides which
mentions count as giving it, and `swaps.py` catches facts that are given for the wrong subject.
"""
