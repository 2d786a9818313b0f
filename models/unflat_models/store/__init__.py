"""The models on offer, and their files."""
