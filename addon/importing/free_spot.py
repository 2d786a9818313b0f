"""Finding a new photo a place in the scene."""

import bpy
import numpy as np

from ..blender import affine
from ..photo import panoramas, photos, roles

GAP = 0.25  # between two photos, as a share of their widths
STEP_CLEAR_METRES = 0.5
SOLID_TYPES = {"MESH", "CURVE", "SURFACE", "META", "FONT"}


def _corners(objects: list[bpy.types.Object], depsgraph: bpy.types.Depsgraph) -> np.ndarray:
    """Of their bounding boxes, in the world: (8·n, 3)."""
    evaluated = [each.evaluated_get(depsgraph) for each in objects]
    return np.concatenate([affine.transformed(np.array(each.bound_box), each.matrix_world) for each in evaluated])


def move_to_free_spot(context: bpy.types.Context, photo: bpy.types.Collection) -> None:
    """Beside earlier photos, and ahead of anything the camera would stand in, such as the default cube."""
    depsgraph = context.evaluated_depsgraph_get()
    offset = np.zeros(3)
    earlier = [part for other in photos.photos_in(context.scene) if other != photo for part in photos.geometry(other)]
    own = photos.geometry(photo)
    if earlier:
        theirs, ours = _corners(earlier, depsgraph)[:, 0], _corners(own, depsgraph)[:, 0]
        offset[0] = theirs.max() - ours.min() + GAP * np.ptp(ours)
    clearance = STEP_CLEAR_METRES * photo.unflat.units_per_metre
    if panoramas.is_panorama(photo):  # it goes on behind the camera
        clearance -= min(_corners(own, depsgraph)[:, 1].min(), 0)
    for other in context.visible_objects:
        if other.type in SOLID_TYPES and other not in own and other not in earlier:
            corners = _corners([other], depsgraph)
            if (corners.min(axis=0)[:2] <= (offset[0], 0)).all() and (corners.max(axis=0)[:2] >= (offset[0], 0)).all():
                offset[1] = max(offset[1], corners[:, 1].max() + clearance)
    if (root := photos.part(photo, roles.ROOT)) is not None:
        root.location = offset
    context.view_layer.update()
