"""Depth for a whole sphere or a sweep, from ordinary views of it."""
