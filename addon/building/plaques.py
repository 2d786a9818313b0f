"""A relief in the scene. It is no part of its photo, but it is carved again when that one's picture changes."""

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from ..backend.results import Layer
from ..blender import meshes
from ..photo import edits, photos
from ..pictures import charts, grids, inventory
from ..pictures.mending import Change
from . import parts

CARVING, AS_CARVED = "unflat_carving", "unflat_as_carved"  # custom properties of its mesh
# Its width in millimetres, its depth strength, the scene's units in a millimetre, and the number of its object, if any.
Carving = tuple[float, ...]


def mesh_of(photo: bpy.types.Collection, name: str, relief: Layer, carving: Carving) -> bpy.types.Mesh:
    vertices = relief.vertices * carving[2]
    mesh = meshes.from_faces(name, vertices, relief.faces, relief.uv)
    edits.mark_built_positions(mesh)
    window, corners = np.reshape(photo.unflat.window, (2, 2)), relief.uv * (1, -1) + (0, 1)
    corners = corners if relief.texture.is_picture else window[0] + corners * (window[1] - window[0])
    (left, top), (right, bottom), (width, height, _) = corners.min(0), corners.max(0), np.ptp(vertices, axis=0)
    to_sight = np.diag([(right - left) / width, (top - bottom) / height, 0, 1])
    to_sight[:3, 3] = (left + right - 1) / 2, (top + bottom - 1) / 2, 1
    mesh[charts.TO_SIGHT], mesh[photos.SOURCE] = to_sight.ravel().tolist(), photos.source_of(photo)
    mesh[CARVING], mesh[AS_CARVED] = carving, _state(mesh)
    return mesh


def object_of(carving: Carving) -> int:
    """0 for the whole photo, as in all that 0.2.0 carved."""
    return int(carving[3]) if len(carving) > 3 else 0


def of(photo: bpy.types.Collection, source: str) -> dict[bpy.types.Object, Carving]:
    """Those that were carved from its picture while that had this source."""
    return {each: tuple(each.data[CARVING]) for each in inventory.offshoots(photo, source) if CARVING in each.data}


def renew(change: Change, earlier_source: str, reliefs: dict[Carving, Layer]) -> list[str]:
    """An edited one changes only where the picture did, and so does one with no new relief. Returns notes."""
    photo, notes = change.photo, []
    for plaque, carving in (found := of(photo, earlier_source)).items():
        mesh, relief = plaque.data, reliefs.get(carving)
        takers = [thing for thing in found if thing.data == mesh]
        if mesh[photos.SOURCE] == photos.source_of(photo):
            continue
        is_edited = _state(mesh) != mesh[AS_CARVED] or edits.is_deformed(mesh)
        if relief and not is_edited and not any(map(edits.has_work_on_its_vertices, takers)):
            new = mesh_of(photo, mesh.name, relief, carving)
            meshes.transform(new, edits.applied_transform(mesh))
            mesh[AS_CARVED] = new[AS_CARVED]
            parts.replace_mesh(plaque, new, takers)
        else:
            _carve_within(mesh, change, relief, carving)
            if _patch(mesh, change):
                notes.append(f"“{plaque.name}” had the removed object's shape in it, so it is flat there")
        plaque.data[photos.SOURCE] = photos.source_of(photo)
    return notes


def _state(mesh: bpy.types.Mesh) -> str:
    return f"{edits.fingerprint(mesh)} {edits.attributes_of(mesh)}"


def _carve_within(mesh: bpy.types.Mesh, change: Change, relief: Layer | None, carving: Carving) -> None:
    """Raises or lowers the vertices there to the new relief, or levels them. What the artist moved them by stays."""
    built = edits.built_positions(mesh)
    is_moved = (built[:, 2] > 0) & grids.at(change.surroundings, charts.places_of(change.photo, mesh))
    if not is_moved.any():
        return
    steps = np.zeros_like(built)
    steps[is_moved, 2] = np.median(built[is_moved, 2]) - built[is_moved, 2]
    if relief is not None:
        tree = BVHTree.FromPolygons(relief.vertices.tolist(), relief.faces.tolist())
        above = relief.vertices[:, 2].max() + 1
        for index in np.flatnonzero(is_moved):
            if (hit := tree.ray_cast((*built[index, :2] / carving[2], above), (0, 0, -1))[0]) and hit.z > 0:
                steps[index, 2] = hit.z * carving[2] - built[index, 2]
    offsets = steps @ np.array(edits.applied_transform(mesh).to_3x3(), np.float32).T
    for points in (mesh.vertices, *(key.data for key in getattr(mesh.shape_keys, "key_blocks", ()))):
        points.foreach_set("co", (meshes.array_of(points, "co", 3) + offsets).ravel())
    if edits.has_built_positions(mesh):
        mesh.attributes[edits.BUILT_POSITION].data.foreach_set("vector", (built + steps).ravel())
    mesh.update()


def _patch(mesh: bpy.types.Mesh, change: Change) -> bool:
    """Over the box of what was removed, since vertices crowd along its outline. The solid stays closed."""
    built = edits.built_positions(mesh)
    is_edge = (np.abs(built[:, :2]) >= np.abs(built[:, :2]).max(axis=0, initial=0)).any(axis=1)
    is_cut = change.is_in_box(charts.places_of(change.photo, mesh)) & (built[:, 2] > 0) & ~is_edge
    meshes.delete_vertices(mesh, is_cut, fills_holes=True)
    return bool(is_cut.any())
