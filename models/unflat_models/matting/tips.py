"""Which faint coverage to keep.

Before a plain background, the faintest tips of fur would be seen to stay behind. Before a textured one they would
not, and there the network takes some of the texture for them.
"""

import cv2
import numpy as np

from unflat_models.imaging import dilate, erode, masked_blur, resize_linear, scale_size, size_of

LOWEST_FLOOR, HIGHEST_FLOOR = 2, 22  # coverage, of 255, up to which it is taken as none
FLOOR_GAIN = 10  # for each level by which the background departs from its local mean
WINDOW = 15  # pixels at half size


def without_unseen_tips(coverage: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    """uint8, of their size."""
    half = scale_size(size_of(rgb), 0.5)
    grey = cv2.cvtColor(resize_linear(rgb, half), cv2.COLOR_RGB2GRAY)
    is_background = resize_linear(coverage, half) < HIGHEST_FLOOR
    smooth = cv2.blur(grey, (3, 3))  # grain hides nothing that is as broad as a tuft
    texture = cv2.absdiff(smooth, masked_blur(grey, is_background, 7))
    texture = masked_blur(cv2.convertScaleAbs(texture, alpha=FLOOR_GAIN), erode(is_background, 1), WINDOW)
    # The tips themselves are texture, so the plainest window close by counts.
    plainest = erode(np.where(dilate(is_background, 1), texture, np.uint8(255)), WINDOW // 2)
    floor = cv2.blur(plainest, (WINDOW, WINDOW))
    floor = resize_linear(floor.clip(LOWEST_FLOOR, HIGHEST_FLOOR), size_of(rgb))
    return cv2.divide(cv2.subtract(coverage, floor), 255 - floor, scale=255)
