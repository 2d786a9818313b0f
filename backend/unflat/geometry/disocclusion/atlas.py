"""Packs the hidden layers' meshes and pages into one mesh with one texture."""

from dataclasses import dataclass, replace

import numpy as np
from unflat_models.imaging import size_of

from unflat.geometry.disocclusion.grid import PaddedGrid
from unflat.geometry.disocclusion.skirt import mirrored_inwards
from unflat.geometry.meshing.sheet import Sheet, joined
from unflat.textures import Texture, encoded

EDGE_CLEARANCE = 1.5  # pixels of the grid


@dataclass(frozen=True)
class TexturedSheet:
    sheet: Sheet  # its uv are the photo's picture coordinates, and may go past 0..1
    texture_uv: np.ndarray  # float (n, 2), v down
    texture: Texture


def pack_atlas(grid: PaddedGrid, sheets: list[Sheet], pages: list[np.ndarray]) -> TexturedSheet:
    """Shelf packing, widest page first. Only the pages' sizes decide the layout, so that painting fits a rebuild.

    The part of each face is the index of its sheet.
    """
    order = sorted(range(len(pages)), key=lambda index: -pages[index].shape[1])
    sheets, pages = [sheets[index] for index in order], [pages[index] for index in order]
    places, left, top, bottom = [], 0, 0, 0
    for page in pages:
        if left + page.shape[1] > pages[0].shape[1]:
            left, top = 0, bottom
        places.append((left, top))
        left, bottom = left + page.shape[1], max(bottom, top + page.shape[0])

    atlas = np.zeros((bottom, pages[0].shape[1], 3), np.uint8)
    texture_uv = []
    for sheet, page, (left, top) in zip(sheets, pages, places, strict=True):
        width, height = size_of(page)
        atlas[top : top + height, left : left + width] = page
        texels = mirrored_inwards(_clear_of_edge(sheet, grid), grid) * (width, height)
        texels = np.clip(texels, 0.5, (width - 0.5, height - 0.5))  # none bleeds into the next page
        texture_uv.append(np.add(texels, (left, top)) / size_of(atlas))

    whole = joined(sheets)
    parts = np.repeat(np.array(order, np.uint8), [len(sheet.faces) for sheet in sheets])
    whole = replace(whole, uv=grid.to_picture(whole.uv), parts=parts)
    return TexturedSheet(whole, np.concatenate(texture_uv), encoded(atlas))


def _clear_of_edge(sheet: Sheet, grid: PaddedGrid) -> np.ndarray:
    """Its uv, with the pieces that end at the photo's edge kept to their own side of it.

    Across the photo's edge a page may hold another surface, which a texture filter would draw in as a hairline.
    """
    half = np.array(grid.inner) / 2
    places = sheet.uv * grid.size - grid.margin - half
    is_inside = (np.abs(places[sheet.faces].mean(axis=1)) < half).all(axis=1)
    inner, outer = (np.isin(np.arange(len(places)), sheet.faces[side]) for side in (is_inside, ~is_inside))
    beyond = np.abs(places) - half
    nearest_side = beyond == beyond.max(axis=1, keepdims=True)
    outwards = np.maximum(EDGE_CLEARANCE - beyond, 0) * (nearest_side & (beyond > -EDGE_CLEARANCE))
    inwards = np.maximum(EDGE_CLEARANCE + beyond, 0)
    shift = outwards * (outer & ~inner)[:, None] - inwards * (inner & ~outer)[:, None]
    return sheet.uv + np.sign(places) * shift / grid.size
