"""Spheres and sweeps: knowing them, and closing their scenes at the join and the poles."""
