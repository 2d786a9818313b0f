"""A whole turn is meshed with each end continued by the other, so that nothing sees an edge at the join."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image
from unflat_models.estimate import Estimate
from unflat_models.imaging import resize_linear, scale_size, size_of
from unflat_models.panorama.stages import BLOCK, estimate_size
from unflat_models.projection import Panorama

from unflat.geometry.effort import effort_for
from unflat.options import Options
from unflat.photo import Photo
from unflat.photo.window import Window
from unflat.textures import Texture

MAGNIFIED = 3  # an odd factor keeps each pixel's centre, and so its sharpness


@dataclass(frozen=True)
class Overlap:
    """It adds nothing to a panorama whose ends do not join."""

    panorama: Panorama

    @property
    def share(self) -> float:
        """Of the width, added at each end."""
        return 1 / BLOCK if self.panorama.is_ring else 0.0

    @property
    def window(self) -> Window:
        """It reaches past both ends of the picture."""
        return Window(left=-self.share, right=1 + self.share)

    def photo(self, photo: Photo, options: Options) -> Photo:
        """No larger than the geometry looks at. Its texture is still the whole picture, with nothing added."""
        longest = effort_for(options.quality, self.panorama).fine_size
        rgb, alpha = photo.rgb(longest), photo.alpha(longest)
        pixels = rgb if alpha is None else np.dstack([rgb, alpha])
        if MAGNIFIED * max(size_of(pixels)) <= longest:  # seen magnified, rims must add up between its pixels too
            pixels = resize_linear(pixels, scale_size(size_of(pixels), MAGNIFIED))
        if self.share and pixels.shape[1] % BLOCK:
            pixels = cv2.resize(pixels, estimate_size(size_of(pixels), longest), interpolation=cv2.INTER_CUBIC)
        return _Continued(photo, self._continued(pixels))

    def estimate(self, estimate: Estimate) -> Estimate:
        inverse_depth, sky = self._continued(estimate.inverse_depth), self._continued(estimate.sky)
        fixed = self._continued(estimate.is_fixed.view(np.uint8)).view(bool)
        continued = replace(estimate, inverse_depth=inverse_depth, sky=sky, fixed=fixed)
        return continued.of_panorama(self.panorama.widened(self.share))

    def restored(self, uv: np.ndarray) -> np.ndarray:
        """Coordinates (n, 2) in the picture as it is."""
        return uv * self.window.extent - (self.share, 0)

    def _continued(self, grid: np.ndarray) -> np.ndarray:
        columns = round(self.share * grid.shape[1])
        return cv2.copyMakeBorder(grid, 0, 0, columns, columns, cv2.BORDER_WRAP)


class _Continued(Photo):
    """It is not marked as a panorama, so that it takes the way of a photo."""

    def __init__(self, original: Photo, pixels: np.ndarray) -> None:
        super().__init__(original.name, b"", Image.fromarray(pixels), orientation=1, to_srgb=None)
        self._original = original

    def texture(self) -> Texture:
        return self._original.texture()
