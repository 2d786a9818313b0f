"""Blurs a texture as a renderer's pixel filter would, once, so that one lookup can stand for many samples."""

import math

import bpy
import numpy as np

from ..blender.images import floats_of

PIXEL_VARIANCE = 0.176  # of Cycles' Blackman-Harris filter at its default width, in square pixels
BOX_VARIANCE = 1 / 12  # in square texels
MOST_TEXELS = 2.0  # a pixel; a finer texture is shrunk first
LEAST_TEXELS = 0.7  # a coarser one is smooth enough as it is
GAMMA = 2.2  # near enough to sRGB, since the same curve goes there and back


def prefilter(image: bpy.types.Image, texels_per_pixel: float) -> None:
    """In linear light and with premultiplied alpha, as samples add up. It changes the image."""
    if texels_per_pixel < LEAST_TEXELS or image.is_float or image.source not in {"FILE", "GENERATED"}:
        return
    if image.packed_file is None:  # Cycles would read the file itself
        image.pack()
    pixels = floats_of(image)[::-1]
    pixels[..., :3] **= GAMMA
    pixels[..., :3] *= pixels[..., 3:]
    variance = PIXEL_VARIANCE * texels_per_pixel**2
    if texels_per_pixel > MOST_TEXELS:
        size = [max(1, round(side * MOST_TEXELS / texels_per_pixel)) for side in image.size]
        pixels, variance = _shrunk(pixels, *size), PIXEL_VARIANCE * MOST_TEXELS**2 - BOX_VARIANCE
        image.scale(*size)
    pixels = _blurred(_blurred(pixels, variance).swapaxes(0, 1), variance).swapaxes(0, 1)
    pixels[..., :3] /= np.maximum(pixels[..., 3:], 1e-6)
    pixels[..., :3] **= 1 / GAMMA
    is_clear = pixels[..., 3] < 0.5 / 255
    if is_clear.any():  # these keep their colours, which lookups mix into their neighbours'
        pixels[is_clear, :3] = floats_of(image)[::-1][is_clear, :3]
    image.pixels.foreach_set(pixels.ravel())


def _shrunk(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    scratch = bpy.data.images.new("Scratch", pixels.shape[1], pixels.shape[0], alpha=True, float_buffer=True)
    scratch.pixels.foreach_set(pixels.ravel())
    scratch.scale(width, height)
    shrunk = floats_of(scratch)[::-1]
    bpy.data.images.remove(scratch)
    return shrunk


def _blurred(pixels: np.ndarray, variance: float) -> np.ndarray:
    """Along the first axis, by passes of a three-tap kernel whose variances add up."""
    passes = math.ceil(2 * variance)
    weight = variance / passes / 2
    for _ in range(passes):
        flow = weight * np.diff(pixels, axis=0)
        pixels[:-1] += flow
        pixels[1:] -= flow
    return pixels
