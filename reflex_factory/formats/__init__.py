"""Only the name that stored verl exports give for their agent loop."""
