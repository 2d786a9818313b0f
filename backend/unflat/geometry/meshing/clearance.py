"""Keeps a hidden mesh behind the visible one."""

from dataclasses import replace

import numpy as np
from unflat_models.imaging import Size, dilate

from unflat.geometry.meshing.rasterise import rasterise
from unflat.geometry.meshing.sheet import Sheet
from unflat.geometry.surface.cuts import find_cuts

CLEARANCE = 0.002  # of the distance
LONGEST_OVERHANG = 5  # pixels
DEEPEST_CORNER = 1.4  # times as near


def kept_behind(hidden: Sheet, visible: Sheet, size: Size, jump: float, is_coarse: bool = False) -> Sheet:
    """Sets back the faces of `hidden` that come through `visible`, as two meshes of one surface do here and there.

    On a map that `is_coarse` for its angle of view, as a panorama's is, they also cut far across the corners of a room.
    """
    front, back = (
        rasterise(sheet.uv[sheet.faces] * size, sheet.inverse_depth[sheet.faces], size[::-1])
        for sheet in (visible, hidden)
    )
    if not len(back.pixels):
        return hidden
    distance = np.zeros(size[0] * size[1], np.float32)
    distance[front.pixels] = 1 / front.values
    through = back.values * distance.take(back.pixels) * np.float32(1 + CLEARANCE)
    is_overhang = through > 1 + 2 * jump  # of an outline over another surface, and it has that surface's colour
    if is_coarse:
        shown = np.divide(1, distance, out=np.zeros_like(distance), where=distance > 0).reshape(size[::-1])
        at_outline = dilate(find_cuts(shown, 2 * jump).beside(), LONGEST_OVERHANG)
        is_overhang &= at_outline.take(back.pixels) | (through > DEEPEST_CORNER)
    through[is_overhang] = 0
    setback = np.ones(len(hidden.uv), np.float32)
    np.maximum.at(
        setback, hidden.faces[back.triangles].ravel(), np.repeat(np.maximum.reduceat(through, back.offsets), 3)
    )
    return replace(hidden, inverse_depth=hidden.inverse_depth / setback)
