"""Keeps a hidden mesh behind the visible one."""

from dataclasses import replace

import numpy as np
from unflat_models.imaging import Size

from unflat.geometry.meshing.rasterise import rasterise
from unflat.geometry.meshing.sheet import Sheet

CLEARANCE = 0.002  # of the distance


def kept_behind(hidden: Sheet, visible: Sheet, size: Size, jump: float) -> Sheet:
    """Sets back the faces of `hidden` that come through `visible`, as two meshes of one surface do here and there."""
    front, back = (
        rasterise(sheet.uv[sheet.faces] * size, sheet.inverse_depth[sheet.faces], size[::-1])
        for sheet in (visible, hidden)
    )
    if not len(back.pixels):
        return hidden
    distance = np.zeros(size[0] * size[1], np.float32)
    distance[front.pixels] = 1 / front.values
    through = back.values * distance.take(back.pixels) * np.float32(1 + CLEARANCE)
    through[through > 1 + 2 * jump] = 0  # that is an outline overhanging another surface, and has that surface's colour
    setback = np.ones(len(hidden.uv), np.float32)
    np.maximum.at(
        setback, hidden.faces[back.triangles].ravel(), np.repeat(np.maximum.reduceat(through, back.offsets), 3)
    )
    return replace(hidden, inverse_depth=hidden.inverse_depth / setback)
