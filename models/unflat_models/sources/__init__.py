"""Where a coarse estimate comes from: the built-in model, or another model."""
