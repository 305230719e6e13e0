"""Models behind one protocol: endpoints, the embedded engine and the reply cache."""
