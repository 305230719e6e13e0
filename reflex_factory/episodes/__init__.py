"""The one agent loop, the cases that it runs, and the scripted agents."""
