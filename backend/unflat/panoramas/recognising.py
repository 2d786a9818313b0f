"""Whether a file is a panorama: by the user's word, else by its tags, else by its pixels."""

import logging
import math

import numpy as np
from unflat_models.base import UnflatError
from unflat_models.imaging import size_of
from unflat_models.projection import CYLINDRICAL, EQUIRECTANGULAR, Panorama

from unflat.options import Options, Projection
from unflat.panoramas.spheres import are_two_eyes, looks_like_ring, looks_like_sphere
from unflat.photo import Photo
from unflat.photo.panorama_tags import SAME_SHAPE, equirectangular, sweep
from unflat.photo.window import WHOLE, Window, halves

SURVEY_SIDE = 1024
SMALLEST_SPHERE = 128  # pixels across; a smaller picture has too few to tell by
# A file's shape with two eyes side by side, and one above the other. In a 2:1 file, each eye is squeezed to fit.
STEREO_SHAPES = ((4, 2), (1, 2))
SHORTEST_RING, LIKELY_SWEEP = 2.05, 3  # times as wide as high
SHORTEST_CYLINDER = 3  # a ring that is less long than this is more often a sphere without its poles
OVERRULE = "If it is not, choose the Perspective projection (--projection perspective)."

log = logging.getLogger(__name__)


def recognise(photo: Photo, options: Options) -> tuple[Panorama, Window] | None:
    """With the part of the file that holds it: a stereo sphere's first eye, or else all."""
    if options.projection == Projection.PERSPECTIVE:
        return None
    eye = WHOLE if options.whole_picture or options.projection == Projection.CYLINDRICAL else first_eye(photo)
    panorama = _found(photo, eye, options)
    if panorama is None:
        return None
    if eye != WHOLE:
        log.warning("%s is a stereo panorama, so the first of its two eyes is used.", photo.name)
    panorama = _with_chosen_width(panorama, photo, eye, options)
    if not panorama.is_sound:
        angles = f"{panorama.degrees:.0f}° across and {panorama.top - panorama.bottom:.0f}° high"
        raise UnflatError(f"{photo.name} would be a panorama {angles}, which cannot be built. {OVERRULE}")
    return panorama, eye


def first_eye(photo: Photo) -> Window:
    """Of a stereo sphere. WHOLE for any other picture."""
    for axis, shapes in enumerate(STEREO_SHAPES):
        if photo.width >= SMALLEST_SPHERE and any(_has_shape(photo, shape) for shape in shapes):
            rgb = _survey(photo)
            first, second = (Window.of(box, size_of(rgb)).crop(rgb) for box in halves(*size_of(rgb))[axis][:2])
            if are_two_eyes(first, second) and looks_like_sphere(first):
                return Window.of(halves(*photo.size)[axis][0], photo.size)
    return WHOLE


def _found(photo: Photo, eye: Window, options: Options) -> Panorama | None:
    if eye != WHOLE:
        return Panorama()
    stated = photo.panorama_tags.panorama(photo.size)
    is_reckoned = stated is None or (stated.projection == CYLINDRICAL and not photo.panorama_tags.crop)
    if is_reckoned and (ring := _ring(photo, stated, options)):
        return ring
    if stated and options.projection in (Projection.AUTO, stated.projection):
        return stated
    if options.projection == Projection.EQUIRECTANGULAR:
        return equirectangular(photo.size)
    if options.projection == Projection.CYLINDRICAL:
        return sweep(photo.size, photo.panorama_tags.focal_mm)
    if photo.width >= SMALLEST_SPHERE and _has_shape(photo, 2) and looks_like_sphere(_survey(photo)):
        return Panorama()
    return None


def _ring(photo: Photo, stated: Panorama | None, options: Options) -> Panorama | None:
    """Ends that join outrank a width that is only reckoned from the lens."""
    is_long = photo.width >= max(SMALLEST_SPHERE, SHORTEST_RING * photo.height)
    if options.projection == Projection.EQUIRECTANGULAR or not is_long or not looks_like_ring(_survey(photo)):
        return None
    is_cylinder = stated or options.projection == Projection.CYLINDRICAL
    projection = CYLINDRICAL if is_cylinder or photo.width >= SHORTEST_CYLINDER * photo.height else EQUIRECTANGULAR
    return Panorama.of_square_pixels(projection, 360.0, photo.size)


def _with_chosen_width(panorama: Panorama, photo: Photo, eye: Window, options: Options) -> Panorama:
    size = eye.size_in(photo.size)
    if options.focal and panorama.projection == CYLINDRICAL:
        return sweep(size, options.focal)
    if options.focal or (options.fov and panorama.is_sphere and options.projection == Projection.AUTO):
        raise UnflatError(f"{photo.name} is a panorama, which has no lens to set. {OVERRULE}")
    if not options.fov or options.fov == panorama.degrees:
        return panorama
    return Panorama.of_square_pixels(panorama.projection, options.fov, size)


def note_sweep(photo: Photo, options: Options) -> None:
    """For a picture that is taken as an ordinary photo."""
    if options.projection != Projection.AUTO:
        return
    if photo.panorama_tags.is_sweep:
        log.warning("%s is an upward sweep, which is taken as an ordinary photo. Its shapes will bend.", photo.name)
    elif photo.width >= LIKELY_SWEEP * photo.height and not (options.fov or options.focal):
        advice = "If it is a sweep, choose the Cylinder projection (--projection cylindrical)."
        log.warning("%s is very wide, and is taken as an ordinary photo. %s", photo.name, advice)


def _survey(photo: Photo) -> np.ndarray:
    """Black where it is transparent, as a stitcher leaves a pole that was not photographed."""
    rgb, alpha = photo.rgb(SURVEY_SIDE), photo.alpha(SURVEY_SIDE)
    return rgb if alpha is None else rgb * (alpha > 0)[..., None]


def _has_shape(photo: Photo, shape: float) -> bool:
    return math.isclose(photo.width / photo.height, shape, rel_tol=SAME_SHAPE)
