"""This package reads and writes files: shards, users' own files, and the keys kept out of both."""
