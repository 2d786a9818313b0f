"""The names of mesh attributes, by which meshes and materials meet."""

UV_MAP = "UVMap"
COLOUR_ATTRIBUTE = "Color"
NORMAL_ATTRIBUTE = "surface_normal"
RADIUS_ATTRIBUTE = "radius"
