"""All that is slow to find out about a photo: estimating it, storing it, and painting on it."""

from dataclasses import dataclass

import numpy as np
from unflat_models.estimate import Estimate
from unflat_models.imaging import Size

from unflat.lens import fov_from_focal
from unflat.options import Options
from unflat.photo.camera_depth import CameraDepth
from unflat.photo.window import WHOLE, Window

MAX_ESTIMATE_SIDE = 2048  # of the user's own depth, when a scene is built from it


@dataclass(frozen=True)
class Analysis:
    """Every scene is built from this and the picture."""

    estimate: Estimate  # before any lens
    width: int  # of all that the camera sees, border and all
    height: int
    fov_x_degrees: float  # the lens to use when the user names none
    fov_from: str  # "exif" or "model"; "user" if there was no other
    coverage: np.ndarray | None = None  # of the estimate's rims, once a mesh has needed them
    window: Window = WHOLE  # the part inside any border; the estimate and the lens are of this alone
    half: Window = WHOLE  # where all that the camera sees lay in the first file, if that held a pair
    metres: np.ndarray | None = None  # the user's own, at their full size; never stored
    camera_depth: CameraDepth | None = None  # to guide a new estimate, as a stored picture no longer holds it
    pitch_degrees: float | None = None  # upwards, if the file stated it

    def lens(self, options: Options) -> tuple[float, str]:
        """Degrees, and where they came from."""
        if self.estimate.panorama:  # its width was chosen before its depth was estimated
            return self.fov_x_degrees, self.fov_from
        chosen = chosen_fov(options, self.window, self.window.size_in((self.width, self.height)))
        return (chosen, "user") if chosen else (self.fov_x_degrees, self.fov_from)


def chosen_fov(options: Options, window: Window, inside: Size) -> float | None:
    """Degrees across the window. A field of view is given across the whole file, and a focal length for the photo."""
    if options.focal:
        return fov_from_focal(options.focal, *inside)
    return window.fov_inside(options.fov) if options.fov else None
