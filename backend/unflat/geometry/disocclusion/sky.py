"""The Sky: one flat backdrop behind everything, with the photo's sky continued behind the land."""

import math
from dataclasses import replace

import cv2
import numpy as np
from unflat_models.imaging import erode, fit_size, paste_where, resize_linear, size_of

from unflat.geometry.camera import Camera
from unflat.geometry.disocclusion.atlas import TexturedSheet
from unflat.geometry.disocclusion.backstop import grid_sheet
from unflat.geometry.disocclusion.clean_plate import retouched
from unflat.geometry.disocclusion.inpainting import QUICK, inpaint
from unflat.geometry.disocclusion.layered_depth import REACH
from unflat.geometry.effort import Effort
from unflat.geometry.scene import EDGE_MARGIN
from unflat.geometry.surface.clean import Surface
from unflat.photo import Photo
from unflat.textures import encoded

SKY_FACES = 18
SKIRT = 0.3  # of its size, at least: past its picture, the sky goes on in the colours of that picture's edge
LOSSLESS_PIXELS = 1_500_000  # a larger PNG costs megabytes, and ten times a JPEG's time
GLOW = 0.004  # of the longer side: how far from an outline the sky is taken to be tinted by the land


def sky_backdrop(
    photo: Photo, surface: Surface, camera: Camera, effort: Effort, clean_plate: Photo | None
) -> TexturedSheet:
    shown = photo.rgb(effort.sky_texture)
    inner = inpaint(shown, ~_clear_sky(surface, effort.hidden_size // 3), care=QUICK)
    if clean_plate is not None:
        plate = resize_linear(clean_plate.rgb(max(size_of(shown))), size_of(shown))
        paste_where(inner, plate, retouched(photo, clean_plate, fit_size(size_of(surface.land), effort.hidden_size)))
    paste_where(inner, shown, ~surface.land)  # what the photo shows of the sky keeps the photo's own pixels
    margin = math.ceil(EDGE_MARGIN * max(size_of(shown)))
    picture = cv2.copyMakeBorder(inner, margin, margin, margin, margin, cv2.BORDER_REFLECT)

    flat = grid_sheet(np.full((4, 4), surface.sky, np.float32))
    skirt = max(SKIRT, REACH * camera.focal * photo.width / min(photo.width, photo.height))
    uv = np.interp(flat.uv, np.linspace(0, 1, 4), (-skirt, 0, 1, 1 + skirt))
    is_unreduced = max(photo.width, photo.height) <= effort.sky_texture
    texture = encoded(picture, lossless=is_unreduced and math.prod(size_of(picture)) <= LOSSLESS_PIXELS)
    return TexturedSheet(
        replace(flat, uv=(uv * size_of(picture) - margin) / size_of(shown)), np.clip(uv, 0, 1), texture
    )


def _clear_sky(surface: Surface, longest: int) -> np.ndarray:
    """A small mask of the pixels that hold nothing but sky."""
    is_sky = surface.inverse_depth == surface.sky
    clear = erode(is_sky, math.ceil(GLOW * max(is_sky.shape)))
    cover = (clear if clear.any() else is_sky) * np.uint8(255)
    cover = resize_linear(cover, fit_size(size_of(cover), longest))
    return cover == cover.max()
