"""Haze, as one shader node group that all of a photo's materials share. No ray is traced for it."""

from typing import Any

import bpy
import numpy as np

from ..blender import srgb, working_space
from ..blender.nodes import Graph, Socket
from ..lighting.surroundings import LUMINANCE
from ..planning.depth_grid import DepthGrid

STRENGTH = 0.6
FAR_SHARE = 0.2  # of the picture; the brighter half of that gives the colour, since haze is light
PAST_SUBJECT = 1.15  # times the distance of its middle
LEAST_DEPTH = 0.25  # from where the haze starts to where it is half as thick, in units of the first
# Names of nodes. The artist sets the first two, each by this input, and the others follow the scene.
CONTROLS = {"Strength": 0, "Color": 7}
CLEAR, HALF = "Clear Up To", "Half Thick After"


def new_group(name: str, colour: np.ndarray) -> bpy.types.NodeTree:
    """From a colour to that colour in the haze. Distances are in the object's units, so that it can be scaled."""
    graph = Graph(bpy.data.node_groups.new(name, "ShaderNodeTree"))
    for side in ("INPUT", "OUTPUT"):
        graph.tree.interface.new_socket("Color", in_out=side, socket_type="NodeSocketColor")

    def named(name: str, kind: str, inputs: dict[str | int, Any], **settings: str) -> Socket:
        return graph.output(kind, inputs, name=name, label=name, **settings)

    spaces = {"vector_type": "POINT", "convert_from": "CAMERA", "convert_to": "OBJECT"}
    camera = graph.output("ShaderNodeVectorTransform", {0: (0, 0, 0)}, **spaces)
    distance = graph.vector_math("DISTANCE", graph.add("ShaderNodeTexCoord").outputs["Object"], camera)
    inside = graph.math("MAXIMUM", graph.math("SUBTRACT", distance, named(CLEAR, "ShaderNodeValue", {})), 0)
    # Unlike an exponential, this goes on growing over the orders of magnitude of a landscape.
    thickness = graph.math("DIVIDE", inside, graph.math("ADD", inside, named(HALF, "ShaderNodeValue", {})))
    softened = graph.math("POWER", thickness, 2)  # since the first trace of light on a dark thing shows most
    share = named("Strength", "ShaderNodeMix", {0: STRENGTH, 2: 0, 3: softened}, data_type="FLOAT")
    plain = graph.output("NodeGroupInput")
    hazy = named("Color", "ShaderNodeMix", {0: share, 6: plain, 7: (*colour, 1)}, data_type="RGBA")
    graph.add("NodeGroupOutput", {0: hazy})
    graph.arrange()
    return graph.tree


def controls(group: bpy.types.NodeTree) -> dict[str, Socket]:
    """Those that the artist has not deleted."""
    return {name: group.nodes[name].inputs[index] for name, index in CONTROLS.items() if name in group.nodes}


def far_colour(grid: DepthGrid, colours: np.ndarray) -> np.ndarray:
    """(3,) in the working space, from the sRGB colours of the grid's cells."""
    light = srgb.to_light(colours[grid.depth >= np.nanquantile(grid.depth, 1 - FAR_SHARE)])
    brightness = light @ LUMINANCE
    return working_space.from_linear_srgb(light[brightness >= np.median(brightness)].mean(axis=0))


def reach(grid: DepthGrid, subject: np.ndarray) -> tuple[float, float]:
    """Where the haze starts, and where it is half as thick. A subject stays clear, unless it is itself far away."""
    near, far = np.percentile(np.linalg.norm(grid.points[grid.is_solid], axis=1), (3, 97))
    start = float(np.clip(PAST_SUBJECT * np.linalg.norm(subject), near, np.sqrt(near * far)))
    return start, max(float(np.sqrt(start * far)), (1 + LEAST_DEPTH) * start)


def fit(group: bpy.types.NodeTree, start: float, half: float) -> None:
    for name, value in ((CLEAR, start), (HALF, half - start)):
        if name in group.nodes:
            group.nodes[name].outputs[0].default_value = value
