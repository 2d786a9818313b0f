"""One picture to learn from: surfaces, a nearer thing before them, and masks as rough as Unflat's own."""

import cv2
import numpy as np

from unflat_models.imaging import dilate, resize_area, scale_size, size_of
from unflat_models.inpainting.blending import surface_blend
from unflat_models.inpainting.padding import padded_detail
from unflat_models.training.art import smooth_noise
from unflat_models.training.inpainting import occluders
from unflat_models.training.inpainting.backdrops import Backdrop, Backdrops, plane
from unflat_models.training.rng import Rng

SECOND_SURFACE_SHARE = 0.15
EDGE_SHARE, POLE_SHARE, LATTICE_SHARE = 0.1, 0.25, 0.05  # the rest are cut-outs
ROUGH_SHARE = 0.5
INSIDE_SHOWN_SHARE = 0.25  # of the things keep their middle in the picture, as the background of nearer ones
COARSE_SHARE = 0.2
STEPS = (0.12, 1.5)  # in damped log inverse depth, between two surfaces
SEEN_REACH = 48  # pixels into a hole that a default move uncovers; a fault counts half as much there
FAINTEST = 0.02


def example(backdrops: Backdrops, cutouts: np.ndarray, rng: Rng, side: int) -> dict[str, np.ndarray]:
    """float32 (channels, side, side): the fields of `Holed`, the `truth`, and each pixel's `weight` in the loss."""
    rgb, depth = _surfaces(backdrops, cutouts, rng, side)
    truth = rgb.astype(np.float32) / 255
    shown, doubtful, coarse = truth, *np.zeros((2, side, side), bool)
    if rng.chance(EDGE_SHARE):
        hole = occluders.past_the_edge(rng, side) > 0
    else:
        coverage, thing = _coverage(cutouts, rng, side), _thing(backdrops, rng, side)
        shown = _photographed(thing, coverage, truth, rng)
        hole, doubtful = _rough_masks(coverage, rng) if rng.chance(ROUGH_SHARE) else (coverage > FAINTEST, doubtful)
    reach = cv2.distanceTransform(hole.view(np.uint8), cv2.DIST_L2, 3).clip(max=side)
    if shown is not truth and rng.chance(INSIDE_SHOWN_SHARE):
        inside = reach > rng.uniform(10, SEEN_REACH)
        hole, truth = hole & ~inside, np.where(inside[..., None], shown, truth)
        depth = np.where(inside, np.quantile(depth, 0.95) + rng.log_uniform(*STEPS), depth)
    elif rng.chance(COARSE_SHARE):
        coarse = reach > rng.pick([0, rng.uniform(16, SEEN_REACH)])
        shown = np.where(coarse[..., None], _painted_smaller(truth, rng), shown)
    known, depth = ~hole & ~doubtful, _estimated(depth, rng).astype(np.float32)
    weight = ~known / (1 + np.square(reach * ~coarse / SEEN_REACH))
    planes = {"known": known, "doubtful": doubtful, "coarse": coarse, "depth": depth, "weight": weight}
    blend = surface_blend(shown, known | coarse, depth)
    pictures = {"rgb": shown, "blend": blend, "padding": padded_detail(blend, known, depth), "truth": truth}
    return {
        name: np.moveaxis(np.atleast_3d(each), 2, 0).astype(np.float32) for name, each in (pictures | planes).items()
    }


def _surfaces(backdrops: Backdrops, cutouts: np.ndarray, rng: Rng, side: int) -> Backdrop:
    far = backdrops.draw(rng, side)
    if not rng.chance(SECOND_SURFACE_SHARE):
        return far
    coverage = cv2.GaussianBlur(occluders.cutout(cutouts, rng, side), (0, 0), rng.log_uniform(0.4, 2))
    rgb = cv2.blendLinear(backdrops.texture(rng, side), far.rgb, coverage, 1 - coverage)
    near = far.depth.max() + rng.log_uniform(*STEPS) + plane(rng, side)
    return Backdrop(rgb, np.where(coverage > 0.5, near, far.depth))


def _coverage(cutouts: np.ndarray, rng: Rng, side: int) -> np.ndarray:
    kind = rng.random()
    if kind < LATTICE_SHARE:
        return occluders.lattice(rng, side)
    if kind < LATTICE_SHARE + POLE_SHARE:
        return occluders.poles(rng, side)
    return cv2.GaussianBlur(occluders.cutout(cutouts, rng, side), (0, 0), rng.pick([0.3, 0.3, 0.6, 1, 3]))


def _thing(backdrops: Backdrops, rng: Rng, side: int) -> np.ndarray:
    plainness = np.float32(np.clip(rng.uniform(-0.5, 1.5), 0, 1))
    colour = np.array(rng.colour(darkest=0.03), np.float32)
    return (1 - plainness) * backdrops.texture(rng, side) / np.float32(255) + plainness * colour


def _photographed(thing: np.ndarray, coverage: np.ndarray, behind: np.ndarray, rng: Rng) -> np.ndarray:
    """The thing before the backdrop, with the halo that a camera's sharpening gives it."""
    change = coverage[..., None] * (thing - behind)
    if rng.chance(0.3):
        change += rng.uniform(0.2, 0.8) * (change - cv2.GaussianBlur(change, (0, 0), rng.uniform(0.7, 1.5)))
    return (behind + change).clip(0, 1)


def _rough_masks(coverage: np.ndarray, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """A hole that misses the thing's strands and some of its outline, and the doubtful strip round it."""
    stray = rng.log_uniform(0.7, 5)
    wavering = 0.12 * smooth_noise(size_of(coverage), (10, 10), rng)
    hole = cv2.GaussianBlur(coverage, (0, 0), stray) > np.clip(rng.uniform(0.35, 0.8) + wavering, 0.1, 0.95)
    reach = stray + rng.log_uniform(2, 20)
    is_near = cv2.distanceTransform((~hole).view(np.uint8), cv2.DIST_L2, 3) < reach
    missed = dilate(coverage > 0.25, 2) * rng.chance(0.8)  # the outline network finds most strands
    return hole, (is_near | missed) & ~hole


def _painted_smaller(truth: np.ndarray, rng: Rng) -> np.ndarray:
    """As a coarser pass would have left it: blurred, and a little off in tone."""
    small = resize_area(truth, scale_size(size_of(truth), 1 / rng.log_uniform(2, 6)))
    off = rng.uniform(0, 0.015) * smooth_noise(size_of(truth), (6, 6), rng)
    return cv2.resize(small, size_of(truth), interpolation=cv2.INTER_CUBIC) + off[..., None]


def _estimated(depth: np.ndarray, rng: Rng) -> np.ndarray:
    """Uneven, with its outlines coarse or blurred."""
    size, depth = size_of(depth), depth.astype(np.float32)
    if rng.chance(0.5):
        small = cv2.resize(depth, scale_size(size, 1 / rng.uniform(1.5, 4)), interpolation=cv2.INTER_NEAREST_EXACT)
        depth = cv2.resize(small, size, interpolation=rng.pick([cv2.INTER_NEAREST_EXACT, cv2.INTER_LINEAR]))
    cells = rng.randint(3, 24)
    return depth + rng.chance(0.6) * rng.log_uniform(0.003, 0.04) * smooth_noise(size, (cells, cells), rng)
