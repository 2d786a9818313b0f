"""Colours on vertices: those of points, and for a PLY those of the textures."""

import bpy
import numpy as np

from ...blender import attributes, meshes, srgb, working_space
from ...blender.scratch_scene import ScratchScene
from ...photo import roles
from .. import geometry
from .baking import as_square, texels
from .shading import Shading, shading_of

INSET = 0.25  # as on the command line: a vertex on a cut lies on the very outline, so look a little into its face


def apply(stage: ScratchScene, items: list[geometry.Item], is_ply: bool) -> None:
    for item in items:
        shadings = {slot: found for slot, each in enumerate(item.materials) if (found := shading_of(each))}
        if item.role == roles.POINTS:
            item.mesh.materials.clear()
            if shadings and shadings[0].is_graded and attributes.COLOUR_ATTRIBUTE in item.mesh.color_attributes:
                _replace_colours(item.mesh, _graded_points(stage, item.mesh, shadings[0]))
        elif shadings:  # our materials show no colour attribute, but other programs would
            _replace_colours(item.mesh, _sampled(stage, item.mesh, shadings) if is_ply else None)
        _make_linear_srgb(item.mesh, is_ply)


def _make_linear_srgb(mesh: bpy.types.Mesh, is_ply: bool) -> None:
    """Which Blender's exporters take every colour for, whatever the working space."""
    layers = mesh.color_attributes
    active, rendered = layers.active_color_name, layers.default_color_name
    for name, domain in [(layer.name, layer.domain) for layer in layers]:
        rgba = _linear_srgb(mesh, name)
        if is_ply:  # its exporter rounds down, which would darken half of all values by one
            rgba[:, :3] = srgb.to_light(srgb.to_srgb(rgba[:, :3]) + 0.5 / 255)
        layers.remove(layers[name])
        layers.new(name, "FLOAT_COLOR", domain).data.foreach_set("color", rgba.ravel())
    layers.active_color_name, layers.default_color_name = active, rendered


def _linear_srgb(mesh: bpy.types.Mesh, name: str) -> np.ndarray:
    """float32 (n, 4)"""
    rgba = meshes.read(mesh, name, "color", 4)
    rgba[:, :3] = working_space.to_linear_srgb(rgba[:, :3]).clip(0)
    return rgba


def _replace_colours(mesh: bpy.types.Mesh, colours: np.ndarray | None) -> None:
    while mesh.color_attributes:
        mesh.color_attributes.remove(mesh.color_attributes[0])
    if colours is not None:
        meshes.set_colours(mesh, colours)


def _graded_points(stage: ScratchScene, mesh: bpy.types.Mesh, shading: Shading) -> np.ndarray:
    """Laid out as a square picture, which is what can be baked."""
    colours = np.rint(255 * srgb.to_srgb(_linear_srgb(mesh, attributes.COLOUR_ATTRIBUTE)[:, :3]))
    return texels(stage, shading, as_square(colours)).reshape(-1, 4)[: len(colours), :3]


def _sampled(stage: ScratchScene, mesh: bpy.types.Mesh, shadings: dict[int, Shading]) -> np.ndarray:
    colours = np.full((len(mesh.vertices), 3), 255, np.uint8)
    for slot, shading in shadings.items():
        vertices, uv = geometry.triangles(mesh, slot)
        if not len(vertices) or shading.source.type != "TEX_IMAGE":
            continue
        picture = texels(stage, shading)
        height, width = picture.shape[:2]
        inside = (1 - INSET) * uv + INSET * uv.mean(axis=1, keepdims=True)
        columns = (inside[..., 0] * width).astype(int).clip(0, width - 1)
        rows = ((1 - inside[..., 1]) * height).astype(int).clip(0, height - 1)
        colours[vertices] = picture[rows, columns, :3]
    return colours
