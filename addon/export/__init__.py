"""Writing a photo for other programs, through Blender's own exporters."""
