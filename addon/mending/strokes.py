"""Strokes of the Mend brush, as docs/http-api.md has them. They are kept in the photo's own coordinates."""

import json
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ..backend.jobs import JobError
from ..backend.picks import Pick
from ..blender import affine, images
from ..photo import optics, options, placement, roles, surface
from ..pictures.mending import MARGIN
from ..shots import raycast
from . import views

SPACING = 0.5  # of the radius, between dabs
RADIUS_RANGE = (0.0005, 0.25)  # of the photo's width
DIGITS = 4


def with_new(photo: bpy.types.Collection, remedy: str, path: np.ndarray, radius: float) -> str:
    """`path` (n, 2) and `radius` are in the frame of the scene's camera, and the radius a share of its width."""
    scene, graph = bpy.context.scene, bpy.context.evaluated_depsgraph_get()
    origin, directions = views.rays(scene, _dabs(path, SPACING * radius))
    hits = [hit for direction in directions if (hit := surface.hit(photo, graph, origin, Vector(direction), True))]
    if not hits:
        raise JobError("The photo is not under that stroke")
    to_world = placement.built_to_world(photo)
    width = radius * _photo_widths(photo, hits[len(hits) // 2].world)
    stroke: dict[str, Any] = {"remedy": remedy.lower(), "shown": [], "hidden": []}
    stroke["radius"] = round(float(np.clip(width, *RADIUS_RANGE)), DIGITS)
    for hit in hits:
        is_hidden = hit.role == roles.FILL or (hit.role == roles.SKY and surface.hit_at(photo, to_world, hit.picture))
        stroke["hidden" if is_hidden else "shown"].append([round(each, DIGITS) for each in hit.picture])
    return json.dumps([*options.strokes_in(photo.unflat.strokes), stroke])


def away_from(photo: bpy.types.Collection, pick: Pick) -> str:
    """Without those on or beside an object that is to be removed, as they may trace its outline."""
    strokes = options.strokes_in(photo.unflat.strokes)
    if not strokes or not pick.coverage:
        return photo.unflat.strokes
    covered = images.floats_in(pick.coverage)[..., 0] > 0
    first, last = np.reshape(photo.unflat.window, (2, 2))
    places = first + (last - first) * np.argwhere(covered)[:, ::-1] / covered.shape[::-1]
    low, high = places.min(axis=0, initial=1), places.max(axis=0, initial=0)

    def is_apart(stroke: dict[str, Any]) -> bool:
        dabs = np.array(stroke["shown"] + stroke["hidden"])
        return np.abs(dabs - dabs.clip(low, high)).max(axis=1).min() > stroke["radius"] + MARGIN

    return json.dumps(list(filter(is_apart, strokes)))


def _dabs(path: np.ndarray, spacing: float) -> np.ndarray:
    along = np.append(0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum())
    even = np.linspace(0, along[-1], int(np.ceil(along[-1] / spacing)) + 1)
    return np.column_stack([np.interp(even, along, each) for each in path.T])


def _photo_widths(photo: bpy.types.Collection, point: Vector) -> float:
    """How many of the photo's widths the frame is wide, at this point of the world."""
    origin, (left, right) = views.rays(bpy.context.scene, np.array([(0, 0.5), (1, 0.5)]))
    across = (right - left) * (point - origin).length / np.linalg.norm((left + right) / 2)
    middle, beside = affine.transformed(np.add(point, [0 * across, across]), raycast.camera_to_world(photo).inverted())
    return float(np.linalg.norm(beside - middle) / np.linalg.norm(middle) / optics.extent_of(photo)[0])
