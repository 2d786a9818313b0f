"""Bringing photos into the scene."""
