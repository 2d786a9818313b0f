"""Ordinary views of a panorama: which to take, and carrying pictures and maps between them and it."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from unflat_models.estimate import half_width
from unflat_models.imaging import Size, pixel_centres, size_of
from unflat_models.projection import Panorama, direction

BORDER = 2  # pixels that a cubic filter reads past the picture
SMOOTH_STEP = 0.02  # in log inverse depth; where two ways of resampling differ by more, there is an outline
TALLEST_BAND = 100  # degrees of latitude that one row of views takes in
BAND_WIDTHS = (60, 90)  # degrees across each view of a band
FADE = 40  # how fast a view's say dies away past its edge, where it counts only if no other reaches


@dataclass(frozen=True)
class Row:
    """Views at one pitch, evenly spaced. All angles are in degrees."""

    pitch: float
    count: int  # in a whole turn
    fov_x: float
    fov_y: float


# The model sees these. Each of the first has the horizon and some floor in it, as a photo has.
SURVEY_ROWS = (Row(0, 8, 90, 90), Row(-60, 3, 100, 100), Row(60, 3, 100, 100))
CUBE_ROWS = (Row(0, 4, 98, 98), Row(-90, 1, 98, 98), Row(90, 1, 98, 98))  # outlines are sharpened in these
SURVEY_OVERLAP, SHARPENING_OVERLAP = 0.5, 0.15  # of the views of a band


@dataclass(frozen=True)
class View:
    """An upright pinhole camera at the panorama's centre. Angles are in degrees."""

    yaw: float
    pitch: float
    fov_x: float
    fov_y: float

    @cached_property
    def axes(self) -> np.ndarray:
        """float32 (3, 3): its right, up and back, as rows."""
        yaw, pitch = np.radians([self.yaw, self.pitch])
        ahead, up = direction(yaw, pitch), direction(yaw, pitch + math.pi / 2)
        return np.array([np.cross(ahead, up), up, -ahead], np.float32)

    @property
    def half_tangents(self) -> np.ndarray:
        return np.array([half_width(self.fov_x), half_width(self.fov_y)], np.float32)

    def size_within(self, longest: int) -> Size:
        width, height = np.rint(longest * self.half_tangents / self.half_tangents.max()).astype(int).tolist()
        return max(width, 2), max(height, 2)

    def rays(self, size: Size) -> np.ndarray:
        """float32 (h, w, 3) in the panorama's axes: the points at a depth of 1."""
        tangents = (2 * pixel_centres(size) - 1) * self.half_tangents
        return tangents[..., :1] * self.axes[0] - tangents[..., 1:] * self.axes[1] - self.axes[2]

    def take(self, picture: np.ndarray, panorama: Panorama, size: Size, interpolation: int) -> np.ndarray:
        """What it sees of a picture or a map of the panorama. Past the panorama's edge, that edge goes on."""
        if panorama.is_ring:
            picture = cv2.copyMakeBorder(picture, 0, 0, BORDER, BORDER, cv2.BORDER_WRAP)
        border = np.array([BORDER * panorama.is_ring, 0], np.float32)
        extent = np.array(size_of(picture), np.float32) - 2 * border
        places = panorama.project(self.rays(size)).clip(0, 1) * extent + (border - 0.5)
        return _sampled(picture, places, interpolation)

    def meet(self, rays: np.ndarray) -> "Footprint":
        """Where the unit rays (h, w, 3) pass through it."""
        x, y, z = (rays @ axis for axis in self.axes)
        cosine = np.maximum(-z, np.float32(1e-3))
        across, down = x / (cosine * self.half_tangents[0]), -y / (cosine * self.half_tangents[1])
        inside = np.maximum(1 - across * across, 0) * np.maximum(1 - down * down, 0)
        outside = np.exp(-np.minimum(FADE * (np.maximum(np.abs(across), np.abs(down)) - 1).clip(0), 40)) * 1e-6
        places = np.stack([across, down], axis=-1).clip(-1, 1)
        return Footprint(places / 2 + 0.5, cosine, inside * inside + outside)


@dataclass(frozen=True)
class Footprint:
    """A view, as it lies on a grid of the panorama's rays."""

    uv: np.ndarray  # float32 (h, w, 2), in the view
    cosine: np.ndarray  # of the angle to its axis, which turns inverse depth into inverse distance
    weight: np.ndarray  # 1 in its middle, falling smoothly to almost 0 at its edge

    def read(self, values: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
        return _sampled(values, self.uv * np.array(size_of(values), np.float32) - 0.5, interpolation)

    def read_depth(self, log_inverse_depth: np.ndarray) -> np.ndarray:
        """Log inverse distance: smooth on slopes, and with no pixel between the two sides of an outline."""
        linear, nearest = self.read(log_inverse_depth), self.read(log_inverse_depth, cv2.INTER_NEAREST)
        return np.where(np.abs(linear - nearest) < SMOOTH_STEP, linear, nearest) + np.log(self.cosine)


def survey_views(panorama: Panorama) -> list[View]:
    return _views(panorama.bounds, SURVEY_ROWS, SURVEY_OVERLAP)


def sharpening_views(panorama: Panorama) -> list[View]:
    return _views(panorama.bounds, CUBE_ROWS, SHARPENING_OVERLAP)


def _views(panorama: Panorama, rows: tuple[Row, ...], overlap: float) -> list[View]:
    if max(panorama.top, -panorama.bottom) <= TALLEST_BAND / 2:
        rows = (_band(panorama, overlap),)
    views = []
    for row in rows:
        lowest, highest = row.pitch - row.fov_y / 2, row.pitch + row.fov_y / 2
        if min(highest, panorama.top) > max(lowest, panorama.bottom):
            views += [View(yaw, row.pitch, row.fov_x, row.fov_y) for yaw in _yaws(panorama, row)]
    return views


def _band(panorama: Panorama, overlap: float) -> Row:
    height = panorama.top - panorama.bottom
    fov_x = min(float(np.clip(1.5 * height, *BAND_WIDTHS)), panorama.degrees)
    count = math.ceil(360 / (fov_x * (1 - overlap)))
    # A pinhole view takes in less latitude towards its sides.
    fov_y = 2 * math.degrees(math.atan(half_width(height) / math.cos(math.pi / max(count, 4))))
    return Row((panorama.top + panorama.bottom) / 2, count, fov_x, fov_y)


def _yaws(panorama: Panorama, row: Row) -> list[float]:
    if panorama.is_ring or row.count == 1:
        return [360 * index / row.count for index in range(row.count)]
    room = max(panorama.degrees - row.fov_x, 0)
    return np.linspace(-room / 2, room / 2, math.ceil(room * row.count / 360) + 1).tolist()


def _sampled(picture: np.ndarray, places: np.ndarray, interpolation: int) -> np.ndarray:
    return cv2.remap(picture, places[..., 0], places[..., 1], interpolation, borderMode=cv2.BORDER_REPLICATE)
