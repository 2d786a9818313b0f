"""Blender's Solid view does not blend: it shows a texel whole from a tenth of opacity up."""

import cv2
from unflat_models.imaging import dilate, fit_size, resize_linear, size_of

from unflat.photo import Photo
from unflat.textures import Texture, encoded

LONGEST_SIDE = 1536
FADING = 0.6  # of the opacity, which moves that cut to a sixth


def unblended(wisps: Texture, photo: Photo) -> Texture:
    """The photo's own colours in the wisps' shape. Unmixed ones would draw every faint strand at full strength."""
    alpha = wisps.alpha
    assert alpha is not None
    rgb = photo.rgb(max(size_of(alpha)))
    size = fit_size(size_of(alpha), LONGEST_SIDE)
    alpha = cv2.convertScaleAbs(resize_linear(alpha, size), alpha=FADING)
    return encoded(cv2.merge([cv2.copyTo(resize_linear(rgb, size), dilate(alpha, 2)), alpha]))
