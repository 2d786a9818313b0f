"""A tiled pattern has two like halves, as a stereo pair has, and ends that join, as a ring has."""

import cv2
import numpy as np

REPEAT = 0.8  # correlation at which a part of a picture is found again in it


def repeats(rgb: np.ndarray, axis: int) -> bool:
    """Across, or for axis 1 down. A plain backdrop repeats too."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).swapaxes(0, axis)
    changes = np.diff(cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1), axis=1)
    part = changes.shape[1] // 4
    return bool(cv2.matchTemplate(changes[:, part // 2 :], changes[:, :part], cv2.TM_CCOEFF_NORMED).max() > REPEAT)
