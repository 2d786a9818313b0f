"""Paints a hole in a picture from what surrounds it.

Broad tones and lines are interpolated from the hole's edge. PatchMatch adds texture on a small copy of the picture,
and its matches then bring their grain from the picture itself.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from unflat_models.imaging import (
    Size,
    dilate,
    erode,
    fit_size,
    masked_blur,
    max_pool,
    nearest_fill,
    resize_area,
    resize_linear,
    resize_nearest,
    size_of,
)

from unflat.geometry.disocclusion.directional import interpolate_along_rays
from unflat.geometry.disocclusion.layered_depth import steady_slopes
from unflat.geometry.disocclusion.patches import Source, Target
from unflat.geometry.disocclusion.patchmatch import ENERGY_GAIN, FEATHER, Care, patchmatch
from unflat.geometry.surface.cuts import damped_log

QUICK = Care(ray_step=2, finest_step=2, rounds=1, repeats=0, batch=500)
USUAL = Care(ray_step=2, finest_step=2, rounds=1, repeats=1, batch=1500)
FINE = Care(ray_step=1, finest_step=2, rounds=1, repeats=1, batch=1500)
THOROUGH = Care(ray_step=2, finest_step=2, rounds=3, repeats=2, batch=6000)

WORKING_SIZE = 1024  # the longer side of the small copy, at most
NEARER, FARTHER = 0.75, 2.0  # jumps by which a pixel beside the hole may differ in depth and still be of its surface
CLEAR_STEP = 5.0  # jumps to the occluder, from which depths are compared more loosely
OCCLUDER_REACH = 0.02  # of the longer side
EDGE_STEP = 4  # jumps: colours are not blended across such a step
COARSE_ENERGY = 0.5  # a blurred background has little fine texture, and may still be far from plain
ENERGY_WINDOW = 11
SEAM_WINDOW = 5
MID_GREY = 128  # stands for no difference, in a picture of differences


@dataclass(frozen=True)
class Depths:
    """Inverse depths of about 1, float32. They keep nearer things out of a hole and lay its texture in perspective."""

    shown: np.ndarray  # of what the picture shows
    hidden: np.ndarray  # of the surface to be painted, in the hole; elsewhere it may be 0
    jump: float  # the step in damped log that parts two surfaces
    loosest: float = 4.0  # the most that `looseness` may be; 1 suits measured depth

    def resized(self, size: Size) -> "Depths":
        """And with the hidden surface carried past the hole."""
        if size == size_of(self.hidden) and self.hidden.all():
            return self
        hidden = resize_nearest(self.hidden, size)
        return Depths(resize_nearest(self.shown, size), nearest_fill(hidden, hidden > 0), self.jump, self.loosest)

    @cached_property
    def in_jumps(self) -> tuple[np.ndarray, np.ndarray]:
        """The shown and the hidden."""
        return damped_log(self.shown) / np.float32(self.jump), damped_log(self.hidden) / np.float32(self.jump)

    @cached_property
    def looseness(self) -> np.ndarray:
        """1 or more. Far behind its occluder, a surface may be uneven by several jumps and still be told from it."""
        step = np.clip(np.subtract(*self.in_jumps) / np.float32(CLEAR_STEP), 1, self.loosest)
        return dilate(step, math.ceil(OCCLUDER_REACH * max(step.shape)))

    @cached_property
    def agree(self) -> np.ndarray:
        """bool: where the picture shows the hidden surface itself."""
        step = np.subtract(*self.in_jumps) / self.looseness
        return (step < NEARER) & (step > -FARTHER)


def inpaint(
    picture: np.ndarray,
    hole: np.ndarray,
    sources: np.ndarray | None = None,
    depths: Depths | None = None,
    care: Care = THOROUGH,
) -> np.ndarray:
    """A copy of the uint8 RGB picture with the `hole` painted, from `sources` alone: by default, all the rest.

    Masks and depths cover the picture, and may have fewer pixels than it has, which is faster.
    """
    size = fit_size(size_of(hole), min(WORKING_SIZE, max(size_of(picture))))
    small_hole = _touched(hole, size)
    usable = ~small_hole if sources is None else ~small_hole & ~_touched(~sources, size)
    if not usable.any():
        usable = ~small_hole
    if not usable.any() or not small_hole.any():
        return picture.copy()
    flat = np.ones(small_hole.shape, np.float32)
    depths = depths.resized(size) if depths else Depths(flat, flat, jump=1)

    small = resize_linear(picture, size)
    # Shrinking has mixed the pixels next to those that are not usable.
    source = Source(
        small, usable if small is picture else erode(usable, 1), depths.in_jumps[0], _texture_energy(small, usable)
    )
    target = _first_guess(source, usable, small_hole, depths, care.ray_step)
    matches = patchmatch(source, target, care)
    change = matches.vote(target.colour, spacing=1, caution=1, feather=FEATHER)
    painted = cv2.add(target.colour, _without_seam(change, target), dtype=cv2.CV_8U)
    if size != size_of(picture):
        painted = _with_grain(painted, picture, small, matches.offset_field())
    return cv2.copyTo(picture, resize_nearest(~hole, size_of(picture)).view(np.uint8), painted)


def _touched(mask: np.ndarray, size: Size) -> np.ndarray:
    """The mask at a size that is no larger, set wherever any of it was."""
    if size == size_of(mask):
        return mask
    return resize_area(mask.astype(np.float32), size) > 0


def _texture_energy(colour: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """uint8 (h, w): how strong the texture is round each pixel. It is a mean of roots, so lone edges count little."""
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    fine, coarse = cv2.blur(grey, (5, 5)), masked_blur(grey, usable, 15)
    deviation = cv2.addWeighted(cv2.absdiff(grey, fine), 1, cv2.absdiff(fine, coarse), COARSE_ENERGY, 0)
    roots = cv2.LUT(deviation, cv2.convertScaleAbs(np.sqrt(np.arange(256)) * ENERGY_GAIN))
    return masked_blur(roots, erode(usable, 2), ENERGY_WINDOW)


def _first_guess(source: Source, usable: np.ndarray, hole: np.ndarray, depths: Depths, step: int) -> Target:
    shown = usable & depths.agree
    shown = shown if shown.any() else usable
    hidden = depths.in_jumps[1]
    coarse = np.s_[::step, ::step]

    def enlarged(grid: np.ndarray, how: int = cv2.INTER_NEAREST) -> np.ndarray:
        return cv2.resize(grid, None, fx=step, fy=step, interpolation=how)[: len(hole), : hole.shape[1]]

    features = masked_blur(cv2.merge([source.colour, source.energy]), shown, step, anchor=(0, 0))[coarse]
    known = max_pool(shown, step)
    depth = np.where(known, max_pool(np.where(shown, source.depth, -np.inf), step), max_pool(hidden, step))
    wanted = dilate(max_pool(hole, step), 1) & ~known
    features, to_known = interpolate_along_rays(features, known, wanted, depth, depths.looseness[coarse])
    at_edge = enlarged((dilate(depth, 1) - erode(depth, 1) > EDGE_STEP).view(np.uint8))
    features = cv2.copyTo(enlarged(features), at_edge, enlarged(features, cv2.INTER_LINEAR))
    colour = cv2.copyTo(source.colour, shown.view(np.uint8), cv2.cvtColor(features, cv2.COLOR_RGBA2RGB))

    plane = depths.hidden[coarse]
    slopes = cv2.merge([slope / (step * np.maximum(plane, 1e-6)) for slope in steady_slopes(plane, depths.jump)])
    energy = cv2.extractChannel(features, 3)
    to_shown = enlarged(to_known * step)
    return Target(colour, hole, shown, hidden, depths.looseness, depths.jump, enlarged(slopes), energy, to_shown)


def _without_seam(change: np.ndarray, target: Target) -> np.ndarray:
    """Patches should change nothing that the picture shows. What they do is taken out, fading into the hole."""

    def tent(grid: np.ndarray) -> np.ndarray:
        return cv2.blur(cv2.blur(grid, (SEAM_WINDOW, SEAM_WINDOW)), (SEAM_WINDOW, SEAM_WINDOW))

    shown, beside_edge = target.shown.view(np.uint8), 0.4
    share = np.maximum(tent(shown.astype(np.float32)), beside_edge)
    change -= tent(cv2.copyTo(change, shown)) / cv2.merge([share] * 3)
    return cv2.copyTo(change, 1 - shown)


def _with_grain(painted: np.ndarray, picture: np.ndarray, small: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Enlarges `painted`, and adds all that the `small` copy lacks of the picture, from where each patch came.

    Grain is never blended, which would soften it. It has no mean, so its seams do not show.
    """
    size = size_of(picture)
    scratch = cv2.resize(small, size)  # it serves twice, since fresh memory of this size is slow
    cv2.addWeighted(picture, 1, scratch, -1, MID_GREY, dst=scratch)
    offsets = np.rint(offsets * np.float32(max(size) / max(size_of(small)))).astype(np.int16)
    offsets, whole_pixels = resize_nearest(offsets, size), np.empty(0, np.uint16)
    flags = cv2.INTER_NEAREST | cv2.WARP_RELATIVE_MAP
    grain = cv2.remap(scratch, offsets, whole_pixels, flags, None, cv2.BORDER_CONSTANT, (MID_GREY,) * 3)
    return cv2.addWeighted(cv2.resize(painted, size, dst=scratch), 1, grain, 1, -MID_GREY, dst=grain)
