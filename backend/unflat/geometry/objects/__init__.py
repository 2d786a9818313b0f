"""Picked objects in geometry: their own depth, and cutting them out of the surface."""
