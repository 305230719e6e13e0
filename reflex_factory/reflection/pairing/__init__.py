"""Step 2: each failure is paired with a success, and its first wrong turn (t*) is found."""
