"""Creates and opens a workspace, and tracks what makes its stages stale."""
