"""Layers that leave without the others take no more of the photo along than they show."""

from dataclasses import replace

import cv2
import numpy as np
from unflat_models.imaging import dilate

from unflat.geometry.scene import Layer
from unflat.textures import Texture, decoded, encoded

MARGIN_PIXELS = 3  # kept round each face, for texture filtering
SUBPIXEL_BITS = 4


def with_unseen_texels_blank(layers: tuple[Layer, ...]) -> tuple[Layer, ...]:
    users: dict[Texture, list[Layer]] = {}
    for layer in layers:
        users.setdefault(layer.texture, []).append(layer)
    blanked = {texture: _blanked(texture, its_layers) for texture, its_layers in users.items()}
    return tuple(replace(layer, texture=blanked[layer.texture]) for layer in layers)


def _blanked(texture: Texture, layers: list[Layer]) -> Texture:
    pixels = decoded(texture, "RGBA" if texture.has_alpha else "RGB").copy()
    unseen = ~_covered(layers, *pixels.shape[1::-1])
    if not unseen.any():
        return texture
    pixels[unseen, :3] = pixels[~unseen, :3].mean(axis=0)  # which shows least in a mipmap
    pixels[unseen, 3:] = 0
    return encoded(pixels, lossless=texture.format == "png")


def _covered(layers: list[Layer], width: int, height: int) -> np.ndarray:
    mask = np.zeros((height, width), np.uint8)
    for layer in layers:
        corners = layer.uv * (width, -height) + (-0.5, height - 0.5)
        for triangle in np.rint(corners * (1 << SUBPIXEL_BITS)).astype(np.int32)[layer.faces]:
            cv2.fillConvexPoly(mask, triangle, (1,), shift=SUBPIXEL_BITS)  # all at once, overlaps would cancel
    return dilate(mask, MARGIN_PIXELS) > 0
