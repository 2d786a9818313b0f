"""Finding the faults of a shot, and mending them through its camera."""
