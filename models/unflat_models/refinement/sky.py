"""The chance of sky, and settling it where the network is in two minds, as over a painted or a burnt-out one."""

import cv2
import numpy as np

from unflat_models.imaging import dilate, hysteresis

SURE = 0.95
LIKELY = 0.65  # every piece of sky has a pixel that is at least this likely
SURROUNDINGS = 0.03  # of the long side
BENEFIT_OF_DOUBT = 1.8  # in log odds: from one chance in seven
FIRMNESS = 3


def chance_from(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def settled(sky: np.ndarray) -> np.ndarray:
    """Hysteresis: a doubtful area joins likely sky as a whole, or not at all. Otherwise its texture would decide.

    Beside sure sky, a middling value is a twig or a wire, and stays as it is.
    """
    reach = round(SURROUNDINGS * max(sky.shape))
    doubt = cv2.blur((dilate(sky, reach) < SURE).astype(np.float32), (2 * reach + 1,) * 2)
    odds = 2 * np.arctanh(np.clip(2 * sky - 1, -0.9999, 0.9999))
    odds = (odds + BENEFIT_OF_DOUBT * doubt) * (1 + FIRMNESS * doubt)
    return chance_from(odds) * ((odds <= 0) | hysteresis(odds > 0, sky > LIKELY))


def anchored(sharp: np.ndarray, coarse: np.ndarray, reach: int) -> np.ndarray:
    """The sharpened sky, less what only a close look would find: sky in a lit window, or land in a brush stroke."""
    sharp = sharp * (dilate(coarse, reach) > 0.5)
    return np.where((sharp > 0.5) | hysteresis(sharp <= 0.5, coarse <= 0.5), sharp, np.float32(1))
