"""Step 3: recovery skills are mined from pairs and from logs. `mine.py` is the entry point."""
