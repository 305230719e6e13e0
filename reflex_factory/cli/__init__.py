"""Each command parses its arguments, calls the rest of the package, and prints the result."""
