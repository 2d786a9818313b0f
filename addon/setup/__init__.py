"""Setting up the backend and its models, and the preferences."""
