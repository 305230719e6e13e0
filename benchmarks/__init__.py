"""Run each from the checkout, as `python -m benchmarks.NAME`."""

# Some benchmarks load TRL or LiteLLM first, and those read their switches as they are imported.
import reflex_factory  # noqa: F401
