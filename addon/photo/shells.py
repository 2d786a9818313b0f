"""A photo's Shell: a few quads that stay out of renders until the artist asks for the empty room."""

import bpy
import numpy as np

from ..blender import attributes, meshes
from . import photos, roles

MAKES_WAY = "unflat_makes_way"  # custom property of a part in an empty room: how it was hidden before


def mesh_of(name: str, vertices: np.ndarray, uv: np.ndarray) -> bpy.types.Mesh:
    """Welded, from four corners for each quad."""
    welded, corners = np.unique(vertices, axis=0, return_inverse=True)
    mesh = meshes.from_faces(name, welded, corners.reshape(-1, 4), uv[: len(welded)])
    mesh.uv_layers[attributes.UV_MAP].uv.foreach_set("vector", uv.ravel())
    mesh.shade_flat()
    return mesh


def add_groups(shell: bpy.types.Object, vertices: np.ndarray) -> None:
    """By the quads as they were built, however the artist has turned them."""
    quads, corners = vertices.reshape(-1, 4, 3), meshes.corners_of(shell.data).reshape(-1, 4)
    upwards = np.sign(np.cross(quads[:, 1] - quads[:, 0], quads[:, 3] - quads[:, 0])[:, 2])
    for name, direction in zip(roles.SHELL_GROUPS, (1, 0, -1), strict=True):
        if own := corners[upwards == direction].ravel().tolist():
            shell.vertex_groups.new(name=name).add(own, 1, "REPLACE")


def set_up(shell: bpy.types.Object) -> None:
    """As a collider. Blender's own choice of shape is the convex hull, which would throw all out of the room."""
    shell.pop(MAKES_WAY, None)
    _rest(shell, True)
    with bpy.context.temp_override(object=shell, active_object=shell):
        bpy.ops.rigidbody.object_add(type="PASSIVE")
    shell.rigid_body.collision_shape, shell.rigid_body.collision_margin = "MESH", 0
    shell.rigid_body.kinematic = True  # so that it follows the photo's root


def show(photo: bpy.types.Collection) -> None:
    """Either the shell alone, or the rest with the shell as wires. Changes only what is not so yet."""
    if photo.unflat.is_empty_room:
        bpy.context.view_layer.update()  # or it would not know the new parts yet
    members = photos.members(photo)
    is_empty = photo.unflat.is_empty_room and roles.SHELL in dict(members)
    resting = [(record.name, record.object) for record in photo.unflat.parts if record.object]
    for role, thing in dict.fromkeys([*members, *resting]):
        if role not in (roles.ROOT, roles.CAMERA) and is_empty != (MAKES_WAY in thing):
            _switch(thing, role == roles.SHELL, is_empty)


def _rest(shell: bpy.types.Object, is_resting: bool) -> None:
    shell.hide_render, shell.display_type = is_resting, "WIRE" if is_resting else "TEXTURED"


def _switch(thing: bpy.types.Object, is_shell: bool, is_empty: bool) -> None:
    is_in_view = thing.name in bpy.context.view_layer.objects
    hidden = (True, True) if is_empty else tuple(map(bool, thing.pop(MAKES_WAY)))
    if is_empty:
        thing[MAKES_WAY] = [thing.hide_render, is_in_view and thing.hide_get()]
    thing.hide_render = hidden[0]
    if is_shell:
        _rest(thing, not is_empty)
    if is_in_view:  # by the eye, so that shots can still measure it
        thing.hide_set(hidden[1] and not is_shell)
