"""Keeps a hidden mesh behind the visible one."""

from dataclasses import replace

import numpy as np
from unflat_models.imaging import Size, dilate

from unflat.geometry.meshing.rasterise import Fragments, rasterise
from unflat.geometry.meshing.sheet import Sheet
from unflat.geometry.surface.cuts import find_cuts

BACKSTOP = 2  # the part that is behind everything
CLEARANCE = 0.002  # of the distance
LONGEST_OVERHANG = 5  # pixels
DEEPEST_CORNER = 1.4  # times as near


def kept_behind(hidden: Sheet, visible: Sheet, size: Size, jump: float, is_coarse: bool = False) -> Sheet:
    """Sets back the faces of `hidden` that come through `visible`, as two meshes of one surface do here and there.

    Its parts go behind each other too: 0 is the foremost. On a map that `is_coarse` for its angle of
    view, as a panorama's is, meshes also cut far across the corners of a room.
    """
    front = _fragments(visible, size)
    distance = np.zeros(size[0] * size[1], np.float32)
    distance[front.pixels] = 1 / front.values
    may_overhang = np.ones(len(distance), bool)
    if is_coarse:
        shown = np.divide(1, distance, out=np.zeros_like(distance), where=distance > 0).reshape(size[::-1])
        may_overhang = dilate(find_cuts(shown, 2 * jump).beside(), LONGEST_OVERHANG)
    setback = np.ones(len(hidden.uv), np.float32)
    for part in range(hidden.parts.max() + 1):
        faces = hidden.faces[hidden.parts == part]
        back = _fragments(replace(hidden, faces=faces), size)
        if not len(back.pixels):
            continue
        through = back.values * distance.take(back.pixels) * np.float32(1 + CLEARANCE)
        if part != BACKSTOP:  # an outline that hangs over another surface has that surface's colour
            through[(through > 1 + 2 * jump) & (may_overhang.take(back.pixels) | (through > DEEPEST_CORNER))] = 0
        faces = faces[back.triangles]
        np.maximum.at(setback, faces.ravel(), np.repeat(np.maximum.reduceat(through, back.offsets), 3))
        moved = np.repeat(setback[faces].max(axis=1), np.diff(back.offsets, append=len(through))) / back.values
        distance[back.pixels] = np.maximum(distance.take(back.pixels), moved)
    return replace(hidden, inverse_depth=hidden.inverse_depth / setback)


def _fragments(sheet: Sheet, size: Size) -> Fragments:
    return rasterise(sheet.uv[sheet.faces] * size, sheet.inverse_depth[sheet.faces], size[::-1])
