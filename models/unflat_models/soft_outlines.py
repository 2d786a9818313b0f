"""The near side's coverage along the outlines of any estimate or mask. torch is imported only if there are some."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from unflat_models import loaded
from unflat_models.base import Quality, UnflatError
from unflat_models.estimator import ModelUnavailable
from unflat_models.imaging import resize_nearest, size_of
from unflat_models.matting.sides import Sides, sides_of_mask
from unflat_models.store.catalogue import AUTO
from unflat_models.store.stage_files import SHIPPED

if TYPE_CHECKING:
    from unflat_models.runtime.devices import Device


def coverage(
    rgb: np.ndarray, sides: Sides, *, measured: bool = False, folder: Path = SHIPPED, device: str = AUTO
) -> np.ndarray:
    """uint8 at the size of uint8 (H, W, 3), and 0 off the rim. `folder` may hold a network from `unflat train`."""
    if not sides.rim.any():
        return np.zeros(rgb.shape[:2], np.uint8)
    try:
        first_place = loaded.trusted_device(device)
    except UnflatError as error:
        raise ModelUnavailable(str(error)) from error

    def work(place: "Device", quality: Quality) -> np.ndarray:
        return loaded.matting(folder, place)(rgb, sides, measured)

    return loaded.runner().run(work, first_place, Quality.STANDARD)


def coverage_of_mask(rgb: np.ndarray, mask: np.ndarray, device: str = AUTO) -> np.ndarray:
    """An object's coverage of the whole picture, uint8 at rgb's size, from its rough mask in 0..1, of any size."""
    sides, size = sides_of_mask(mask), size_of(rgb)
    beyond = resize_nearest((mask > 0.5) & ~sides.rim, size)
    return np.where(beyond, np.uint8(255), coverage(rgb, sides, device=device))
