"""Other people's agent logs: reading them, and what they say about errors."""
