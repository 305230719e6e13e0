"""A workspace: its settings, its folders, and what makes its stages stale."""
