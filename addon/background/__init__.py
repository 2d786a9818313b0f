"""Work that a second Blender does on a copy, so that this one stays usable."""
