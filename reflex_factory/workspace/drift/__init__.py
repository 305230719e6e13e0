"""Notices when an environment's tools change, and mends what can be mended."""
