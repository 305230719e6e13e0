"""This package has a module for each built-in source of environments."""
