"""The coarse grid, with a margin round the photo's frame, on which all that the photo does not show is made."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from unflat_models.imaging import (
    Size,
    dilate,
    erode,
    nearest_fill,
    paste_where,
    resize_linear,
    resize_nearest,
    scale_size,
    size_of,
)

from unflat.geometry.disocclusion.layered_depth import OUTSIDE, VisibleLayer
from unflat.geometry.meshing.sheet import Sheet
from unflat.geometry.scene import FRAME_MARGIN
from unflat.geometry.surface.clean import Surface
from unflat.geometry.surface.cuts import damped_log
from unflat.photo import Photo
from unflat.textures import Texture, encoded

GREATEST_ZOOM = 8
ENERGY_GAIN = 6  # against colour, when patches are compared


@dataclass(frozen=True)
class TexturedSheet:
    sheet: Sheet  # its uv are the photo's picture coordinates, and may go past 0..1
    texture_uv: np.ndarray  # float (n, 2), v down
    texture: Texture


class PaddedGrid:
    """Pictures on it are uint8 RGB, at a whole multiple of its size that is called their zoom."""

    def __init__(self, photo: Photo, surface_size: Size, longest: int, block: int) -> None:
        """Its sides are multiples of `block`."""
        self._photo = photo
        self._pooling = math.ceil(max(surface_size) / longest)
        self.inner = scale_size(surface_size, 1 / self._pooling)
        self.margin = math.ceil(FRAME_MARGIN * max(self.inner)) + 1
        width, height = (max(math.ceil((side + 2 * self.margin) / block), 2) * block for side in self.inner)
        self.size = width, height
        self._pictures: dict[int, np.ndarray] = {}

    def visible_layer(self, surface: Surface) -> VisibleLayer:
        outside = 0 if self._photo.has_alpha else OUTSIDE
        width, height = self.inner
        fine = resize_nearest(surface.inverse_depth, (width * self._pooling, height * self._pooling))
        block, start = np.ones((self._pooling,) * 2, np.uint8), (0, 0)
        nearest, farthest = (
            self.padded(pool(fine, block, anchor=start)[:: self._pooling, :: self._pooling], outside)
            for pool in (cv2.dilate, cv2.erode)
        )
        if (alpha := self._photo.alpha(max(self.inner))) is not None:
            # Nothing may show through or beside the outline that the photo's own alpha draws.
            opaque = erode(self.padded(resize_linear(alpha, self.inner), 0) == 255, 2)
            nearest, farthest = nearest * opaque, farthest * opaque
        features = np.dstack([self.picture(1), _texture_energy(self.picture(1), damped_log(nearest), surface.jump)])
        pure = (farthest > 0) & (nearest < OUTSIDE)
        if stray := math.ceil(surface.stray / self._pooling):
            # Where an outline may have missed, the far side takes its colour from a safe distance.
            depth = damped_log(nearest * pure)
            unsafe = pure & (dilate(depth, stray) - depth > 2 * surface.jump)
            pure = pure & ~unsafe
            safe = pure & dilate(unsafe, 1) & (depth - erode(depth, stray + 1) < 2 * surface.jump)
            unsafe &= np.abs(nearest_fill(depth, safe) - depth) < surface.jump
            cv2.copyTo(nearest_fill(features, safe), unsafe.view(np.uint8), features)
        under_rim = np.zeros(nearest.shape, bool)
        if surface.under_rim is not None:
            fine = resize_nearest(surface.inverse_depth * surface.under_rim, size_of(fine))
            under = dilate(self.padded(cv2.dilate(fine, block, anchor=start)[:: self._pooling, :: self._pooling], 0), 1)
            under_rim = (under > 0) & (damped_log(nearest) < damped_log(under) + surface.jump)
        return VisibleLayer(nearest, farthest, features, pure, under_rim)

    def zoom_for(self, longest: int) -> int:
        """The zoom that makes the photo about this long, or no sharper than it is."""
        photo_zoom = math.ceil(self._photo.width / self.inner[0] - 0.1)
        return max(min(round(longest / max(self.inner)), photo_zoom, GREATEST_ZOOM), 1)

    def picture(self, zoom: int) -> np.ndarray:
        if zoom not in self._pictures:
            top, bottom, left, right = self._borders(zoom)
            pixels = self._pixels(self._photo, zoom)
            self._pictures[zoom] = cv2.copyMakeBorder(pixels, top, bottom, left, right, cv2.BORDER_REPLICATE)
        return self._pictures[zoom]

    def paste(self, picture: np.ndarray, photo: Photo, where: np.ndarray) -> None:
        """Puts a photo into the frame of `picture`, where a mask of any size over the frame says."""
        zoom = picture.shape[1] // self.size[0]
        pixels = self.cropped(self.picture(zoom), zoom) if photo is self._photo else self._pixels(photo, zoom)
        paste_where(self.cropped(picture, zoom), pixels, where)

    def atlas(self, parts: list[tuple[Sheet, np.ndarray]]) -> TexturedSheet:
        """Sheets over the grid, each with its picture, as one. Only the pictures' sizes decide the layout."""
        parts = sorted(parts, key=lambda part: -part[1].shape[1])
        width = parts[0][1].shape[1]
        places, left, top, bottom = [], 0, 0, 0
        for _, picture in parts:
            if left + picture.shape[1] > width:
                left, top = 0, bottom
            places.append((left, top))
            left, bottom = left + picture.shape[1], max(bottom, top + picture.shape[0])
        atlas = np.zeros((bottom, width, 3), np.uint8)
        texture_uv = []
        for (sheet, picture), (left, top) in zip(parts, places, strict=True):
            height, width = picture.shape[:2]
            atlas[top : top + height, left : left + width] = picture
            texels = np.clip(sheet.uv * (width, height), 0.5, (width - 0.5, height - 0.5))  # none bleeds into the next
            texture_uv.append(np.add(texels, (left, top)) / size_of(atlas))

        sheets = [sheet for sheet, _ in parts]
        starts = np.cumsum([0] + [len(sheet.uv) for sheet in sheets])
        joined = Sheet(
            (np.concatenate([sheet.uv for sheet in sheets]) * self.size - self.margin) / self.inner,
            np.concatenate([sheet.inverse_depth for sheet in sheets]),
            np.concatenate([sheet.faces + start for sheet, start in zip(sheets, starts, strict=False)]),
            np.concatenate([sheet.parts for sheet in sheets]),
        )
        return TexturedSheet(joined, np.concatenate(texture_uv), encoded(atlas))

    def padded(self, grid: np.ndarray, value: float) -> np.ndarray:
        top, bottom, left, right = self._borders()
        return np.pad(grid, ((top, bottom), (left, right)), constant_values=value)

    def cropped(self, grid: np.ndarray, zoom: int = 1) -> np.ndarray:
        top, bottom, left, right = self._borders(zoom)
        return grid[top:-bottom, left:-right]

    def _borders(self, zoom: int = 1) -> tuple[int, int, int, int]:
        """Top, bottom, left and right."""
        right, bottom = (outer - inner - self.margin for outer, inner in zip(self.size, self.inner, strict=True))
        return self.margin * zoom, bottom * zoom, self.margin * zoom, right * zoom

    def _pixels(self, photo: Photo, zoom: int) -> np.ndarray:
        size = scale_size(self.inner, zoom)
        return resize_linear(photo.rgb(max(size)), size)


def _texture_energy(picture: np.ndarray, log_inverse_depth: np.ndarray, jump: float) -> np.ndarray:
    """uint8 (h, w): how strong the texture is round each pixel. Outlines are not texture."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    detail = cv2.absdiff(grey, cv2.blur(grey, (5, 5))).astype(np.float32)
    within = (dilate(log_inverse_depth, 2) - erode(log_inverse_depth, 2) < 2 * jump).astype(np.float32)
    energy = cv2.blur(detail * within, (9, 9)) / (cv2.blur(within, (9, 9)) + 0.01)
    return cv2.convertScaleAbs(energy, alpha=ENERGY_GAIN)
