"""Other projects' environments, as back ends. Their code runs in the sandbox."""
