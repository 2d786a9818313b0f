"""Which of SAM's masks an artist means, and that mask tidied. No network runs.

SAM offers a detail, a part and a whole, and is surest of the small ones. An artist means a thing that can be carried
away: one that stands in front of what surrounds it, where a shirt only runs on into its wearer.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from unflat_models.estimate import Estimate
from unflat_models.imaging import (
    Size,
    damping_of,
    dilate,
    erode,
    pixel_at,
    pixel_centres,
    resize_linear,
    resize_nearest,
    size_of,
)
from unflat_models.matting.sides import SKY_STEP
from unflat_models.picking.clicks import Click, Offer

REACH = 3  # pixels of a mask: how far from its outline the two sides' depths are read
FULL_STEP = 0.04  # in damped log inverse depth
CONFIDENCE_WEIGHT = 0.4  # against 1 for each of the other three merits; fitted on rendered scenes
DOUBT = 1.0  # logits
LEAST_CONFIDENCE = 0.3  # below it, the click hit a detail such as a letter, and the large mask is only a guess
SPREAD_CLICKS = 3
INNER_SHARE = 0.3  # of the greatest distance from the outline
LEAST_KEPT = 0.7  # of a mask: a correction that keeps less may have collapsed
SPECK = 0.02  # of the object's area: a smaller loose piece is noise, and so is a hole that SAM is unsure of
SURE_LOGIT = 4.0


def best_offer(offers: Sequence[Offer], estimate: Estimate) -> Offer:
    """The one that is freest, largest, and least changed by another threshold (SAM's stability score)."""
    land = np.log1p(estimate.inverse_depth / damping_of(estimate.inverse_depth, estimate.sky))
    heights = resize_nearest(np.where(estimate.is_sky, np.float32(-SKY_STEP), land), size_of(offers[0].logits))
    largest = max(np.count_nonzero(offer.logits > 0) for offer in offers)

    def merit(offer: Offer) -> float:
        mask = offer.logits > 0
        if not mask.any():
            return -np.inf
        stability = np.count_nonzero(offer.logits > DOUBT) / np.count_nonzero(offer.logits > -DOUBT)
        size = np.count_nonzero(mask) / largest
        return freedom(mask, heights) + size + stability + CONFIDENCE_WEIGHT * offer.confidence

    return max(offers, key=merit)


def freedom(mask: np.ndarray, heights: np.ndarray) -> float:
    """The share of the outline along which the mask lies a step in front of its surroundings."""
    outline = mask & ~erode(mask, 1)
    if not outline.any():
        return 0.0
    inside = dilate(np.where(mask, heights, np.float32(-np.inf)), REACH)
    outside = erode(np.where(mask, np.float32(np.inf), heights), REACH)
    return float(np.clip((inside - outside)[outline] / FULL_STEP, 0, 1).mean())


def spread_over(offer: Offer, click: Click) -> list[Click]:
    """The click, and more well inside the mask and far from each other (farthest point sampling)."""
    inside = cv2.distanceTransform(np.pad(offer.logits > 0, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    places = pixel_centres(size_of(inside))[inside > INNER_SHARE * inside.max()]
    clicks = [click]
    for _ in range(SPREAD_CLICKS if len(places) else 0):
        distances = [np.hypot(*(places - (each.u, each.v)).T) for each in clicks]
        clicks.append(Click(*places[np.min(distances, axis=0).argmax()].tolist()))
    return clicks


def has_collapsed(offer: Offer, so_far: np.ndarray) -> bool:
    return np.count_nonzero((offer.logits > 0) & (so_far > 0)) < LEAST_KEPT * np.count_nonzero(so_far > 0)


def least_change(offers: Sequence[Offer], so_far: np.ndarray, clicks: Sequence[Click]) -> Offer:
    """Of those that obey the most clicks, the one that is most like the mask so far."""

    def merit(offer: Offer) -> tuple[int, int]:
        mask = offer.logits > 0
        obeyed = sum(bool(mask[pixel_at(size_of(mask), click.u, click.v)]) == click.adds for click in clicks)
        return obeyed, np.count_nonzero(mask == (so_far > 0))

    return max(offers, key=merit)


def as_mask(logits: np.ndarray, clicks: Sequence[Click], size: Size) -> np.ndarray:
    """bool, of this size, without specks. What the artist clicked on is never taken for one."""
    logits = resize_linear(logits, size)
    mask = logits > 0
    smallest = SPECK * np.count_nonzero(mask)
    pieces = _without_specks(mask, [click for click in clicks if click.adds], smallest, np.zeros_like(mask))
    return ~_without_specks(~pieces, [click for click in clicks if not click.adds], smallest, logits < -SURE_LOGIT)


def _without_specks(mask: np.ndarray, clicks: Sequence[Click], smallest: float, is_sure: np.ndarray) -> np.ndarray:
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    is_kept = stats[:, cv2.CC_STAT_AREA] >= smallest
    is_kept[pieces[is_sure]] = True
    for click in clicks:
        is_kept[pieces[pixel_at(size_of(mask), click.u, click.v)]] = True
    return mask & is_kept[pieces]
