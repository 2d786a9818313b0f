"""The displaced mode: a grid that Geometry Nodes shape from a depth image. Its object's axes are the camera's."""

import math

import bpy
import numpy as np

from ..blender import attributes, meshes, nodes
from ..blender.nodes import ModifierGraph, Socket
from ..photo import materials, migrations, sharing
from ..photo.edits import BUILT_POSITION
from ..pictures import made

DEFAULT_RESOLUTION = 512
GRID_SKY_RATIO = 2.0  # of the sky's distance to the farthest solid thing's
CUT_SLOPE = 12.0  # at full Edge Cutting, a face is cut when it is this many times deeper than wide
SMOOTH_STEP = 0.02  # between pixels whose depths differ by more than this share, there is no blending
RELIEF_DEPTH = 0.2  # of the picture's longer side, at a Depth Strength of 1
FARTHEST_STRETCH = 100  # Depth Strength sends nothing farther than this many times its true distance
GIVEN_STRENGTH = "unflat_given_strength"  # custom property of the grid: the photo's Depth Strength at its last build

_SCRATCH = _OLD, _DEPTH, _NEAREST, _CUT = "unflat_old", "unflat_depth", "unflat_nearest", "unflat_cut"  # attributes


def modifier_of(grid: bpy.types.Object) -> bpy.types.Modifier | None:
    return nodes.modifier_with(grid, "Frame Width")


def add_modifier(grid: bpy.types.Object, material: bpy.types.Material, depth_shape: tuple[int, ...]) -> None:
    nodes.add_first(grid, "Displace", _Displacement(min(DEFAULT_RESOLUTION, max(depth_shape))).build(material))


def flat_picture(name: str, extent: tuple[float, float]) -> bpy.types.Mesh:
    """The mesh under the modifier: the picture's corners and, last, the camera's position.

    It lends the grid its UV map and its axes, so that the grid follows Set Origin and Apply Transforms.
    """
    uv = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
    positions = np.vstack([np.column_stack([(uv - 0.5) * extent, -np.ones(4)]), np.zeros(3)])
    return meshes.from_faces(name, positions, np.array([(0, 1, 2, 3)]), uv)


def set_depth(
    photo: bpy.types.Collection,
    grid: bpy.types.Object,
    depth: np.ndarray,
    extent: tuple[float, float],
    subject_distance: float,
) -> None:
    """depth: float32 (h, w), in scene units along the view axis, inf for sky."""
    is_solid = np.isfinite(depth) & (depth > 0)
    solid = depth[is_solid]
    finite = np.where(is_solid, depth, GRID_SKY_RATIO * solid.max())
    image = made.from_values(photo, f"{grid.name} Depth", finite, **made.EXACT)
    inputs = {
        "Depth": image,
        "Frame Width": extent[0],
        "Frame Height": extent[1],
        "Middle Distance": float(np.median(solid)),
        "Nearest Distance": float(solid.min()),
        "Subject Distance": subject_distance,
    }
    strength = photo.unflat.depth_strength
    if grid.get(GIVEN_STRENGTH, strength) != strength:  # or else the modifier's own is the later
        inputs["Depth Strength"] = strength
    grid[GIVEN_STRENGTH] = strength
    previous = set()
    for modifier in filter(None, map(modifier_of, sharing.with_linked_duplicates(photo, grid))):
        migrations.renew_displacement(modifier, lambda resolution, material: _Displacement(resolution).build(material))
        previous.add(nodes.get_input(modifier, "Depth"))
        for name, value in inputs.items():
            nodes.set_input(modifier, name, value)
    for old in previous:
        made.release(photo, old, image)


class _Displacement(ModifierGraph):
    def __init__(self, resolution: int) -> None:
        super().__init__("Unflat Displace")
        self.resolution = self.input(
            "Resolution",
            "Int",
            default_value=resolution,
            min_value=2,
            max_value=4096,
            description="Faces along the picture's longer side",
        )
        self.strength = self.input(
            "Depth Strength",
            "Float",
            default_value=1.0,
            min_value=0.0,
            max_value=4.0,
            description="0 is a flat picture and 1 the true depth",
        )
        self.cutting = self.input(
            "Edge Cutting",
            "Float",
            subtype="FACTOR",
            default_value=0.5,
            min_value=0.0,
            max_value=1.0,
            description="How readily near things come away from what is behind them. At 0 the surface stretches",
        )
        self.is_relief = self.input(
            "Flat Relief", "Bool", description="Raise the picture straight up like a carving, with no perspective"
        )
        self.image = self.input("Depth", "Image", description="Distance from the camera, along its view axis")
        self.width, self.height, self.middle, self.nearest, self.subject = (
            self.input(name, "Float", hide_in_modifier=True)
            for name in ("Frame Width", "Frame Height", "Middle Distance", "Nearest Distance", "Subject Distance")
        )
        self.longer_side = self.math("MAXIMUM", self.width, self.height)
        self.cell = self.math("DIVIDE", self.longer_side, self.resolution)
        self.centred = self.output("GeometryNodeInputPosition")  # -0.5 to 0.5, until the grid is moved
        self.uv = self.vector_math("ADD", self.centred, (0.5, 0.5, 0))

    def build(self, material: bpy.types.Material) -> bpy.types.NodeTree:
        grid = self.store(self._grid(), _DEPTH, self._sampled_depth(), "FLOAT", "POINT")
        grid = self._placed(self._cut(grid))
        for name in _SCRATCH:
            grid = self.output("GeometryNodeRemoveAttribute", {"Geometry": grid, "Name": name})
        return self.finish(self.output("GeometryNodeSetShadeSmooth", {0: grid}), material)

    def _grid(self) -> Socket:
        columns, rows = (
            self.math("ADD", self.math("MAXIMUM", self.math("ROUND", self.math("DIVIDE", side, self.cell)), 1), 1)
            for side in (self.width, self.height)
        )
        grid = self.output("GeometryNodeMeshGrid", {"Vertices X": columns, "Vertices Y": rows})
        # A new grid has no active UV map for Solid view to use. It takes that from the first mesh of a join.
        is_old = self.store(self.geometry, _OLD, True, "BOOLEAN", "POINT")
        join = self.add("GeometryNodeJoinGeometry", {0: grid})
        self.feed(join.inputs[0], is_old)
        selection = self.stored(_OLD, "BOOLEAN")
        grid = self.output("GeometryNodeDeleteGeometry", {"Geometry": join.outputs[0], "Selection": selection})
        return self.store(grid, attributes.UV_MAP, self.uv, "FLOAT2", "CORNER")

    def _sampled_depth(self) -> Socket:
        """Smooth within a surface, and never half way between two."""
        inputs: dict[str | int, Socket] = {"Image": self.image, "Vector": self.uv}
        smooth, sharp = (
            self.split(self.output("GeometryNodeImageTexture", inputs, interpolation=kind, extension="EXTEND"))[0]
            for kind in ("Linear", "Closest")
        )
        is_close = self.math("COMPARE", self.math("DIVIDE", smooth, sharp), 1, SMOOTH_STEP)
        return self.choose("FLOAT", is_close, smooth, sharp)

    def _cut(self, grid: Socket) -> Socket:
        """Frees each face that spans an outline. None is deleted, so the photo's own view keeps no crack."""
        nearest = farthest = self._depth_at_corner(0)
        for corner in (1, 2, 3):
            depth = self._depth_at_corner(corner)
            nearest, farthest = self.math("MINIMUM", nearest, depth), self.math("MAXIMUM", farthest, depth)
        jump = self.math("LOGARITHM", self.math("DIVIDE", farthest, nearest), math.e)
        cutting = self.choose("FLOAT", self.is_relief, 0, self.cutting)
        is_cut = self.math(
            "GREATER_THAN", self.math("MULTIPLY", jump, cutting), self.math("MULTIPLY", self.cell, CUT_SLOPE)
        )
        grid = self.store(self.store(grid, _NEAREST, nearest, "FLOAT", "FACE"), _CUT, is_cut, "BOOLEAN", "FACE")
        return self.output("GeometryNodeSplitEdges", {"Mesh": grid, "Selection": self.stored(_CUT, "BOOLEAN")})

    def _depth_at_corner(self, corner: int) -> Socket:
        index = self.output("GeometryNodeCornersOfFace", {"Sort Index": corner})
        inputs: dict[str | int, Socket] = {"Index": index, "Value": self.stored(_DEPTH, "FLOAT")}
        return self.output("GeometryNodeFieldAtIndex", inputs, data_type="FLOAT", domain="CORNER")

    def _placed(self, grid: Socket) -> Socket:
        is_cut = self.stored(_CUT, "BOOLEAN")
        depth = self.choose("FLOAT", is_cut, self.stored(_NEAREST, "FLOAT"), self.stored(_DEPTH, "FLOAT"))
        distance = self.choose("FLOAT", self.is_relief, self.middle, self._strengthened(depth))
        full_height = self.math("MULTIPLY", self.math("MULTIPLY", self.longer_side, self.middle), RELIEF_DEPTH)
        height = self.math("MULTIPLY", self.math("DIVIDE", self.nearest, depth), self.strength)
        raised = self.choose("FLOAT", self.is_relief, self.math("MULTIPLY", height, full_height), 0)
        ray = self.vector_math("MULTIPLY_ADD", self.centred, self.combine(self.width, self.height, 0), (0, 0, -1))
        position = self.vector_math("MULTIPLY_ADD", ray, distance, self.combine(0, 0, raised))
        picture = self.vector_math("MULTIPLY", self.vector_math("ADD", self.uv, (0, 0, 1)), distance)
        grid = self.store(grid, materials.PICTURE_ATTRIBUTE, picture, "FLOAT_VECTOR", "POINT")
        grid = self.store(grid, BUILT_POSITION, position, "FLOAT_VECTOR", "POINT")  # for when the modifier is applied
        position = self._in_object_space(self.stored(BUILT_POSITION, "FLOAT_VECTOR"))
        return self.output("GeometryNodeSetPosition", {"Geometry": grid, "Position": position})

    def _strengthened(self, depth: Socket) -> Socket:
        """The backend's rule for a mesh, in inverse depth relative to the subject's. A test holds the two together."""
        relative = self.math("DIVIDE", self.subject, depth)
        straight = self.math("MULTIPLY_ADD", self.math("SUBTRACT", relative, 1), self.strength, 1)
        floor = self.math("DIVIDE", relative, FARTHEST_STRETCH)
        curved = self.math("MAXIMUM", self.math("POWER", relative, self.strength), floor)
        is_deepened = self.math("GREATER_THAN", self.strength, 1)
        is_curved = self.math("MULTIPLY", is_deepened, self.math("LESS_THAN", relative, 1))
        return self.math("DIVIDE", self.subject, self.choose("FLOAT", is_curved, curved, straight))

    def _in_object_space(self, position: Socket) -> Socket:
        """From the camera's space, by the vertices of the mesh under the modifier."""
        bottom_left, bottom_right, top_right, top_left, camera = (self._vertex(index) for index in range(5))
        centre = self.vector_math("MULTIPLY", self.vector_math("ADD", bottom_left, top_right), (0.5, 0.5, 0.5))
        axes = (
            self.vector_math("DIVIDE", self.vector_math("SUBTRACT", bottom_right, bottom_left), self.width),
            self.vector_math("DIVIDE", self.vector_math("SUBTRACT", top_left, bottom_left), self.height),
            self.vector_math("SUBTRACT", camera, centre),
        )
        moved = camera
        for axis, coordinate in zip(axes, self.split(position), strict=True):
            moved = self.vector_math("MULTIPLY_ADD", axis, coordinate, moved)
        return moved

    def _vertex(self, index: int) -> Socket:
        inputs: dict[str | int, Socket] = {"Geometry": self.geometry, "Value": self.centred, "Index": index}
        return self.output("GeometryNodeSampleIndex", inputs, data_type="FLOAT_VECTOR", domain="POINT")
