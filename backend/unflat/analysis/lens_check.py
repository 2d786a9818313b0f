"""The lens in a photo's EXIF, held against the perspective that the model sees in it."""

import logging

from unflat_models.estimate import Estimate

from unflat.lens import focal_from_fov
from unflat.photo import Photo

# A picture with little perspective in it draws the model towards an ordinary lens, so only a wide view is evidence.
PLAINLY_WIDE = 36.0  # mm, 35 mm equivalent
CONTRADICTION = 3.0  # ratio of the two focal lengths
LEAST_GROUND = 0.25  # share of the picture

log = logging.getLogger(__name__)


def believed_lens(photo: Photo, estimate: Estimate, is_overruled: bool) -> tuple[float, str]:
    """Degrees, and where they came from. Nothing is said of a lens that the user overrules."""
    stated, seen = photo.fov_x_degrees, estimate.fov_x_degrees
    if not stated:
        return seen, "model"
    stated_mm, seen_mm = (focal_from_fov(fov, *photo.size) for fov in (stated, seen))
    has_perspective = seen_mm <= PLAINLY_WIDE and 1 - estimate.is_sky.mean() >= LEAST_GROUND
    is_too_long = has_perspective and stated_mm > CONTRADICTION * seen_mm
    is_too_short = seen_mm > (CONTRADICTION + 1) * stated_mm  # or it is a close-up, which the model takes for long
    if (is_too_long or is_too_short) and not is_overruled:
        log.warning(
            "The EXIF of %s states a %.0f mm lens, but the picture looks like %.0f mm. %.0f mm is used; "
            "set the focal length (--focal) if that is wrong.",
            *(photo.name, stated_mm, seen_mm, seen_mm if is_too_long else stated_mm),
        )
    return (seen, "model") if is_too_long else (stated, "exif")
