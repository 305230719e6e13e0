"""Runs Hugging Face weights in this process. Importing its modules loads torch."""
