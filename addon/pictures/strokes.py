"""The artist's strokes on an image, apart from the page that they were painted on.

A stroke is a texel that differs from the page. A soft one still has some of the page in it, and is taken apart.
"""

import io
import zipfile
from dataclasses import dataclass

import bpy
import numpy as np

from ..blender import images
from . import grids, made

STORED, STORED_FOR = "unflat_strokes", "unflat_strokes_for"  # of an image with no page; and its checksum then
EXACT, LOSSY = 0.5 / 255, 12 / 255  # the least change that is a stroke; and that in a file that was a JPEG or scaled
NEAR, FAR, FAR_WEIGHT = 3, 32, 1e-4  # radii in texels, within which a stroke is taken to be evenly opaque
OPAQUE = 0.1  # a stroke that seems to let less of the page through lets none through
BLANK = (0.5, 0.5, 0.5, 1)


@dataclass(frozen=True)
class Strokes:
    """Over any page, a texel is its paint plus its `through` times the page."""

    size: tuple[int, int]
    texels: np.ndarray  # int (n,), counted along the rows from the top
    paint: np.ndarray  # float32 (n, 4)
    through: np.ndarray  # float32 (n, 4)

    def over(self, page: np.ndarray) -> np.ndarray:
        """float32 (h, w, 4)"""
        pixels = np.array(page, np.float32, order="C")
        flat = pixels.reshape(-1, 4)
        flat[self.texels] = self.paint + self.through * flat[self.texels]
        return pixels


def of(image: bpy.types.Image) -> Strokes | None:
    """None if they cannot be told from what they were painted on."""
    if STORED in image:
        return _stored(image)
    if made.unpainted(image) is None or not image.size[0]:
        return None
    page, painted = page_of(image), images.floats_of(image)
    if page.shape != painted.shape:  # the artist has resized it
        return _between(page_of(image, image.size[:]), painted, LOSSY)
    return _between(page, painted, LOSSY if _is_foreign_jpeg(image) else EXACT)


def page_of(image: bpy.types.Image, size: tuple[int, int] | None = None) -> np.ndarray:
    """float32 (h, w, 4): what one whose page is known started as."""
    return images.floats_in(made.unpainted(image) or b"", size, image.colorspace_settings.name)


def put(strokes: Strokes, image: bpy.types.Image, page: bpy.types.Image) -> None:
    """Makes the image a painted copy of that page, which may be itself."""
    file = made.unpainted(page)
    images.set_floats(image, strokes.over(images.floats_of(page)))
    for name in (STORED, STORED_FOR):
        image.pop(name, None)
    for name, value in [*page.items(), (made.UNPAINTED, file)]:
        made.attach(image, name, value)


def drop_page(image: bpy.types.Image) -> None:
    """Leaves only its strokes, on grey, if they are known."""
    if STORED in image or (strokes := of(image)) is None:
        return
    images.set_floats(image, strokes.over(np.broadcast_to(BLANK, (*strokes.size[::-1], 4))))
    archive = io.BytesIO()
    np.savez_compressed(archive, texels=strokes.texels, paint=strokes.paint, through=strokes.through)
    image[STORED], image[STORED_FOR] = archive.getvalue(), images.checksum(image.packed_file.data)
    image.pop(made.UNPAINTED, None)


def _stored(image: bpy.types.Image) -> Strokes | None:
    if image.is_dirty or image.packed_file is None or image.get(STORED_FOR) != images.checksum(image.packed_file.data):
        return None
    try:
        with np.load(io.BytesIO(image[STORED]), allow_pickle=False) as archive:
            return Strokes(image.size[:], archive["texels"], archive["paint"], archive["through"])
    except (TypeError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return None


def _is_foreign_jpeg(image: bpy.types.Image) -> bool:
    """Another program has saved it, which changes every texel a little."""
    file = b"" if image.is_dirty else images.file_bytes(image)
    return images.suffix_of(file) == ".jpg" and not made.started_as(image, file)


def _between(page: np.ndarray, painted: np.ndarray, least: float) -> Strokes:
    differs = np.abs(painted - page) > least * np.maximum(page, 1)
    has_colour = differs[..., :3].any(axis=2)  # alpha counts by itself
    rows, columns = np.nonzero(has_colour | differs[..., 3])
    through = np.ones((len(rows), 4), np.float32)
    if len(rows):
        top, left = rows.min(), columns.min()
        box = np.s_[top : rows.max() + 1, left : columns.max() + 1]
        showing = _showing(page[box][..., :3], painted[box][..., :3], has_colour[box])
        through[:, :3] = showing[rows - top, columns - left, None]
        through[:, 3] = ~differs[rows, columns, 3]
    paint = painted[rows, columns] - through * page[rows, columns]
    return Strokes((page.shape[1], page.shape[0]), rows * page.shape[1] + columns, paint, through)


def _showing(page: np.ndarray, painted: np.ndarray, is_stroke: np.ndarray) -> np.ndarray:
    """The page's share of each texel: a local regression of the painting's gradients on the page's."""
    shared, own = np.zeros((2, *is_stroke.shape))
    for here, beside in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        is_inside, step = is_stroke[here] & is_stroke[beside], page[here] - page[beside]
        shared[here] += is_inside * (step * (painted[here] - painted[beside])).sum(axis=2)
        own[here] += is_inside * np.square(step).sum(axis=2)
    shared, own = (grids.box_sum(each, NEAR) + FAR_WEIGHT * grids.box_sum(each, FAR) for each in (shared, own))
    most = ((painted + EXACT) / (page + EXACT)).min(axis=2)  # or the paint would be darker than black
    share = np.minimum(shared / np.maximum(own, 1e-9), most).clip(0, 1)
    return np.where(is_stroke, share * (share > OPAQUE), 1)
