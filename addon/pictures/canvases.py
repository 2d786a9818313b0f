"""The images on which the artist corrects the model's depth and sky."""

import io
import zipfile

import bpy
import numpy as np

from ..backend.jobs import JobError
from ..backend.results import SceneResult
from ..blender import images
from ..photo import migrations, photos, sharing
from ..photo.options import Values
from . import grids, made

DEPTH_STEPS, SKY_STEPS = 65535, 255
PHOTO_SHOWING = 0.3  # the photo shows faintly through the sky mask, so that its outlines can be followed
PAINTED_ARRAYS = {"inverse_depth", "sky"}  # of a request


def store_maps(photo: bpy.types.Collection, depth: np.ndarray, sky: np.ndarray) -> None:
    """Most photos are never painted, so the images are made only when asked for."""
    inverse_depth = np.rint(depth * DEPTH_STEPS).astype(np.uint16)
    photo.unflat.maps = grids.archived({"inverse_depth": inverse_depth, "sky": images.as_bytes(sky.astype(float))})


def _map(photo: bpy.types.Collection, name: str, steps: int) -> np.ndarray:
    try:
        with np.load(io.BytesIO(photo.unflat.maps), allow_pickle=False) as archive:
            return archive[name].astype(np.float32) / steps
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise JobError("The depth stored with this photo is damaged. Import the photo again") from error


def depth_canvas(photo: bpy.types.Collection) -> bpy.types.Image:
    """Normalised inverse depth: white is near."""
    sharing.own_canvas(photo, "depth_canvas")
    if photo.unflat.depth_canvas is None:
        values = _map(photo, "inverse_depth", DEPTH_STEPS)
        photo.unflat.depth_canvas = made.from_values(photo, f"{photo.name} Painted Depth", values, **made.EXACT)
    return photo.unflat.depth_canvas


def sky_canvas(photo: bpy.types.Collection) -> bpy.types.Image:
    """Lighter than mid grey is sky."""
    sharing.own_canvas(photo, "sky_canvas")
    if photo.unflat.sky_canvas is None:
        is_sky = sky_of(photo)
        name = f"{photo.name} Painted Sky"
        photo.unflat.sky_canvas = made.from_values(photo, name, _over_photo(photo, is_sky))
    return photo.unflat.sky_canvas


def sky_of(photo: bpy.types.Collection) -> np.ndarray:
    """bool (h, w), with any painting."""
    canvas = photo.unflat.sky_canvas
    return (_map(photo, "sky", SKY_STEPS) if canvas is None else _grey(canvas)) > 0.5


def _over_photo(photo: bpy.types.Collection, is_sky: np.ndarray) -> np.ndarray:
    picture = images.floats_in(photo.unflat.picture, is_sky.shape[::-1])[..., :3]
    return PHOTO_SHOWING * picture + (1 - PHOTO_SHOWING) * is_sky[..., None]


def renew_backdrop(photo: bpy.types.Collection) -> None:
    """What was painted out of the picture must not go on showing through the sky's canvas."""
    canvas = photo.unflat.sky_canvas
    if canvas is not None and not made.is_painted(canvas):
        photo.unflat.sky_canvas = None
        made.discard(canvas)
    elif canvas is not None and not migrations.is_first_sky_canvas(canvas):
        canvas = sky_canvas(photo)
        images.repaint(canvas, _over_photo(photo, _grey(canvas) > 0.5))
        canvas[photos.SOURCE] = photos.source_of(photo)


def redraw(photo: bpy.types.Collection, result: SceneResult) -> None:
    """For an estimate that was changed under its painting. The painting stays."""
    settings = photo.unflat
    store_maps(photo, result.unpainted_depth_map, result.unpainted_sky)
    pictures = {"depth_canvas": result.depth_map[..., None], "sky_canvas": _over_photo(photo, result.sky > 0.5)}
    for name, values in pictures.items():
        if (canvas := getattr(settings, name)) is None:
            continue
        is_painted = made.is_painted(canvas)
        setattr(settings, name, None)
        if not canvas.users:
            bpy.data.images.remove(canvas)
        if is_painted:
            images.repaint(depth_canvas(photo) if name == "depth_canvas" else sky_canvas(photo), values)


def corrections(photo: bpy.types.Collection, changes: Values) -> dict[str, np.ndarray]:
    """What was painted, as the backend takes it. `changes` may take a canvas away."""
    depth, sky = (changes.get(name, getattr(photo.unflat, name)) for name in ("depth_canvas", "sky_canvas"))
    painted = {}
    if depth is not None and made.is_painted(depth):
        painted["inverse_depth"] = _grey(depth)
    if sky is not None and made.is_painted(sky):
        is_sky, original = _grey(sky) > 0.5, _map(photo, "sky", SKY_STEPS)
        if is_sky.shape == original.shape:  # keep the model's rim where the artist agrees with it
            is_sky = np.where(is_sky == (original > 0.5), original, is_sky)
        painted["sky"] = is_sky.astype(np.float32)
    return painted


def _grey(canvas: bpy.types.Image) -> np.ndarray:
    return images.pixels_of(canvas).mean(axis=2).clip(0, 1)
