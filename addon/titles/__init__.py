"""Titles behind a thing in the photo."""
