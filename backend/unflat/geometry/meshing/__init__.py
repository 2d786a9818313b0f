"""A depth map becomes triangles, open along its occlusion edges."""
