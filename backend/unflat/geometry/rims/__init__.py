"""Soft outlines: each near side ends in a see-through rim, and is unmixed from the background that shows through."""
