"""The Sky: one flat backdrop behind everything, with the photo's sky continued behind the land."""

import math

import cv2
import numpy as np
from unflat_models.imaging import fit_size, paste_where, resize_linear, size_of
from unflat_models.inpainting.holes import Holes
from unflat_models.painter import BUILTIN_PAINTER

from unflat.geometry.camera import Camera
from unflat.geometry.disocclusion.atlas import TexturedSheet
from unflat.geometry.disocclusion.fill import REACH, Disocclusion
from unflat.geometry.meshing.sheet import Sheet
from unflat.geometry.scene import EDGE_MARGIN
from unflat.photo import Photo
from unflat.textures import encoded

SKY_FACES = 18
SKIRT = 0.3  # of its size, at least: past its picture, the sky goes on in the colours of that picture's edge
LOSSLESS_PIXELS = 1_500_000  # a larger PNG costs megabytes, and ten times a JPEG's time


def sky_backdrop(photo: Photo, background: np.ndarray, fill: Disocclusion, camera: Camera) -> TexturedSheet:
    """`background` has the sky as far behind the land as a move uncovers it. A plain blend does for the rest."""
    layering, longest = fill.layering, fill.effort.fine_size
    shown, is_sky = photo.rgb(longest), fill.clear_sky
    painted = resize_linear(background, size_of(shown))
    holes = Holes.on_a_plane(~is_sky).resized(fit_size(size_of(is_sky), fill.effort.hidden_size // 2))
    inner = BUILTIN_PAINTER.paint(painted, holes, 0)
    paste_where(inner, painted, is_sky)
    paste_where(inner, painted, layering.under_rim & ~layering.back.land)
    paste_where(inner, shown, layering.front.inverse_depth == layering.front.sky)
    margin = math.ceil(EDGE_MARGIN * max(size_of(shown)))
    picture = cv2.copyMakeBorder(inner, margin, margin, margin, margin, cv2.BORDER_REFLECT)

    skirt = max(SKIRT, REACH * camera.focal * photo.width / min(photo.width, photo.height))
    uv = np.stack(np.meshgrid(*[(-skirt, 0, 1, 1 + skirt)] * 2), axis=-1).reshape(-1, 2)
    top_left = np.arange(len(uv)).reshape(4, 4)[:-1, :-1].reshape(-1, 1)
    faces = (top_left + np.array([0, 4, 1, 1, 4, 4 + 1])).reshape(-1, 3)
    depth, parts = np.full(len(uv), layering.back.sky, np.float32), np.zeros(len(faces), np.uint8)
    is_unreduced = max(photo.size) <= longest
    texture = encoded(picture, lossless=is_unreduced and math.prod(size_of(picture)) <= LOSSLESS_PIXELS)
    sheet = Sheet((uv * size_of(picture) - margin) / size_of(shown), depth, faces, parts)
    return TexturedSheet(sheet, np.clip(uv, 0, 1), texture)
