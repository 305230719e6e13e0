"""The noise that each task runs under: drawing it, and showing that it is fair."""
