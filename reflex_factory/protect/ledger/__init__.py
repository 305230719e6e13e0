"""The durable record of writes that are under way or whose outcome the caller does not know."""
