"""What the networks know of a photo, and the small last step in which the lens enters.

Camera axes are Blender's and glTF's everywhere: x right, y up, looking along -z. Image rows run top-down.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from unflat_models.matting.rim import Rim
from unflat_models.projection import Panorama
from unflat_models.room import Room

LENS_RANGE_LIMIT = 2.5  # the most that a lens may stretch or squeeze the range of log depth


def half_width(fov_x_degrees: float) -> float:
    """Half the picture's width at distance 1."""
    return math.tan(math.radians(fov_x_degrees) / 2)


@dataclass(frozen=True)
class Estimate:
    inverse_depth: np.ndarray  # float32 (h, w), 1/metres along the view axis, positive and finite even under the sky
    sky: np.ndarray  # float32 (h, w), 0..1; above 0.5 is sky
    fov_x_degrees: float  # the lens that the depth and the up vector belong to
    up: np.ndarray  # float32 (3,), unit length, in camera axes
    model: str
    lens_response: float = 0.0  # how the range of log depth grows with the width of the view, as a power
    measured: bool = False  # the depth is the user's own, in metres: no lens changes its values
    principal_point: tuple[float, float] = (0.5, 0.5)  # where the view axis meets the picture, from 0 to 1
    rim: Rim | None = None  # its soft outlines, where a mesh is to have them
    is_coarse: bool = False  # far below the picture's resolution, so that the high-resolution pass adds to it
    panorama: Panorama | None = None  # if it is one; its depth is then the distance along each ray
    fixed: np.ndarray | None = None  # bool (h, w): where the artist has set the depth or the sky
    is_up_known: bool = False  # the camera itself stated it, so that no floor overrules it
    axes: np.ndarray | None = None  # (3, 3): rows towards the vanishing points of a built place, the upright one last
    room: Room | None = None  # found after the lens has entered, if the photo shows one

    @property
    def is_sky(self) -> np.ndarray:
        return self.sky > 0.5

    @property
    def is_fixed(self) -> np.ndarray:
        """bool (h, w): what no guess may overrule, and no tidying change."""
        return np.zeros(self.sky.shape, bool) if self.fixed is None else self.fixed

    @property
    def size_factor(self) -> float:
        """How many times as long as a photo's its maps and textures are."""
        return self.panorama.size_factor if self.panorama else 1.0

    def metres(self) -> np.ndarray:
        """float32 (h, w) along the view axis, with inf for sky."""
        return np.where(self.is_sky, np.float32(np.inf), 1 / self.inverse_depth)

    def of_panorama(self, panorama: Panorama) -> "Estimate":
        """Its maps are of this panorama, whose width takes the lens's place."""
        return replace(self, panorama=panorama, fov_x_degrees=panorama.degrees, lens_response=0.0)

    def through_lens(self, fov_x_degrees: float) -> "Estimate":
        """The same picture, had it been taken with this lens. Always start from the stored estimate."""
        if fov_x_degrees == self.fov_x_degrees:
            return self
        widening = half_width(fov_x_degrees) / half_width(self.fov_x_degrees)
        up = self.up * np.array([1, 1, widening], np.float32)  # the horizon stays where it is in the picture
        axes = None if self.axes is None else self.axes / (1, 1, widening)  # and so does each vanishing point
        turned = replace(self, fov_x_degrees=fov_x_degrees, up=up / np.linalg.norm(up), axes=axes)
        if self.measured:
            return turned
        solid = self.inverse_depth[::4, ::4][~self.is_sky[::4, ::4]]
        middle = float(np.median(solid)) if solid.size else 1.0
        stretch = float(np.clip(widening**self.lens_response, 1 / LENS_RANGE_LIMIT, LENS_RANGE_LIMIT))
        # Things keep their size, so a wider lens stood nearer.
        return replace(turned, inverse_depth=(self.inverse_depth / middle) ** stretch * np.float32(middle * widening))
