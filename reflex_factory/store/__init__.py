"""Files: shards, fingerprints, atomic writes and the files that users edit."""
