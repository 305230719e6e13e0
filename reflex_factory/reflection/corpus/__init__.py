"""Step 8: the verified rows are filtered into the training set."""
