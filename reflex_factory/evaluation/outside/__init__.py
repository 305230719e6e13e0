"""Published benchmarks, run and scored by their own harnesses."""
