"""The photo as a plaque for 3D printing."""
