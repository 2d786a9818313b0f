"""Parallax shots: ray-cast a depth grid, plan a camera move that suits it, keyframe the move, render it."""
