"""What SAM is asked, and what it answers."""

from typing import NamedTuple

import numpy as np


class Click(NamedTuple):
    u: float  # across and down the picture, from 0 to 1
    v: float
    adds: bool = True  # else what is there is no part of the object


class Offer(NamedTuple):
    logits: np.ndarray  # float32 (256, 256), over the whole picture; positive on the object
    confidence: float  # SAM's own guess at its intersection over union
