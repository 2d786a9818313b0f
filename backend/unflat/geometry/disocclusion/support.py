"""What a thing stands on or hangs from, and what merely stands beside it. On a plane, inverse depth is linear."""

from dataclasses import dataclass

import cv2
import numpy as np
from unflat_models.imaging import dilate, erode, hysteresis, nearest_fill, pixel_centres, size_of

from unflat.geometry.camera import gentler_slope
from unflat.geometry.rooms.survey import agreement, dot

FOOT = 0.25  # of a thing's height
SURROUNDINGS = 0.25  # of its longer side: how far from its foot the plane is fitted
# In log inverse depth:
TOLERANCES = (0.1, 0.05, 0.03)  # by which a pixel may miss the plane, in each step of the fit
ON_PLANE = 0.06
CONTACT = 0.12  # by which a thing may miss what it touches
BESIDE = 0.25  # and what is no farther behind it than this stands beside it
NEIGHBOURLY = 0.3  # of its outline: what borders more of it than this is its background


@dataclass(frozen=True)
class Support:
    """Masks of the depth's size."""

    plane: np.ndarray  # the pixels that show it
    contact: np.ndarray  # those of them that touch the thing
    neighbours: np.ndarray  # the things that it overlaps a little, at about its own distance

    @classmethod
    def of(cls, thing: np.ndarray, inverse_depth: np.ndarray) -> "Support":
        core = erode(thing, 2) if erode(thing, 2).any() else thing
        behind = _log_ratio(nearest_fill(inverse_depth, core), inverse_depth)
        outside = ~dilate(thing, 1)
        outline = dilate(thing, 3) & outside
        misses = _log_ratio(_plane_at_foot(thing, inverse_depth, outside), inverse_depth)
        plane = outside & (np.abs(misses) < ON_PLANE) & (inverse_depth > 0)
        contact = plane & outline & (np.abs(behind) < CONTACT)
        beside = hysteresis(outside & ~plane & (behind < BESIDE), outline)
        is_background = np.sum(beside & outline) > NEIGHBOURLY * outline.sum()
        stands_up = contact.any() and np.median(misses[core]) < -CONTACT  # else the floor would be a neighbour
        return cls(plane, contact, beside & (stands_up and not is_background))


def _plane_at_foot(thing: np.ndarray, inverse_depth: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """Its inverse depth all over the picture: from the median slopes, then by reweighted least squares."""
    _, top, width, height = cv2.boundingRect(thing.view(np.uint8))
    foot = thing.copy()
    foot[: top + int((1 - FOOT) * height)] = False
    around = dilate(foot, round(SURROUNDINGS * max(width, height)) + 2) & outside & (inverse_depth > 0)
    if not around.any():
        return np.zeros_like(inverse_depth)
    places = np.dstack([pixel_centres(size_of(thing)), np.ones_like(inverse_depth)])
    samples, values = places[around].astype(float), inverse_depth[around]
    slopes = np.array([np.median(gentler_slope(inverse_depth, axis)[around]) for axis in (1, 0)]) * size_of(thing)
    plane = np.append(slopes, np.median(values - dot(samples[:, :2], slopes)))
    for tolerance in TOLERANCES:
        weights = agreement(dot(samples, plane) / values - 1, tolerance)
        plane = np.linalg.lstsq(samples * weights[:, None], values * weights, rcond=None)[0]
    return dot(places, plane)


def _log_ratio(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(first, 1e-9) / np.maximum(second, 1e-9))
