"""All that is slow to find out about a photo: estimating it, storing it, and painting on it."""

from dataclasses import dataclass

import numpy as np
from unflat_models.estimate import Estimate

from unflat.options import Options

MAX_ESTIMATE_SIDE = 2048  # of the user's own depth, when a scene is built from it


@dataclass(frozen=True)
class Analysis:
    """Every scene is built from this and the picture."""

    estimate: Estimate  # before any lens
    width: int
    height: int
    fov_x_degrees: float  # the lens to use when the user names none
    fov_from: str  # "exif" or "model"; "user" if there was no other
    coverage: np.ndarray | None = None  # of the estimate's soft outlines, once a mesh has needed them

    def lens(self, options: Options) -> tuple[float, str]:
        """Degrees, and where they came from."""
        chosen = options.fov_across(self.width, self.height)
        return (chosen, "user") if chosen else (self.fov_x_degrees, self.fov_from)
