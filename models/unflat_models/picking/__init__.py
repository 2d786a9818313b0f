"""Picking an object by clicks: SAM 2.1, and the choice among the masks that it offers."""
