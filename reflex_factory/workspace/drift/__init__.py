"""Notices when an environment's tools change, and repairs the plans and traits that name them."""
