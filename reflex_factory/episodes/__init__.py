"""The one agent loop, and what is built directly on it."""
