"""Plain helpers for Blender, which know nothing of photos."""
