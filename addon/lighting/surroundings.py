"""All the light round a photo's camera, as an equirectangular map: the photo ahead, and a guess at the rest.

Colours are linear, and 1 is the photo's white. Axes are those of the photo's built space, with Z up.
"""

import math
from dataclasses import dataclass

import numpy as np

SIZE = (1024, 512)
LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)
FADE = 0.15  # of the picture's height: this far past its top or bottom, only an even colour is left
LEAST_SKY = 0.02  # of the picture
CLIPPED, CLIPPED_GAIN = 0.85, 2.0  # what is this close to white in all channels was brighter than the photo can say


@dataclass(frozen=True)
class View:
    light: np.ndarray  # float32 (h, w, 3), the picture
    is_sky: np.ndarray  # bool (h, w)
    extent: tuple[float, float]  # its width and height at distance 1
    to_built: np.ndarray  # (3, 3), from the camera's axes

    @property
    def has_sky(self) -> bool:
        return bool(self.is_sky.mean() >= LEAST_SKY)

    @property
    def floor(self) -> np.ndarray:
        """The usual colour of the picture's lowest quarter."""
        return np.median(self.light[-max(1, len(self.light) // 4) :], axis=(0, 1))

    def at(self, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The colour that each (..., 3) direction shows, and how far down the picture it is, from 0 to 1."""
        seen = directions @ self.to_built
        ahead = np.maximum(-seen[..., 2], 1e-3)
        across, down = 0.5 + seen[..., 0] / ahead / self.extent[0], 0.5 - seen[..., 1] / ahead / self.extent[1]
        height, width = self.is_sky.shape
        rows, columns = (down * height).clip(0, height - 1), (across * width).clip(0, width - 1)
        return self.light[rows.astype(int), columns.astype(int)], down


def environment(view: View) -> np.ndarray:
    """float32 (h, w, 3), as Blender's Environment Texture reads it, rows from the top down."""
    whiteness = ((view.light.min(axis=2, keepdims=True) - CLIPPED) / (1 - CLIPPED)).clip(0, 1)
    view = View(view.light * (1 + (CLIPPED_GAIN - 1) * whiteness), view.is_sky, view.extent, view.to_built)
    colours, down = view.at(_mirrored_directions(view))
    above, below = ((outside / FADE).clip(0, 1)[..., None] for outside in (-down, down - 1))
    return (colours + above * (_zenith(view) - colours) + below * (view.floor - colours)).astype(np.float32)


def floor_irradiance(environment: np.ndarray) -> np.ndarray:
    """(3,): what a level floor receives from it."""
    elevations = _elevations(len(environment))
    weights = np.sin(elevations).clip(0) * np.cos(elevations)
    return math.pi * (weights @ environment.mean(axis=1)) / weights.sum()


def _elevations(rows: int) -> np.ndarray:
    return math.pi * (0.5 - (np.arange(rows) + 0.5) / rows)


def _mirrored_directions(view: View) -> np.ndarray:
    """The photo is mirrored again and again round the horizon, a whole number of times, so that no seam shows."""
    right = view.to_built[:, 0]
    heading = math.atan2(right[1], right[0]) + math.pi / 2
    half_angle = math.pi / 2 / math.ceil(math.pi / 2 / math.atan(view.extent[0] / 2))
    turned = math.pi * (1 - 2 * (np.arange(SIZE[0]) + 0.5) / SIZE[0]) - heading
    azimuths = heading + np.abs((turned - half_angle) % (4 * half_angle) - 2 * half_angle) - half_angle
    elevations = _elevations(SIZE[1])[:, None]
    level = np.cos(elevations)
    return np.stack(
        np.broadcast_arrays(level * np.cos(azimuths), level * np.sin(azimuths), np.sin(elevations)), axis=-1
    )


def _zenith(view: View) -> np.ndarray:
    """The higher half of the sky, or with no sky the top third of the picture."""
    if not view.has_sky:
        return view.light[: max(1, len(view.light) // 3)].mean(axis=(0, 1))
    sky = view.light[view.is_sky]
    return sky[: len(sky) // 2 + 1].mean(axis=0)
