"""Every case for files that an earlier release saved. What was stored is only ever added to."""

import zlib
from collections.abc import Callable
from dataclasses import replace

import bpy
from mathutils import Matrix

from ..backend.picks import Pick
from ..blender import nodes, slots
from ..blender.attributes import NORMAL_ATTRIBUTE, RADIUS_ATTRIBUTE, UV_MAP
from . import kinds, materials, photos, requests, roles

FIRST_GROUP_SIZE = (84, 120)  # the nodes and links of 0.1.0's displacement
AS_RELEASED = "unflat_as_released"  # custom property of an image: a checksum of it as an earlier release saved it


def upgrade(photo: bpy.types.Collection) -> None:
    """Adds the records that it lacks. It runs as a file opens, and again before a change, for an appended photo."""
    if photos.why_locked(photo) is not None:
        return
    settings, built = photo.unflat, requests.built_request(photo) or {}
    settings.estimated_at = settings.estimated_at or str(built.get("quality")).upper()
    if not settings.is_property_set("camera_height") and "camera_height" not in built:
        settings.camera_height *= settings.units_per_metre  # 0.1.0 left the default in metres
    for role, part in photos.parts(photo).items():
        if part.data.library is None and not part.data.is_editmode:
            _mark_mesh(settings.parts[role])
    for record in (record for record in settings.parts if record.object):
        for material in filter(materials.is_ours, slots.materials_of(record.object)[:1]):
            if photos.ROLE not in material and material.library is None:
                material[photos.ROLE] = record.name
    _stamp_matched_light(photo)
    _record_keys(photo.unflat_shot)


def _record_keys(shot: bpy.types.PropertyGroup) -> None:
    """0.2.0 had one fingerprint for all of a shot's keys. While it holds, each curve can have its own."""
    from ..blender import keyframes

    if shot.camera is not None and shot.fingerprint == keyframes.fingerprint(shot.camera):
        shot.key_record = " ".join(keyframes.checksums(shot.camera).values())


def _mark_mesh(record: bpy.types.PropertyGroup) -> None:
    """0.1.0 noted neither built positions nor attributes. A mesh that is still as built can have them now."""
    from . import edits

    mesh = record.object.data
    if edits.BUILT_POSITION not in mesh.attributes and edits.fingerprint(mesh) == record.built_mesh:
        edits.mark_built_positions(mesh)
    if not record.built_attributes:
        added = edits.other_attributes(mesh).keys() - {NORMAL_ATTRIBUTE, RADIUS_ATTRIBUTE}  # all that it made
        record.built_attributes = "edited" if added or mesh.has_custom_normals else edits.attributes_of(mesh)


def _stamp_matched_light(photo: bpy.types.Collection) -> None:
    """0.2.0 only named a matched World after its photo, which may have been renamed since."""
    alone_in = [scene.world for scene in bpy.data.scenes if photos.photos_in(scene) == [photo]]
    for world in bpy.data.worlds:
        if world in alone_in or world.name.startswith(f"{photo.name} World"):
            for node in materials.matched_light_nodes(world):
                node.image[photos.SOURCE] = node.image.get(photos.SOURCE) or photos.source_of(photo)


def is_unstamped_image_outdated(photo: bpy.types.Collection, image: bpy.types.Image) -> bool:
    """0.2.0 noted a texture's painting. All else is known to be up to date only if the photo was never painted."""
    return image.get("unflat_made_from", "") != photo.unflat.built_painting


def note_released_images() -> None:
    """As a file opens."""
    for image in bpy.data.images:
        is_unnoted = photos.ORIGINAL_IMAGE in image and photos.SOURCE not in image and AS_RELEASED not in image
        if is_unnoted and image.packed_file is not None and image.library is None:
            image[AS_RELEASED] = str(zlib.crc32(image.packed_file.data))


def is_as_released(picture: bpy.types.Image) -> bool:
    """Such a one may be painted and not built yet. Merely saving the file again must not change its scene."""
    is_noted = AS_RELEASED in picture and not picture.is_dirty and picture.packed_file is not None
    return (
        is_noted and photos.SOURCE not in picture and picture[AS_RELEASED] == str(zlib.crc32(picture.packed_file.data))
    )


def is_first_sky_canvas(canvas: bpy.types.Image) -> bool:
    """One of 0.1.0, which is never redrawn."""
    return photos.SOURCE not in canvas and "unflat_backdrop" not in canvas


def is_first_shot(photo: bpy.types.Collection) -> bool:
    """One of 0.1.0, which kept no record of its lens, so that any of its values may be the artist's."""
    return not photo.unflat_shot.lens_record


def first_picks(photo: bpy.types.Collection) -> list[Pick]:
    """A subject that 0.1.0 split off has no outline yet, and is listed without one."""
    return [Pick(1)] if photo.unflat.use_subject else []


def with_outline(photo: bpy.types.Collection, pick: Pick) -> Pick:
    """That subject is known by its mesh, whose UVs are places in the photo, or failing that by its click."""
    from ..blender import meshes

    if pick.coverage or pick.clicks or pick.mask:
        return pick
    record = photo.unflat.parts.get(roles.SUBJECT)
    if record is not None and record.object is not None and record.object.type == "MESH":
        corners = meshes.triangles_of(record.object.data, "loops")
        if len(corners) and len(uv := meshes.read(record.object.data, UV_MAP, "vector", 2)):
            return replace(pick, triangles=(uv[corners] * (1, -1) + (0, 1)).clip(0, 1))
    u, v = photo.unflat.subject
    return replace(pick, clicks=((u, v, True),))


def has_first_origin(record: bpy.types.PropertyGroup | None) -> bool:
    """That subject keeps the origin that it had, since keyframes and children count from there."""
    return record is not None and record.object is not None and record.built_matrix == Matrix()


def applied_to_unmarked(photo: bpy.types.Collection, role: str, new_mesh: bpy.types.Mesh) -> Matrix:
    """To a mesh that was changed in 0.1.0. Either its object was moved away from the camera, or only its origin."""
    from ..blender import meshes, transforms
    from . import placement

    record = photo.unflat.parts[role]
    if not record.object.data.vertices or photos.part(photo, roles.CAMERA) is None:
        return Matrix()
    to_world = placement.part_to_world(photo, roles.CAMERA) @ record.built_matrix
    origin_only = transforms.world_matrix(record.object).inverted_safe() @ to_world
    old, new = (meshes.centre_of(mesh) for mesh in (record.object.data, new_mesh))
    return min(Matrix(), origin_only, key=lambda applied: (applied @ new - old).length)


def renew_displacement(modifier: bpy.types.Modifier, new_group: Callable[..., bpy.types.NodeTree]) -> None:
    """Replaces a node group of 0.1.0, unless the artist has added to it. Keyframes stay, as the inputs' order does."""
    old = modifier.node_group
    if nodes.input_property(modifier, "Subject Distance") or (len(old.nodes), len(old.links)) != FIRST_GROUP_SIZE:
        return
    values = {name: nodes.get_input(modifier, name) for name in (*kinds.DISPLACED.live_inputs, "Depth", "Material")}
    modifier.node_group = new_group(values["Resolution"], values["Material"])
    for name, value in values.items():
        nodes.set_input(modifier, name, value)
    if not old.users:
        name = old.name
        bpy.data.node_groups.remove(old)
        modifier.node_group.name = name
