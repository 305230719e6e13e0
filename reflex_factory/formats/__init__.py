"""The corpus and the skill library in forms that other tools read."""
