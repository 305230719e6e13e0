"""What a skill is, and how it is stored and shown to a model."""
