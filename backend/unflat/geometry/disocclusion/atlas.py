"""Packs the Fill's sheets and pages into one mesh with one texture."""

from dataclasses import dataclass, replace

import numpy as np
from unflat_models.imaging import size_of

from unflat.geometry.disocclusion.grid import PaddedGrid
from unflat.geometry.disocclusion.skirt import mirrored_inwards
from unflat.geometry.meshing.sheet import Sheet, joined
from unflat.textures import Texture, encoded


@dataclass(frozen=True)
class TexturedSheet:
    sheet: Sheet  # its uv are the photo's picture coordinates, and may go past 0..1
    texture_uv: np.ndarray  # float (n, 2), v down
    texture: Texture


def pack_atlas(grid: PaddedGrid, sheets: list[Sheet], pages: list[np.ndarray]) -> TexturedSheet:
    """The curtain's page above the margin's and the backstop's. The part of each face is the index of its sheet."""
    (width, height), (lower_width, lower_height) = size_of(pages[0]), size_of(pages[1])
    atlas = np.zeros((height + lower_height, max(width, 2 * lower_width), 3), np.uint8)
    placed, texture_uv = [], []
    for part, (left, top) in enumerate([(0, 0), (0, height), (lower_width, height)]):
        sheet, size = sheets[part], np.array(size_of(pages[part]))
        atlas[top : top + size[1], left : left + size[0]] = pages[part]
        texels = np.clip(mirrored_inwards(sheet.uv, grid) * size, 0.5, size - 0.5)  # none bleeds into the next page
        texture_uv.append(np.add(texels, (left, top)) / size_of(atlas))
        uv = grid.to_picture(sheet.uv) if part else sheet.uv
        placed.append(replace(sheet, uv=uv, parts=np.full_like(sheet.parts, part)))
    return TexturedSheet(joined(placed), np.concatenate(texture_uv), encoded(atlas))
