"""The whole range of an EXR or HDR sphere, for lighting a scene with."""

import cv2
import numpy as np
from unflat_models.imaging import fit_size, resize_area, size_of

from unflat.photo import Photo
from unflat.photo.decoding import decoding, hushed
from unflat.photo.floating import exposed_light, is_light
from unflat.photo.pixels import MAX_TEXTURE_SIDE
from unflat.photo.window import Window

BRIGHTEST = 1e9


def radiance_file(file: Photo, eye: Window) -> bytes | None:
    """Linear sRGB, exposed as the picture is, with none of the file's metadata. None if it holds no such range."""
    if not is_light(file.data):
        return None
    with decoding(file.name), hushed():
        light, to_srgb = exposed_light(file.data, file.name)
    light = eye.crop(light[..., :3]).astype(np.float32, copy=False)
    # A half float's sun may have overflowed.
    np.nan_to_num(light, copy=False, posinf=float(np.finfo(np.float16).max), neginf=0)
    light = resize_area(light, fit_size(size_of(light), MAX_TEXTURE_SIDE))
    light = cv2.transform(light, to_srgb[::-1].astype(np.float32))  # OpenCV writes BGR
    return cv2.imencode(".hdr", light.clip(0, BRIGHTEST, out=light))[1].tobytes()
