"""Painting what a photo hides. Only `tiles.py` imports torch."""
