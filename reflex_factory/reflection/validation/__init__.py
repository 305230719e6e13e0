"""Step 4: failures are replayed with and without each skill, to see whether it helps."""
