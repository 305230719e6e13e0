"""The guard, which checks the result of a tool against rules learned from clean runs."""
