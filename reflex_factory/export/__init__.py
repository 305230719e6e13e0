"""Exports the corpus, the skills and the model in forms that other tools read."""
