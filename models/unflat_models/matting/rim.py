"""The rim of an estimate: its partly covered pixels along every outline."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Rim:
    """Each pixel of the rim shows two surfaces: the near and the far side of the outline that is closest to it.

    The sides are flat indices into the estimate's maps, so they hold through any lens, painting or depth strength.
    Between two outlines, one surface may be the far side of the first and the near side of the second. Where their
    rims meet, the coverage then jumps from 0 to 255 while the surface goes on.
    """

    coverage: np.ndarray  # uint8 (H, W), finer than the estimate: the near side's share of the light; 0 off the rim
    mask: np.ndarray  # bool (h, w), at the estimate's size
    near_at: np.ndarray  # int32 (h, w): the pixel that has the near side's depth; its own if it is on that side
    far_at: np.ndarray  # int32 (h, w): the same for the far side, which may be sky
