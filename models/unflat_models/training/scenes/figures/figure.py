"""A person or an animal as Blender data: coloured surfaces, and strands that Cycles renders as curves."""

from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix
from numpy.typing import ArrayLike

from unflat_models.training.rng import linear
from unflat_models.training.scenes.figures.surfaces import Surface, apply
from unflat_models.training.scenes.modelling.scene import Material, Pose, Scene, new_image

HAIR_ROUGHNESS = (0.3, 0.6)


@dataclass
class Figure:
    """Stands on the origin and faces -Y, at its true size. Colours are sRGB."""

    scene: Scene
    head: np.ndarray  # its middle
    head_size: float  # metres from chin to crown
    parts: list[Any] = field(default_factory=list)
    low: np.ndarray = field(default_factory=lambda: np.zeros(3))  # the corners of its surfaces' bounding box
    high: np.ndarray = field(default_factory=lambda: np.zeros(3))

    def add(self, surface: Surface, colours: ArrayLike, material: Material, matrix: np.ndarray | None = None) -> None:
        """A surface, in one colour or with one for each point. Its `uv`, if any, places the material's picture."""
        points = surface.points if matrix is None else apply(matrix, surface.points)
        self.low, self.high = np.minimum(self.low, points.min(axis=0)), np.maximum(self.high, points.max(axis=0))
        mesh = self.scene.mesh(points, surface.faces, material, smooth=True)
        _store(mesh, "colour", "POINT", np.broadcast_to(linear(np.clip(colours, 0, 1)), points.shape))
        if "uv" in surface.values:
            _store(mesh, "place", "POINT", np.pad(surface["uv"], ((0, 0), (0, 1))))
        self.parts.append(mesh)

    def add_strands(self, points: np.ndarray, widths: ArrayLike, colours: ArrayLike, taper: float = 0.3) -> None:
        """Curves through (strands, joints, 3) points, whose tips are `taper` times as wide as their roots."""
        count, joints = points.shape[:2]
        if not count:
            return
        curves = bpy.data.hair_curves.new("strands")
        curves.add_curves([joints] * count)
        _store(curves, "position", "POINT", points)
        _store(curves, "colour", "CURVE", np.broadcast_to(linear(np.clip(colours, 0, 1)), (count, 3)))
        radii = np.broadcast_to(widths, count)[:, None] / 2 * (1 - (1 - taper) * np.linspace(0, 1, joints) ** 2)
        curves.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", radii.astype(np.float32).ravel())
        curves.materials.append(finish(self.scene, self.scene.rng.uniform(*HAIR_ROUGHNESS)))
        self.parts.append(curves)

    def put(self, pose: Pose, scale: float = 1) -> None:
        for part in self.parts:
            thing = self.scene.put(part, pose.matrix @ Matrix.Scale(scale, 4))
            # Fur that shades itself is harsh without the many bounces that light takes in a real coat.
            thing.visible_shadow = thing.visible_diffuse = "soft" not in part


def _store(data: Any, name: str, domain: str, vectors: np.ndarray) -> None:
    attribute = data.attributes.get(name) or data.attributes.new(name, "FLOAT_VECTOR", domain)
    attribute.data.foreach_set("vector", np.ascontiguousarray(vectors, np.float32).ravel())


def finish(scene: Scene, roughness: float, pixels: np.ndarray | None = None) -> Material:
    """The material for a figure's part: its own colours, times a uint8 picture if given."""
    name = f"finish {roughness:.1f}"
    if pixels is None and name in bpy.data.materials:
        return bpy.data.materials[name]
    material = bpy.data.materials.new(name if pixels is None else "pattern")
    material.use_nodes = True
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    inputs = nodes["Principled BSDF"].inputs
    inputs["Roughness"].default_value, inputs["Specular IOR Level"].default_value = round(roughness, 1), 0.3

    def attribute(name: str) -> Any:
        node = nodes.new("ShaderNodeAttribute")
        node.attribute_name = name
        return node.outputs["Vector"]

    colour = attribute("colour")
    if pixels is not None:
        texture, product = nodes.new("ShaderNodeTexImage"), nodes.new("ShaderNodeVectorMath")
        texture.image, product.operation = new_image(linear(pixels / np.float32(255))), "MULTIPLY"
        link(attribute("place"), texture.inputs["Vector"])
        link(colour, product.inputs[0])
        link(texture.outputs["Color"], product.inputs[1])
        colour = product.outputs[0]
    link(colour, inputs["Base Color"])
    return material
