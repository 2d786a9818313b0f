"""The blurred depth that a phone measures with its photo."""

from dataclasses import dataclass

import numpy as np
from unflat_models.imaging import fit_size, resize_area, size_of

KEPT_SIDE = 256  # pixels: it guides only large shapes


@dataclass(frozen=True)
class CameraDepth:
    disparity: np.ndarray  # float32 (h, w), upright, larger is nearer
    has_true_zero: bool  # whether the file states its range, so that only the scale is unknown

    def reduced(self) -> "CameraDepth":
        size = fit_size(size_of(self.disparity), KEPT_SIDE)
        return CameraDepth(resize_area(self.disparity.astype(np.float32), size), self.has_true_zero)
