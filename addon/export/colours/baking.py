"""No format can hold a grade's nodes, so Cycles bakes them into the texture."""

import math

import bpy
import numpy as np

from ...backend.jobs import JobError
from ...blender import images, meshes
from ...blender.nodes import Graph, Socket
from ...blender.scratch_scene import ScratchScene
from ...photo import materials
from .shading import Shading

CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
STRIP_TEXELS = 2_000_000  # a bake takes about 200 bytes for each
TARGET_UV_MAP = "Bake"


def texels(stage: ScratchScene, shading: Shading, rgba: np.ndarray | None = None) -> np.ndarray:
    """uint8 (h, w, 4), sRGB: the material's texture as it shows. For points, `rgba` stands in for one."""
    source = images.rgba_of(shading.source.image) if rgba is None else rgba
    shown = source.copy()
    if shading.is_graded and shading.is_graded_by_colour_alone:
        shown[..., :3] = _bake_palette(stage, shading, source)
    elif shading.is_graded:
        shown[..., :3] = _bake(stage, shading, shading.colour, source, "sRGB")[..., :3]
    if shading.has_own_alpha:
        shown[..., 3] = _bake(stage, shading, shading.alpha, source, "Non-Color")[..., 0]
    elif shading.alpha is None:
        shown[..., 3] = 255
    return shown


def as_square(colours: np.ndarray) -> np.ndarray:
    """uint8 (n, 3) as the first texels of an opaque RGBA picture."""
    side = math.isqrt(len(colours)) + 1
    rgba = np.full((side * side, 4), 255, np.uint8)
    rgba[: len(colours), :3] = colours
    return rgba.reshape(side, side, 4)


def _bake_palette(stage: ScratchScene, shading: Shading, source: np.ndarray) -> np.ndarray:
    """Each colour once: a large photo has far fewer colours than texels."""
    codes = source.view("<u4")[..., 0] & 0xFFFFFF
    is_used = np.zeros(1 << 24, bool)
    is_used[codes] = True
    palette = np.flatnonzero(is_used).astype("<u4")
    colours = as_square(palette.view(np.uint8).reshape(-1, 4)[:, :3])
    table = np.zeros((1 << 24, 3), np.uint8)
    table[palette] = _bake(stage, shading, shading.colour, colours, "sRGB").reshape(-1, 4)[: len(palette), :3]
    return table[codes]


def _bake(export: ScratchScene, shading: Shading, socket: Socket, source: np.ndarray, colour_space: str) -> np.ndarray:
    """The socket's value over the whole texture, as emission from a square, strip by strip."""
    if "cycles" not in bpy.context.preferences.addons:
        raise JobError("Exporting a colour grade needs Cycles. Enable it under Preferences > Add-ons")
    scene = bpy.data.scenes.new("Unflat bake")  # Cycles would load all that the export's holds
    (height, width), strips = source.shape[:2], []
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    with ScratchScene(export.context, scene, export.frame) as stage, images.scratch(source) as image:
        image.alpha_mode = "CHANNEL_PACKED"  # else Cycles darkens what is see-through
        images.set_rgba(image, source)  # which that has cleared
        material = _emitting(stage, shading, socket, image)
        for rows in np.array_split(np.arange(height), math.ceil(width * height / STRIP_TEXELS)):
            with images.scratch(source[rows]) as target:
                target.colorspace_settings.name = colour_space
                material.node_tree.nodes.active.image = target
                square = _square(stage, material, 1 - (rows[-1] + 1) / height, 1 - rows[0] / height)
                with stage.as_context(active_object=square, object=square, selected_objects=[square]):
                    bpy.ops.object.bake(type="EMIT", margin=0, uv_layer=TARGET_UV_MAP)
                scene.collection.objects.unlink(square)
                strips.append(images.rgba_of(target))
    return np.concatenate(strips)


def _emitting(stage: ScratchScene, shading: Shading, socket: Socket, image: bpy.types.Image) -> bpy.types.Material:
    material = stage.own(shading.material.copy())
    graph, source = Graph(material.node_tree), materials.source_node(material)
    emitted = graph.tree.nodes[socket.node.name].outputs[list(socket.node.outputs).index(socket)]
    for node in [node for node in graph.tree.nodes if node.type == "OUTPUT_MATERIAL"]:
        graph.tree.nodes.remove(node)
    graph.add("ShaderNodeOutputMaterial", {"Surface": emitted})
    if source.type == "TEX_IMAGE":
        source.image = image
        if not source.inputs["Vector"].is_linked or shading.is_graded_by_colour_alone:
            source.interpolation = "Closest"
    else:
        texture = graph.add("ShaderNodeTexImage", image=image, interpolation="Closest")
        for link in list(source.outputs["Color"].links):
            graph.feed(link.to_socket, texture.outputs["Color"])
    graph.tree.nodes.active = graph.add("ShaderNodeTexImage")  # what a bake writes to
    return material


def _square(stage: ScratchScene, material: bpy.types.Material, bottom: float, top: float) -> bpy.types.Object:
    """It shows the texture between these two values of v."""
    uv = CORNERS * (1, top - bottom) + (0, bottom)
    positions = np.column_stack([uv, np.ones(4)]).astype(np.float32)
    mesh = stage.own(meshes.from_faces("Unflat bake", positions, np.array([(0, 1, 2, 3)]), uv))
    mesh.uv_layers.new(name=TARGET_UV_MAP).uv.foreach_set("vector", CORNERS.ravel())
    projected = mesh.attributes.new(materials.PICTURE_ATTRIBUTE, "FLOAT_VECTOR", "POINT")
    projected.data.foreach_set("vector", positions.ravel())
    mesh.materials.append(material)
    square = stage.link("Unflat bake", mesh)
    stage.depsgraph()
    square.select_set(True, view_layer=stage.scene.view_layers[0])
    return square
