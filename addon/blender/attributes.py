"""The names of mesh attributes, by which meshes and materials meet."""

UV_MAP = "UVMap"
COLOUR_ATTRIBUTE = "Color"
NORMAL_ATTRIBUTE = "surface_normal"
RADIUS_ATTRIBUTE = "radius"
# Of points, for the artist's Geometry Nodes.
PLACE_ATTRIBUTE, DEPTH_ATTRIBUTE, OBJECT_ATTRIBUTE = FOR_NODES = "photo_uv", "depth", "object"
