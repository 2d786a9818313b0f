"""Text that stands behind a thing in the photo, and faces the photo's camera."""

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..blender import affine, meshes, transforms
from ..photo import materials, optics, photos, placement, roles

WIDTH, MOST_HEIGHT = 0.8, 0.25  # of the picture
MARGIN = 0.03
BELOW_TOP = 0.2  # of the thing's height: where the text's middle goes, so that most of it can be read
BEHIND = 1.03  # times the thing's distance
NOT_PICKED = (*roles.SCENERY, *roles.BACKGROUND, *roles.SEE_THROUGH)


def add(context: bpy.types.Context, photo: bpy.types.Collection, text: str, subject: np.ndarray) -> bpy.types.Object:
    """Behind the active picked object, else behind any, else behind `subject`, (n, 3) in the camera's space."""
    camera = placement.built_to_world(photo) @ photo.unflat.parts[roles.CAMERA].built_matrix
    points = _picked_points(context, photo, camera)
    points = points if points is not None else subject
    tangents = points[:, :2] / -points[:, 2:]
    bottom, top = np.quantile(tangents[:, 1], (0.01, 0.99))
    middle = np.array([np.median(tangents[:, 0]), top - BELOW_TOP * (top - bottom)])
    is_level_with_text = np.abs(tangents[:, 1] - middle[1]) <= 1.5 * BELOW_TOP * (top - bottom)
    distance = BEHIND * float(np.quantile(-points[is_level_with_text if is_level_with_text.any() else ..., 2], 0.95))

    title = _new_text(photo, text)
    context.view_layer.update()
    extent = np.array(optics.extent_of(photo))
    text_size = np.maximum(title.dimensions[:2], 1e-6)
    scale = (extent * (WIDTH, MOST_HEIGHT) / text_size).min()
    room = extent * (0.5 - MARGIN) - scale * text_size / 2
    title.data.size = scale * distance
    in_camera = Matrix.Translation(Vector((*middle.clip(-room, room), -1)) * distance)
    title.parent = photos.part(photo, roles.ROOT)
    title.matrix_basis = transforms.world_matrix(title.parent).inverted_safe() @ camera @ in_camera
    return title


def _picked_points(context: bpy.types.Context, photo: bpy.types.Collection, camera: Matrix) -> np.ndarray | None:
    picked = [thing for role, thing in photos.members(photo) if role not in NOT_PICKED]
    if not picked:
        return None
    thing = context.active_object if context.active_object in picked else picked[-1]
    points = affine.transformed(meshes.positions_of(thing.data), camera.inverted_safe() @ thing.matrix_world)
    return points[points[:, 2] < 0] if (points[:, 2] < 0).any() else None


def _new_text(photo: bpy.types.Collection, text: str) -> bpy.types.Object:
    curve = bpy.data.curves.new("Title", "FONT")
    curve.body, curve.align_x, curve.align_y = text, "CENTER", "CENTER"
    material, graph = materials.new_graph("Title")
    white = graph.output("ShaderNodeRGB")
    white.default_value = material.diffuse_color = (1, 1, 1, 1)
    materials.add_output(graph, white, None)
    curve.materials.append(material)
    title = bpy.data.objects.new("Title", curve)
    title.visible_shadow = title.visible_diffuse = False  # it neither shades the photo nor lights it
    photo.objects.link(title)
    return title
