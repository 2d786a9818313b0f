"""Worlds that light the artist's own objects: a whole sphere, or the map that Match Light makes."""

import bpy
import numpy as np
from mathutils import Matrix

from ..blender import images, srgb
from ..blender.nodes import Graph
from ..photo import materials, panoramas, photos, placement
from . import made, strokes, textures

TURN, PICTURE = "Unflat Turn", "Unflat Sphere"  # names of nodes
_LIGHT_SUFFIX = ".hdr"
# An Environment Texture has the middle of its picture along +X and Z up; a camera looks along -Z with Y up.
_TO_CAMERA_AXES = Matrix(((0, -1, 0), (0, 0, 1), (-1, 0, 0)))


def build(photo: bpy.types.Collection, light: bytes) -> None:
    """`light` comes only with the import of an EXR or HDR file. Any other world shows the picture, painting and all."""
    if not panoramas.is_sphere(photo):
        return
    world = photo.unflat.world = photo.unflat.world or new_world(f"{photo.name} World")
    node = world.node_tree.nodes.get(PICTURE)
    if node is not None and light:
        node.image = made.from_file_bytes(photo, world.name, light, _LIGHT_SUFFIX)
    elif node is not None and (node.image is None or _is_a_picture(node.image)):
        textures.load_picture(photo)
        old, node.image = node.image, textures.image_to_show(photo)
        if old != node.image:
            made.release(photo, old, node.image)
    line_up(photo)


def line_up(photo: bpy.types.Collection) -> None:
    """Turns the world to match the photo as it stands now."""
    world = photo.unflat.world
    node = world and world.node_tree and world.node_tree.nodes.get(TURN)
    if node and photos.why_locked(photo) is None:
        to_world = placement.built_to_world(photo).to_quaternion() @ photo.unflat.panorama_rotation
        node.inputs["Rotation"].default_value = (to_world.to_matrix() @ _TO_CAMERA_AXES).to_euler()


def _is_a_picture(image: bpy.types.Image) -> bool:
    """Of ours, and not the file of light."""
    return photos.ORIGINAL_IMAGE in image and not image.filepath_raw.endswith((_LIGHT_SUFFIX, ".exr"))


def fade_orphaned_light() -> None:
    """A World whose picture is gone keeps each row's mean, which lights a floor as before."""
    shown = {node.image for material in bpy.data.materials if material.users for node in textures.with_ours(material)}
    shown |= {node.image for photo in photos.every_photo() for node in materials.environment_nodes(photo.unflat.world)}
    sources = {*map(photos.source_of, photos.every_photo()), *(image.get(photos.SOURCE) for image in shown)} - {None}
    for world in bpy.data.worlds:
        for image in {node.image for node in materials.environment_nodes(world)} - shown:
            if photos.ORIGINAL_IMAGE in image and image.get(photos.SOURCE) not in sources and image.library is None:
                _fade(image, is_matched=materials.EXTRA_ALBEDO in world)


def _fade(image: bpy.types.Image, is_matched: bool) -> None:
    is_painted = is_matched and made.is_painted(image)
    painted = strokes.of(image) if is_painted else None
    if not image.size[0] or (is_matched and photos.SOURCE not in image) or (is_painted and painted is None):
        return  # an earlier release saved it, and its photo or its strokes are unknown
    pixels = images.floats_of(image)
    light = pixels[..., :3] if image.is_float else srgb.to_light(pixels[..., :3])
    means = light.mean(axis=1, keepdims=True, dtype=np.float64)
    pixels[..., :3] = means if image.is_float else srgb.to_srgb(means)
    images.set_floats(image, painted.over(pixels) if painted else pixels)
    for name in [name for name, _ in image.items() if name.startswith("unflat_")]:
        del image[name]


def new_world(name: str) -> bpy.types.World:
    world = bpy.data.worlds.new(name)
    if world.node_tree is None:
        world.use_nodes = True
    world.node_tree.nodes.clear()
    graph = Graph(world.node_tree)
    outward = graph.output("ShaderNodeTexCoord")
    direction = graph.output("ShaderNodeMapping", {0: outward}, vector_type="TEXTURE", name=TURN)
    colour = graph.output("ShaderNodeTexEnvironment", {"Vector": direction}, name=PICTURE)
    graph.add("ShaderNodeOutputWorld", {"Surface": graph.output("ShaderNodeBackground", {"Color": colour})})
    graph.arrange()
    return world
