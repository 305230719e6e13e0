"""Each module here recognises one way to recover from a fault, and words it as steps."""
