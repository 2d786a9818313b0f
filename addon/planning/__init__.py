"""Fitting a camera move to a grid of depths. Nothing here imports bpy."""
