"""Soft outlines: hair, fur and twigs before a plain background are lifted off it into a see-through rim."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from unflat_models.imaging import (
    dilate,
    erode,
    nearest_fill,
    push_pull_fill,
    resize_linear,
    resize_nearest,
    scale_size,
    size_of,
)

from unflat.geometry.surface.clean import Surface
from unflat.geometry.surface.cuts import damped_log
from unflat.photo import Photo
from unflat.srgb import LIGHT_OF_CODE, codes_from_light

LONGEST_WISP = 0.022  # of the longer side
WIDE_STEP = 0.2  # in log inverse depth: behind a smaller step the background hardly moves
SHRINK = 4  # both sides' colours are smooth, and found on a smaller picture
GRAIN, SPREADS = 8.0, 2.0  # a colour is background within GRAIN + SPREADS * the background's own deviation, of 255
PLAIN = 60.0  # the most that this may come to
LEAST_CONTRAST = 35.0  # of 255, beyond that, between the two sides
SOLID_SHARE = 0.8  # of that contrast, from which a pixel is opaque
FAINTEST = 0.08  # the least opacity that makes a strand
CROWD = 1.0  # odd pixels for each pixel of outline
LIKENESS = 0.85  # the cosine between a strand's tint and its owner's, at least


@dataclass(frozen=True)
class Wisps:
    mask: np.ndarray  # bool (h, w), at the surface's size
    picture: np.ndarray  # uint8 (H, W, 4), over the whole photo, and empty away from the mask


@dataclass(frozen=True)
class _Matte:
    """float32 maps of any size over the photo."""

    background: np.ndarray  # (h, w, 3)
    tolerance: np.ndarray
    contrast: np.ndarray  # (h, w, 3), the near side's colour less the background's

    def at(self, rgb: np.ndarray, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """At flat pixel indices of a picture: the background (n, 3), the opacity, and likeness to the near side."""
        values = _sampled(np.dstack([self.background, self.contrast, self.tolerance]), size_of(rgb), pixels)
        background, contrast, tolerance = values[:, :3], values[:, 3:6], values[:, 6]
        tint = rgb.reshape(-1, 3).take(pixels, axis=0) - background
        apart, full = np.linalg.norm(tint, axis=1), np.linalg.norm(contrast, axis=1)
        opacity = np.clip((apart - tolerance) / np.maximum(SOLID_SHARE * full - tolerance, 1), 0, 1)
        return background, opacity, np.einsum("ij,ij->i", tint, contrast) / (apart * full + 1e-6)

    def is_clear(self) -> np.ndarray:
        """Where colour alone tells the two sides apart."""
        return (self.tolerance < PLAIN) & (
            np.linalg.norm(self.contrast, axis=2) > 1.5 * self.tolerance + LEAST_CONTRAST
        )


def lift_wisps(photo: Photo, surface: Surface, texture_size: int) -> tuple[Surface, Wisps | None]:
    """The surface with its near sides grown over their wisps, and the wisps themselves."""
    inverse_depth, size = surface.inverse_depth, size_of(surface.inverse_depth)
    reach = max(round(LONGEST_WISP * max(size)), SHRINK)
    level = np.where(surface.land, damped_log(inverse_depth), np.float32(-2))  # any land is a wide step before the sky
    rim = level - erode(level, 1) > WIDE_STEP
    if photo.has_alpha or not rim.any() or min(size) < 2 * SHRINK:
        return surface, None
    owner = nearest_fill(inverse_depth, rim)
    is_far = (damped_log(owner) - level > WIDE_STEP / 2) & dilate(rim, 3 * reach)
    rgb = resize_linear(photo.rgb(max(size)), size)
    zone = dilate(rim, reach)
    matte = _matte(rgb, near=zone & erode(~is_far, 2), far=is_far & ~dilate(rim, 2 * reach // 3))
    clear = resize_nearest(matte.is_clear(), size)

    outside, inside = zone & is_far & clear, dilate(rim, reach // 2) & ~is_far & clear
    opacity, likeness = np.zeros((2, *level.shape), np.float32)
    pixels = np.flatnonzero(outside | inside)
    _, opacity.ravel()[pixels], likeness.ravel()[pixels] = matte.at(rgb, pixels)
    # A strand stands out from what is next to it, which a slow change in the background does not.
    stands_out = (opacity - erode(np.where(outside, opacity, np.float32(1)), 2) > FAINTEST) | (opacity > SOLID_SHARE)
    strands = outside & stands_out & (likeness > LIKENESS)
    # A thick one that leaves the zone is a thing in the background.
    thick = erode(strands, 1) & ~dilate(rim, 2)
    outside &= ~dilate(_touching(thick, ~dilate(rim, reach - 3)), 2)
    strands &= outside & _touching(dilate(strands, 1), rim)
    outside &= (opacity < FAINTEST) | dilate(strands, 1)  # what is neither strand nor plain stays where it is
    halo = inside & (opacity < 0.5)  # background that the outline has wrongly taken in, or that shows through
    halo &= _touching(dilate(halo, 1), rim)
    # A few odd pixels are not worth a rim, nor is the fringe round an exact outline.
    clear_strands = strands & (opacity > 3 * FAINTEST)
    odd = clear_strands | halo if surface.stray else clear_strands & ~dilate(rim, 2) & ~dilate(thick, 1)
    needed = dilate(cv2.blur(odd.astype(np.float32), (reach | 1,) * 2) * reach > CROWD, reach // 2)
    mask = needed & (inside | outside) & erode(dilate(strands | halo | rim, 4), 2)
    mask = dilate(erode(mask, 1), 1)
    if not mask.any():
        return surface, None

    bare = is_far & ~dilate(strands, 1)
    picture = _picture(photo.rgb(texture_size), matte, mask, solid_side=~is_far & ~mask, bare=bare)
    gaps = mask & erode(bare | (opacity == 0), 1)
    return replace(surface, inverse_depth=np.where(mask & is_far, owner, inverse_depth), gaps=gaps), Wisps(
        mask, picture
    )


def _matte(rgb: np.ndarray, near: np.ndarray, far: np.ndarray) -> _Matte:
    size = scale_size(size_of(rgb), 1 / SHRINK)
    small = resize_linear(rgb, size)
    all_far, all_near = (resize_linear(mask * np.uint8(255), size) > 250 for mask in (far, near))
    # Medians, so that a twig or a stray lock in the background changes neither its colour nor its grain.
    background = cv2.medianBlur(cv2.convertScaleAbs(push_pull_fill(small, all_far)), 9)
    deviation = resize_linear(cv2.absdiff(rgb, cv2.resize(background, size_of(rgb))), size)
    deviation = np.linalg.norm(cv2.medianBlur(nearest_fill(deviation, all_far), 9).astype(np.float32), axis=2)
    contrast = cv2.blur(push_pull_fill(small, all_near), (5, 5)) - background
    return _Matte(
        background.astype(np.float32), GRAIN + SPREADS * deviation, contrast * (all_far.any() and all_near.any())
    )


def _touching(mask: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    """The connected parts of the mask that overlap the anchor."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    return mask & (np.bincount(labels[anchor & mask], minlength=count) > 0)[labels]


def _sampled(grid: np.ndarray, size: tuple[int, int], pixels: np.ndarray) -> np.ndarray:
    """(n, channels): a grid, read bilinearly at flat pixel indices of another size."""
    height, width = grid.shape[:2]
    x = np.clip((pixels % size[0] + 0.5) * (width / size[0]) - 0.5, 0, width - 1.001)
    y = np.clip((pixels // size[0] + 0.5) * (height / size[1]) - 0.5, 0, height - 1.001)
    corner = y.astype(int) * width + x.astype(int)
    a, b, c, d = (grid.reshape(height * width, -1).take(corner + step, axis=0) for step in (0, 1, width, width + 1))
    across, down = ((part % 1).astype(np.float32)[:, None] for part in (x, y))
    return (a + (b - a) * across) * (1 - down) + (c + (d - c) * across) * down


def _picture(rgb: np.ndarray, matte: _Matte, mask: np.ndarray, solid_side: np.ndarray, bare: np.ndarray) -> np.ndarray:
    """Colours and opacities that give the photo again when laid over the background."""
    pixels = np.flatnonzero(resize_nearest(dilate(mask, 2), size_of(rgb)))
    background, opacity, _ = matte.at(rgb, pixels)
    seam = cv2.blur(dilate(solid_side, 1).astype(np.float32), (3, 3))  # opaque where the rim meets its owner
    least, most = _sampled(np.dstack([seam, (~bare).astype(np.float32)]), size_of(rgb), pixels).T
    opacity = np.maximum(opacity * most, least)[:, None]

    shown, behind = LIGHT_OF_CODE[rgb.reshape(-1, 3).take(pixels, axis=0)], LIGHT_OF_CODE[background.astype(np.uint8)]
    change = shown - behind  # renderers blend in linear light
    in_gamut = np.maximum(change / np.maximum(1 - behind, 1e-3), -change / np.maximum(behind, 1e-3)).max(
        axis=1, keepdims=True
    )
    opacity = np.clip(np.maximum(opacity, in_gamut * (opacity > 0)), 0, 1)
    colour = behind + change / np.maximum(opacity, 0.02) * (opacity > 0)
    picture = np.zeros((*rgb.shape[:2], 4), np.uint8)
    picture.reshape(-1, 4)[pixels] = np.hstack([codes_from_light(colour), np.round(255 * opacity).astype(np.uint8)])
    return picture
