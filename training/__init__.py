"""Training on the corpus."""
