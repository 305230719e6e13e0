"""Writes the SR, KR and UR rows."""
