"""The paper's content-adaptive sizes: how far a picture can grow before a network loses sight of its edges."""

import cv2
import numpy as np

from unflat_models.imaging import resize_area, scale_size, size_of

EDGE_SHARE_OF_RANGE = 0.4
LARGEST = 3000
LARGEST_OVER_PHOTO = 3
SURVEY_SIZE = 384  # edges are found at this long side


def content_size(rgb: np.ndarray, blind_percent: float, receptive_field: int) -> int:
    """Rx: the largest long side at which at most x% of the pixels have no edge within a receptive field."""
    longest = max(rgb.shape[:2])
    size = scale_size(size_of(rgb), SURVEY_SIZE / longest)
    grey = resize_area(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), size)
    slope = np.abs(cv2.Sobel(grey, cv2.CV_32F, 1, 0)) + np.abs(cv2.Sobel(grey, cv2.CV_32F, 0, 1))
    plain = slope <= slope.min() + EDGE_SHARE_OF_RANGE * np.ptp(slope)
    if plain.all():
        return receptive_field
    gap = np.percentile(cv2.distanceTransform(plain.astype(np.uint8), cv2.DIST_C, 3), 100 - blind_percent)
    largest = min(SURVEY_SIZE * receptive_field / 2 / max(gap, 1), LARGEST, LARGEST_OVER_PHOTO * longest)
    return int(max(largest, receptive_field))
