"""An object's mask from clicks on it. SAM is fetched, and torch and transformers imported, at the first pick."""

import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from unflat_models import loaded
from unflat_models.base import Progress, Quality, UnflatError, silent
from unflat_models.estimate import Estimate
from unflat_models.estimator import ModelUnavailable
from unflat_models.imaging import size_of
from unflat_models.picking import choice
from unflat_models.picking.clicks import Click
from unflat_models.store.catalogue import AUTO
from unflat_models.store.hub import SAM_TINY

if TYPE_CHECKING:
    from unflat_models.picking.sam import Sam
    from unflat_models.runtime.devices import Device

INPUT_SIZE = 1024  # the longest side worth passing in
REMEMBERED_MASKS = 64


def mask_of_clicks(
    rgb: np.ndarray, estimate: Estimate, clicks: Sequence[Click], device: str = AUTO, progress: Progress = silent
) -> np.ndarray:
    """bool, at the size of uint8 (h, w, 3). The first click names the object, and each later one corrects the mask.

    The last picture stays encoded, so no clicks at all is the way to get ready for some.
    """
    try:
        file = SAM_TINY.fetch(progress)
    except UnflatError as error:
        raise ModelUnavailable(f"Picking needs one more model. {error}") from error
    progress("Looking for objects", 0)
    from unflat_models.picking import sam

    def work(place: "Device", quality: Quality) -> np.ndarray:
        network = loaded.runner().keep("sam", lambda: sam.Sam(sam.load(file), place))
        version = rgb.shape, zlib.crc32(np.ascontiguousarray(rgb).data)
        picture = loaded.runner().keep("encoded picture", lambda: _EncodedPicture(network, rgb), version)
        if not clicks:
            return np.zeros(rgb.shape[:2], bool)
        return choice.as_mask(picture.logits(tuple(clicks), estimate), clicks, size_of(rgb))

    return loaded.runner().run(work, loaded.trusted_device(device), Quality.STANDARD)


class _EncodedPicture:
    """Remembers its latest masks, so that one more click costs one pass of the decoder."""

    def __init__(self, network: "Sam", rgb: np.ndarray) -> None:
        self._network, self._embedding = network, network.encode(rgb)
        self._masks: dict[tuple, np.ndarray] = {}

    def logits(self, clicks: tuple[Click, ...], estimate: Estimate) -> np.ndarray:
        depth = zlib.crc32(estimate.inverse_depth.tobytes(), zlib.crc32(estimate.is_sky.tobytes()))
        so_far = None
        for count in range(1, len(clicks) + 1):
            key = depth, clicks[:count]
            if key not in self._masks:
                self._masks[key] = (
                    self._first_mask(clicks[0], estimate) if so_far is None else self._corrected(so_far, clicks[:count])
                )
            so_far = self._masks[key] = self._masks.pop(key)  # now the newest
        self._masks = dict(list(self._masks.items())[-max(REMEMBERED_MASKS, len(clicks)) :])
        assert so_far is not None
        return so_far

    def _first_mask(self, click: Click, estimate: Estimate) -> np.ndarray:
        best = choice.best_offer(self._network.decode(self._embedding, [click]), estimate)
        if best.confidence < choice.LEAST_CONFIDENCE:  # clicks all over the guess say that it is meant
            best = choice.best_offer(self._network.decode(self._embedding, choice.spread_over(best, click)), estimate)
        return best.logits

    def _corrected(self, so_far: np.ndarray, clicks: Sequence[Click]) -> np.ndarray:
        offers = self._network.decode(self._embedding, clicks, so_far, three=False)
        if choice.has_collapsed(offers[0], so_far):
            offers += self._network.decode(self._embedding, clicks, so_far)
        return choice.least_change(offers, so_far, clicks).logits
