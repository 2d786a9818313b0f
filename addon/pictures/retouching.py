"""Takes what was painted out of the picture out of a photo's stored files, for when the backend cannot.

The photo remembers where that was, so that the backend can do it better later.
"""

import io
import json
import math
import zipfile
from contextlib import suppress

import bpy
import numpy as np

from ..backend.jobs import JobError
from ..blender import images
from . import grids

NOISE, ALIKE = 8 / 255, 24 / 255  # what saving a picture again may change; and two exposures of one thing
STRAND = 0.004  # of the longer side: half the width of a hair


def take_up(photo: bpy.types.Collection, picture: bpy.types.Image) -> np.ndarray:
    """Makes it the photo's stored picture. Returns where it has changed: bool, over the whole of it."""
    settings, rgba = photo.unflat, images.rgba_of(picture)
    pixels, earlier = rgba / np.float32(255), images.floats_in(settings.picture, picture.size[:])
    changed = grids.reduced(_differ(pixels, earlier, NOISE))
    changed = grids.grown(changed, math.ceil(STRAND * max(changed.shape)))
    rgba[rgba[..., 3] == 0, :3] = 128
    settings.picture = images.encoded(rgba)
    pending = changed | _pending(photo, changed.shape[::-1])
    settings.retouched = images.encoded(np.full((*changed.shape, 4), 255, np.uint8) * pending[..., None])

    with suppress(ValueError, KeyError, EOFError, zipfile.BadZipFile):  # the next rebuild tells of the damage
        settings.estimate = _without_coverage(settings.estimate)
    for pick in settings.picks:
        with suppress(JobError):
            pick.coverage = _without_hair(pick.coverage, grids.inside(changed, settings.window))
    with suppress(JobError):  # it has no plate, or one that 0.1.0 stored in a format that only the backend reads
        settings.clean_plate = _retouched_alike(settings.clean_plate, earlier, pixels, changed)
    return changed


def earlier_picture(photo: bpy.types.Collection) -> bytes:
    """A file that differs from the picture wherever that was painted on since the backend last saw it."""
    if not photo.unflat.retouched:
        return photo.unflat.picture
    rgba = images.as_bytes(images.floats_in(photo.unflat.picture))
    rgba[_pending(photo, rgba.shape[1::-1]), :3] ^= 128
    return images.encoded(rgba)


def _pending(photo: bpy.types.Collection, size: tuple[int, ...]) -> np.ndarray:
    stored = photo.unflat.retouched
    return grids.scaled(images.floats_in(stored)[..., 3] > 0 if stored else np.zeros((1, 1), bool), size)


def _differ(first: np.ndarray, second: np.ndarray, least: float) -> np.ndarray:
    return grids.box_sum(np.abs(first - second).max(axis=2), 1) > 9 * least


def _without_coverage(estimate: bytes) -> bytes:
    """The backend finds that of the rims again."""
    with np.load(io.BytesIO(estimate), allow_pickle=False) as archive:
        members = {name: array for name, array in archive.items() if name != "coverage"}
    facts = json.loads(members["facts"].tobytes()) | {"sides_version": None}
    return grids.archived(members | {"facts": np.frombuffer(json.dumps(facts).encode(), np.uint8)})


def _without_hair(coverage: bytes, changed: np.ndarray) -> bytes:
    """A morphological opening."""
    pixels = images.floats_in(coverage)
    is_covered, reach = pixels[..., 0] > 0.5, math.ceil(STRAND * max(pixels.shape))
    body = grids.grown(~grids.grown(~is_covered, reach), reach)
    is_changed = grids.scaled(changed, is_covered.shape[::-1])
    pixels[is_changed, :3] = (body if body.any() else is_covered)[is_changed, None]
    return images.with_floats(coverage, pixels)


def _retouched_alike(plate: bytes, earlier: np.ndarray, picture: np.ndarray, changed: np.ndarray) -> bytes:
    """Strokes on a thing that the plate lacks stay off it."""
    pixels = images.floats_in(plate)
    own, size = pixels[..., :3], pixels.shape[1::-1]
    earlier, picture, changed = (grids.scaled(each, size) for each in (earlier[..., :3], picture[..., :3], changed))
    gain = np.median((earlier + NOISE) / (own + NOISE), axis=(0, 1))
    is_shared = changed & grids.grown(changed & ~_differ(gain * own, earlier, ALIKE), 2)
    own[is_shared] = picture[is_shared]
    return images.with_floats(plate, pixels) if is_shared.any() else plate
