"""Builds the HTML report, and the tables of scores that the terminal shows too."""
