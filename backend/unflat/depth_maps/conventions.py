"""Which way a depth map runs, whether it holds distance or disparity, and in what unit."""

from dataclasses import dataclass

import numpy as np
from unflat_models.base import UnflatError

from unflat.depth_maps.evidence import AGREES, Evidence
from unflat.depth_maps.reading import DepthFile, Storage
from unflat.options import DepthKind
from unflat.photo.deep import WHITE

LEANS = 0.25  # the rank correlation that decides where the file itself suggests nothing
# A map's values over our estimate's metres. The estimate's own size may be eight times off, and more for a vista.
WHOLE_MILLIMETRES, FRACTIONAL_MILLIMETRES, MOST_MILLIMETRES = 60, 500, 12_000
SHALLOWEST, SHALLOWEST_UNDER_SKY = 1000, 15_000  # millimetres to a scene's far end; lesser fractions are metres
NEAREST_MILLIMETRES = 50  # no depth camera sees anything closer
FARTHEST_SENSOR = 20_000  # millimetres, for most of a depth camera's picture
RARE = 0.0001  # share of the pixels
UNUSUAL = 0.1  # the evidence that it takes to prefer the rarer of distance and disparity
OVERRULE = "Set the depth kind (--depth-kind) to overrule that."


@dataclass(frozen=True)
class Convention:
    kind: DepthKind  # never AUTO
    is_reversed: bool = False  # distance that falls, or disparity that rises, away from the camera

    @property
    def sign(self) -> int:
        """1 if values rise away from the camera."""
        return -1 if (self.kind == DepthKind.DISPARITY) != self.is_reversed else 1

    @property
    def is_metric(self) -> bool:
        return self.kind in (DepthKind.METRES, DepthKind.MILLIMETRES)

    def in_words(self, storage: Storage) -> str:
        if self.is_metric:
            return str(self.kind)
        if storage in (Storage.PICTURE, Storage.DEEP_PICTURE):
            return f"{self.kind}, {'black is near (turned round)' if self.sign > 0 else 'white is near'}"
        return f"{self.kind} of unknown scale, {'small' if self.sign > 0 else 'large'} is near"


def find_convention(file: DepthFile, evidence: Evidence) -> Convention:
    """A picture is white-is-near disparity and numbers are metres, until the evidence says otherwise."""
    _check_is_depth(file, evidence)
    known = file.values[np.isfinite(file.values)]
    unit = _unit(file, known, evidence) if known.size else DepthKind.METRES
    sign = _sign(file, known, unit, evidence)
    if sign > 0 and unit:
        return Convention(unit)
    usual, other = (DepthKind.DISTANCE, DepthKind.DISPARITY)[::sign]
    if evidence.is_strong and -sign * evidence.favours_distance(sign) > UNUSUAL:
        return Convention(other, is_reversed=True)
    return Convention(usual)


def _check_is_depth(file: DepthFile, evidence: Evidence) -> None:
    if file.storage is Storage.DEPTH_PASS:
        return
    if evidence.is_shading and (evidence.is_rough or not evidence.is_strong):
        cause = "it follows the photo's brightness, so it is a picture of the scene"
    elif _is_unrelated(file, evidence):
        cause = "its near and far parts are not those of the photo, whichever way it is read"
    else:
        return
    raise UnflatError(f"{file.name} does not agree with the photo as a depth map: {cause}. {OVERRULE}")


def _is_unrelated(file: DepthFile, evidence: Evidence) -> bool:
    may_be_painted = file.storage in (Storage.PICTURE, Storage.DEEP_PICTURE) and not evidence.is_rough
    return not (may_be_painted or evidence.is_strong) and evidence.has_foreign_outlines


def _sign(file: DepthFile, known: np.ndarray, unit: DepthKind | None, evidence: Evidence) -> int:
    seen = -1 if evidence.agreement > 0 else 1
    if file.storage is Storage.PICTURE:
        usual, is_presumed = -1, True
    elif file.storage is Storage.DEEP_PICTURE:
        usual, is_presumed = -1, not (unit and np.median(known) < FARTHEST_SENSOR)
    else:
        usual, is_presumed = (1, True) if unit else (-1, False)
    is_enough = evidence.is_strong if is_presumed else abs(evidence.agreement) >= LEANS
    return seen if is_enough else usual


def _unit(file: DepthFile, known: np.ndarray, evidence: Evidence) -> DepthKind | None:
    """Its unit, should its values be distances."""
    if file.storage is Storage.PICTURE or _is_normalised(known, evidence):
        return None
    ratio = evidence.units_per_metre
    if file.storage is Storage.DEEP_PICTURE:
        in_reach = WHOLE_MILLIMETRES < ratio < MOST_MILLIMETRES and known[known > 0].min() >= NEAREST_MILLIMETRES
        return DepthKind.MILLIMETRES if in_reach else None
    if file.storage is Storage.NUMBERS and ratio > 4 * MOST_MILLIMETRES:
        return None
    if file.storage is Storage.NUMBERS and np.array_equal(known, np.rint(known)):  # a sensor's
        return DepthKind.MILLIMETRES if ratio > WHOLE_MILLIMETRES else DepthKind.METRES
    # A model takes a canyon for a ditch, so fractions are metres unless all speaks for millimetres.
    is_deep = known.max() >= (SHALLOWEST_UNDER_SKY if evidence.has_open_sky else SHALLOWEST)
    return DepthKind.MILLIMETRES if is_deep and ratio > FRACTIONAL_MILLIMETRES else DepthKind.METRES


def _is_normalised(known: np.ndarray, evidence: Evidence) -> bool:
    """No true distance comes to zero. A stretched map does, and ends at exactly 1, 255 or white."""
    lowest, highest = known.min(), known.max()
    if len(np.unique(known[known < 0])) > 2:
        return True
    ends_at_full_scale = 0.97 <= highest <= 1 or highest in (255, WHITE)
    if not ends_at_full_scale or lowest > 0.02 * highest or abs(evidence.agreement) < AGREES:
        return False
    if not evidence.zero_is_a_mark:
        return True
    # A depth camera also has zeros and white, but many of both: its gaps, and all that lies past its limit.
    is_saturated = highest == WHITE and min((known == end).mean() for end in (0, WHITE)) > RARE
    return lowest <= 0 and highest in (1, WHITE) and not is_saturated
