"""Where a new photo stands: at its real size, clear of others, and with its camera near the origin."""

import math

import bpy
import numpy as np

from ..blender import transforms
from ..photo import panoramas, photos, roles, turns

REACH_METRES = 95  # from the origin, where single precision still tells a hundredth of a millimetre
HIGHEST_METRES = 80  # a view from higher up has its floor below the origin
GAP = 0.25  # between two photos, as a share of their widths
STEP_CLEAR_METRES = 0.5
SOLID_TYPES = {"MESH", "CURVE", "SURFACE", "META", "FONT"}
TURNS_NOTE = "These photos are too large to stand side by side, so one shows at a time. The tab's menu switches"


def place(context: bpy.types.Context, photo: bpy.types.Collection) -> list[str]:
    """Beside earlier photos, or else in turns with them. Returns notes for the artist."""
    others = [other for other in photos.photos_in(context.scene) if other != photo]
    height = photo.unflat.parts[roles.CAMERA].built_matrix.translation.z
    z = min(HIGHEST_METRES * photo.unflat.units_per_metre - height, 0)
    reach = _other_side(REACH_METRES * photo.unflat.units_per_metre, height + z)
    beside = _beside(photo, others, reach)
    x = reach / 2 if beside is None else beside  # away from what the artist has put into the first photo
    y = min(_ahead_of_solids(context, photo, others, x), _other_side(reach, x))
    photo.unflat.parts[roles.ROOT].object.location = (x, y, z)
    context.view_layer.update()
    if beside is not None:
        return []
    for each in (photo, *(other for other in others if _overlap(photo, other))):
        each[turns.TAKES_TURNS] = True
    turns.give(context.scene, photo)
    return [TURNS_NOTE] if any(map(turns.takes_turns, others)) else []


def _other_side(hypotenuse: float, side: float) -> float:
    return math.sqrt(max(hypotenuse**2 - side**2, 0))


def _corners(*shown: bpy.types.Collection) -> np.ndarray:
    """With the cameras, as nothing may stand between one and its photo."""
    cameras = [camera for photo in shown for camera in photos.parts(photo, [roles.CAMERA]).values()]
    return transforms.corners_of([*(part for photo in shown for _, part in photos.members(photo)), *cameras])


def _beside(photo: bpy.types.Collection, others: list[bpy.types.Collection], reach: float) -> float | None:
    """Its X to their right, or else to their left, if that is in reach."""
    if not others:
        return 0.0
    if any(map(turns.takes_turns, others)):
        return None
    theirs, ours = _corners(*others)[:, 0], _corners(photo)[:, 0]
    gap = GAP * np.ptp(ours)
    sides = (theirs.max() - ours.min() + gap, theirs.min() - ours.max() - gap)
    return next((float(x) for x in sides if abs(x) <= reach), None)


def _overlap(one: bpy.types.Collection, other: bpy.types.Collection) -> bool:
    """Along X, since a photo without a sky would show one that stands behind it."""
    first, second = _corners(one)[:, 0], _corners(other)[:, 0]
    return bool(first.min() < second.max() and second.min() < first.max())


def _ahead_of_solids(
    context: bpy.types.Context, photo: bpy.types.Collection, others: list[bpy.types.Collection], x: float
) -> float:
    """The Y at which it is clear of anything that its camera would stand in, such as the default cube."""
    clearance, y = STEP_CLEAR_METRES * photo.unflat.units_per_metre, 0.0
    if panoramas.is_panorama(photo):  # it goes on behind the camera
        clearance -= min(_corners(photo)[:, 1].min(), 0)
    of_photos = {part for each in (photo, *others) for part in photos.geometry(each)}
    for thing in context.visible_objects:
        if thing.type in SOLID_TYPES and thing not in of_photos:
            corners = transforms.corners_of([thing])
            if (corners.min(axis=0)[:2] <= (x, 0)).all() and (corners.max(axis=0)[:2] >= (x, 0)).all():
                y = max(y, corners[:, 1].max() + clearance)
    return y
