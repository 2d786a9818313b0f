"""From the numbers in a depth file to metres or disparity with no gaps, and one note that says how."""

import logging
from collections.abc import Callable

import cv2
import numpy as np
from unflat_models.base import UnflatError
from unflat_models.estimate import Estimate
from unflat_models.imaging import Size, fit_size, nearest_fill, resize_nearest, size_of

from unflat.depth_maps.conventions import LEANS, OVERRULE, Convention, find_convention
from unflat.depth_maps.dequantising import dequantised, level_step
from unflat.depth_maps.evidence import Evidence
from unflat.depth_maps.reading import DepthFile, Storage
from unflat.options import DepthKind
from unflat.photo.deep import WHITE

SKY_METRES = 65_000  # renderers write their largest number for nothing: 65504, or 1e10
NEAREST_METRES = 1e-6
NEARLY_WHITE = 60_000
EXTREME = 25  # percent of the picture: black may stand for this nearest or farthest part of it
LARGEST_PAINTED_GAP = 0.02  # of the picture; in 8 bits, a larger black area is the artist's

log = logging.getLogger(__name__)


def interpret(
    file: DepthFile, kind: DepthKind, rgb: np.ndarray, own: Callable[[], Estimate]
) -> tuple[np.ndarray, bool]:
    """float32 (h, w), and whether it is metres at the file's size, with inf for sky, or disparity no larger than `rgb`.

    `rgb` is the photo as the networks see it. `own` gives our estimate of it, if that should be needed.
    """
    _check_holds_something(file, kind)
    convention = Convention(DepthKind(kind))
    remarks = []
    if not convention.is_metric:
        evidence = Evidence(file.values, own(), rgb)
    if kind == DepthKind.AUTO:
        convention = find_convention(file, evidence)
        doubt = ", though the photo seems to run the other way" if convention.sign * evidence.agreement > LEANS else ""
        remarks.append(f"{file.name} is taken as {convention.in_words(file.storage)}{doubt}. {OVERRULE}")
    if convention.is_metric:
        values, gaps = _metres(file, convention.kind, own)
    else:
        values, gaps = _disparity(file, convention, evidence, own(), size_of(rgb))
    if gaps:
        subject = "It" if remarks else file.name
        remarks.append(f"{subject} has gaps ({100 * gaps:.3g}% of it), now filled from their surroundings.")
    if remarks:
        log.warning("%s", " ".join(remarks))
    return values, convention.is_metric


def _check_holds_something(file: DepthFile, kind: DepthKind) -> None:
    known = file.values[~np.isnan(file.values)]
    is_picture = file.storage in (Storage.PICTURE, Storage.DEEP_PICTURE)
    is_flat = not known.size or known.min() == known.max()
    may_be_metres = Convention(kind).is_metric or (kind == DepthKind.AUTO and not is_picture)
    if is_flat and not may_be_metres:
        raise UnflatError(f"{file.name} holds no depth: it is one flat shade.")
    if is_flat and not (known >= NEAREST_METRES).any():
        raise UnflatError(f"{file.name} holds no depth: every value is zero, negative or not a number.")


def _metres(file: DepthFile, unit: DepthKind, own: Callable[[], Estimate]) -> tuple[np.ndarray, float]:
    """With the share of it that was unknown."""
    metres = file.values
    if unit == DepthKind.MILLIMETRES:
        metres = _without_saturation(metres, own) / np.float32(1000)
    metres = np.where(metres >= SKY_METRES, np.float32(np.inf), metres)
    is_gap = ~(metres >= NEAREST_METRES)
    if is_gap.all():
        raise UnflatError(f"{file.name} holds no depth in {unit}: every value is zero, negative or unknown.")
    if is_gap[0].any() and not np.isinf(metres).any():  # a sensor gets nothing back from the sky either
        is_sky = _reaching_the_top(is_gap & resize_nearest(own().is_sky, size_of(metres)))
        metres, is_gap = np.where(is_sky, np.float32(np.inf), metres), is_gap & ~is_sky
    # Any other gap is something that the sensor missed, so it is filled with ground.
    is_ground = ~is_gap & np.isfinite(metres)
    filled = np.where(is_gap, nearest_fill(metres, is_ground if is_ground.any() else ~is_gap), metres)
    return filled, float(is_gap.mean())


def _without_saturation(millimetres: np.ndarray, own: Callable[[], Estimate]) -> np.ndarray:
    """White is the far limit where other values run up to it, and else a sensor's mark for unknown."""
    is_white = millimetres == WHITE
    if not is_white.any() or (millimetres > WHITE).any():
        return millimetres
    if millimetres.max(where=millimetres < WHITE, initial=0) < NEARLY_WHITE:
        return np.where(is_white, np.float32(0), millimetres)
    return np.where(is_white & resize_nearest(own().is_sky, size_of(millimetres)), np.float32(np.inf), millimetres)


def _reaching_the_top(mask: np.ndarray) -> np.ndarray:
    _, labels = cv2.connectedComponents(mask.view(np.uint8))
    return mask & np.isin(labels, labels[0])


def _disparity(
    file: DepthFile, convention: Convention, evidence: Evidence, own: Estimate, largest: Size
) -> tuple[np.ndarray, float]:
    values = resize_nearest(file.values, fit_size(size_of(file.values), max(largest)))
    is_known = np.isfinite(values) & ((values > 0) | (not evidence.zero_is_a_mark))
    if not is_known.any():
        raise UnflatError(f"{file.name} holds no depth: none of its values is a distance.")
    is_gap = np.isnan(values) | _misplaced_marks(~is_known & ~np.isnan(values), values, file.storage, convention, own)
    filled = nearest_fill(values, is_known)
    if step := 1.0 if file.storage is Storage.PICTURE else level_step(filled):
        filled = dequantised(filled, step)
    rising = convention.sign * filled
    is_distance = convention.kind == DepthKind.DISTANCE and evidence.is_comparable
    disparity = 1 / evidence.as_distance(rising, convention.sign) if is_distance else -rising
    # Marks that are no gaps stand for the sky, or for the very nearest.
    is_far = np.isinf(values) | (convention.sign < 0) | resize_nearest(own.is_sky, size_of(values))
    is_mark = ~is_known & ~is_gap
    disparity[is_mark] = np.where(is_far[is_mark], disparity.min(), disparity.max())
    return disparity, float(is_gap.mean())


def _misplaced_marks(
    is_mark: np.ndarray, values: np.ndarray, storage: Storage, convention: Convention, own: Estimate
) -> np.ndarray:
    """Zero or infinity is the end of the scale only where our estimate also has its nearest or farthest things."""
    if not is_mark.any():
        return is_mark
    inverse_depth = resize_nearest(np.where(own.is_sky, np.float32(0), own.inverse_depth), size_of(values))
    far, near = np.percentile(own.inverse_depth[~own.is_sky | own.is_sky.all()], (EXTREME, 100 - EXTREME))
    means_near = (convention.sign > 0) & np.isfinite(values)
    is_borne_out = np.where(means_near, (inverse_depth >= near) | (inverse_depth == 0), inverse_depth <= far)
    _, labels = cv2.connectedComponents(is_mark.view(np.uint8))
    areas = np.bincount(labels.ravel()).clip(1)
    is_gap = np.bincount(labels.ravel(), is_borne_out.ravel()) < areas / 2
    if storage is Storage.PICTURE and convention.sign < 0:
        is_gap &= areas < LARGEST_PAINTED_GAP * labels.size
    return is_mark & is_gap[labels]
