"""The visible surface: a clean depth map, its occlusion edges, and the things that stand on it."""
