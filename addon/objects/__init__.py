"""Picking things in the photo, to make them objects, sky, or gone."""
