"""Half-overlapping patches on a lattice over a hole, each of which can slide along its own plane in perspective.

All coordinates are pixels of one picture, x and y. A lattice's `step` is the spacing of the samples in a patch.
"""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np
from unflat_models.imaging import max_pool

PATCH = 8  # samples along a side
STRIDE = PATCH // 2
BARRED = 255  # the depth code of a pixel that may not be copied: nearer than any surface
CODES_PER_JUMP = 2
SLACK = 1.5  # jumps by which depths on one surface may differ, beside its slope
MOST_WARP = 0.5  # of a patch's size: the most that perspective may shear or scale it
REMAP_ROWS = 32_000  # OpenCV's limit


@dataclass(frozen=True)
class Source:
    """Maps of the picture."""

    colour: np.ndarray  # uint8 (h, w, 3)
    usable: np.ndarray  # bool
    depth: np.ndarray  # float32, in jumps, growing towards the camera
    energy: np.ndarray  # uint8, the strength of the texture
    _levels: dict[int, np.ndarray] = field(default_factory=dict)

    @cached_property
    def farthest(self) -> float:
        return float(self.depth.min())

    @cached_property
    def codes(self) -> np.ndarray:
        """uint8: the depth in a form that is sampled along with the colour."""
        codes = cv2.convertScaleAbs(self.depth, alpha=CODES_PER_JUMP, beta=-self.farthest * CODES_PER_JUMP)
        return np.minimum(codes, BARRED - 1) | (~self.usable * np.uint8(BARRED))

    def rgbd(self, step: int) -> np.ndarray:
        """uint8 (h, w, 4): the mean colour and the nearest depth code of the block that starts at each pixel."""
        if step not in self._levels:
            colour = cv2.blur(self.colour, (step, step), anchor=(0, 0))
            self._levels[step] = cv2.merge([colour, max_pool(self.codes, step, stride=1)])
        return self._levels[step]


@dataclass(frozen=True)
class Target:
    """Maps of the surface to be painted, in and around its hole."""

    colour: np.ndarray  # uint8 (h, w, 3): as shown, or else a smooth guess
    hole: np.ndarray  # bool
    shown: np.ndarray  # bool
    depth: np.ndarray  # float32, in jumps
    looseness: np.ndarray  # float32: how many times SLACK its depth may vary by
    jump: float
    tilt: np.ndarray  # float32 (h, w, 2): inverse depth's gradient, as a share of its value
    energy: np.ndarray  # uint8
    to_shown: np.ndarray  # float32 (h, w, 2): the way to the nearest pixel that is shown


class Patches:
    """The n patches that touch the hole. Offsets are float32 (..., n, 2), and a patch's places float32 (2, m)."""

    def __init__(self, source: Source, target: Target, step: int) -> None:
        self.source, self.target, self.step, self.stride = source, target, step, STRIDE * step
        self.lattice = max_pool(np.pad(max_pool(target.hole, self.stride), (1, 0)), 2, stride=1)
        self.rows, self.columns = np.nonzero(self.lattice)
        self.centres = np.column_stack([self.columns, self.rows]).astype(np.float32) * self.stride
        self.depth, self.tilt = self.at(target.depth), self.at(target.tilt)
        self.energy, self.to_shown = self.at(target.energy).astype(np.float32), self.at(target.to_shown)
        self.slack = SLACK * self.at(target.looseness) + self.stride * np.abs(self.tilt).sum(axis=1) / target.jump

    def at(self, grid: np.ndarray, offsets: np.ndarray | float = 0) -> np.ndarray:
        """A map's values at the patches' centres."""
        places = self.centres + offsets
        return sample(grid, places[..., :1], places[..., 1:]).squeeze(places.ndim - 1)

    def own(self, picture: np.ndarray, spacing: int, places: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Colours, float32 (3, n, m), from RGB with pixels `spacing` apart; which are shown, and which in the hole.

        A sample on any other surface is neither.
        """
        x, y = (self.centres[:, axis, None] + places[axis] for axis in (0, 1))
        colours = np.array(cv2.split(sample(picture, x / spacing, y / spacing)), np.float32)
        is_own = np.abs(sample(self.target.depth, x, y) - self.depth[:, None]) < self.slack[:, None]
        shown, hole = (sample(mask.view(np.uint8), x, y, 0) for mask in (self.target.shown, self.target.hole))
        return colours, shown.view(bool) & is_own, hole.view(bool) & is_own

    def copied(self, rgbd: np.ndarray, offsets: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Colours, float32 (3, ..., n, m), from where the offsets lead; and which of them may be used."""
        x, y = self.warped(offsets, places)
        samples = sample(rgbd, x, y, BARRED).reshape(-1, x.shape[-1], 4)
        *colours, codes = (channel.reshape(x.shape) for channel in cv2.split(samples))
        return np.array(colours, np.float32), codes <= self.nearest_code(offsets)[..., None]

    def warped(self, offsets: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """x and y (..., n, m) of the samples, once each patch has slid along its plane by an offset.

        With the tilt k and the offset o, the Jacobian of that homography is (1 + k·o)(I + o kᵀ), whatever the lens.
        """
        scale, tilt = self.perspective(offsets)
        basis = np.vstack([places, np.ones_like(places[0])])

        def along(axis: int) -> np.ndarray:
            row = offsets[..., axis, None] * tilt
            row[..., axis] += 1
            affine = np.concatenate([row * scale[..., None], (self.centres + offsets)[..., axis, None]], axis=-1)
            return (affine.reshape(-1, 3) @ basis).reshape(*scale.shape, -1)

        return along(0), along(1)

    def perspective(self, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many times as near the plane is at each offset, and its tilt, both held to MOST_WARP."""
        warp = np.hypot(offsets[..., 0], offsets[..., 1]) * np.hypot(*self.tilt.T)
        tilt = self.tilt * (MOST_WARP / np.maximum(warp, MOST_WARP))[..., None]
        return 1 + tilt[..., 0] * offsets[..., 0] + tilt[..., 1] * offsets[..., 1], tilt

    def nearest_code(self, offsets: np.ndarray) -> np.ndarray:
        """uint8 (..., n): the nearest depth at each offset that is still the patch's own plane."""
        on_plane = self.depth + np.log(np.maximum(self.perspective(offsets)[0], 1)) / self.target.jump
        codes = (on_plane + self.slack - self.source.farthest) * CODES_PER_JUMP
        return np.clip(codes, 0, BARRED - 1).astype(np.uint8)

    def overlap_added(self, patches: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """A map of this shape: the sum of the whole patches, (n, side, side)."""
        half = patches.shape[1] // 2
        tiles = np.zeros((len(self.lattice) + 1, half, self.lattice.shape[1] + 1, half), np.float32)
        quarters = patches.reshape(-1, 2, half, 2, half)
        for down, right in np.ndindex(2, 2):
            tiles[self.rows + down, :, self.columns + right] += quarters[:, down, :, right]
        return tiles.reshape(len(tiles) * half, -1)[half:, half:][: shape[0], : shape[1]]

    def tiled(self, middles: np.ndarray) -> np.ndarray:
        """A map of the hole's size, from the patches' middles, (n, stride²), which do not overlap."""
        side, (height, width) = self.stride, self.target.hole.shape
        tiles = np.zeros((len(self.lattice), side, self.lattice.shape[1], side), middles.dtype)
        tiles[self.rows, :, self.columns] = middles.reshape(-1, side, side)
        return tiles.reshape(len(tiles) * side, -1)[side // 2 :, side // 2 :][:height, :width]


def square_of_places(side: int, spacing: int) -> np.ndarray:
    """float32 (2, side²), row by row, round a patch's centre."""
    return (np.indices((side, side), np.float32)[::-1].reshape(2, -1) - side // 2) * spacing


def sample(picture: np.ndarray, x: np.ndarray, y: np.ndarray, outside: int | None = None) -> np.ndarray:
    """The nearest pixels at float32 places (..., m). Without a value for `outside`, the edge goes on."""
    border = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
    shape, x, y = x.shape + picture.shape[2:], x.reshape(-1, x.shape[-1]), y.reshape(-1, x.shape[-1])
    rows = [slice(start, start + REMAP_ROWS) for start in range(0, len(x), REMAP_ROWS)]
    parts = [cv2.remap(picture, x[each], y[each], cv2.INTER_NEAREST, None, border, [outside or 0] * 4) for each in rows]
    return (parts[0] if len(parts) == 1 else np.concatenate(parts)).reshape(shape)
