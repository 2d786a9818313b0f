"""The maps of `unflat depth`, at the photo's own size."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from unflat_models.estimate import Estimate
from unflat_models.imaging import Size, min_max_normalise, resize_nearest

from unflat.geometry.build import placement_of
from unflat.geometry.camera import Camera
from unflat.lens import focal_from_fov
from unflat.options import MapKind, Options
from unflat.photo import Photo
from unflat.photo.window import WHOLE, Window

MAX_OUTLINE_SIDE = 6144  # lenses resolve no finer outlines, and memory would grow with every pixel
COLOUR_SPREAD = (1, 99)  # percentiles, so that a few stray pixels do not use up the palette


@dataclass(frozen=True)
class DepthMap:
    # depth: float32 (h, w), metres along the view axis, or in a panorama along each ray; inf for sky.
    # ssi: float32 (h, w), 0..1, white near.
    # normals: float32 (h, w, 3) in camera axes, 0 for sky. colour: uint8 (h, w, 3). All are 0 where transparent.
    values: np.ndarray
    info: dict[str, Any]  # what the .json holds

    def in_whole(self, window: Window, size: Size) -> "DepthMap":
        if window == WHOLE:
            return self
        camera = {"width": size[0], "height": size[1], "fov_x_degrees": window.fov_of_whole(self.info["fov_x_degrees"])}
        return DepthMap(window.surround(self.values, size), self.info | camera)


def full_map(
    values: np.ndarray, kind: MapKind, photo: Photo, estimate: Estimate, fov_from: str, options: Options
) -> DepthMap:
    """These values at the photo's size, with the camera that they belong to."""
    values = resize_nearest(values, (photo.width, photo.height))
    if (alpha := photo.alpha()) is not None:
        values = values.copy()
        values[alpha == 0] = 0

    # Measured depth has no up vector but its floor's.
    up = placement_of(photo, estimate, options).up if estimate.measured else estimate.up
    info = {
        "map": str(kind),
        "width": photo.width,
        "height": photo.height,
        "fov_x_degrees": float(estimate.fov_x_degrees),
        "fov_from": fov_from,
        "focal_35mm": focal_from_fov(estimate.fov_x_degrees, photo.width, photo.height),
        "up": up.tolist(),
        "model": estimate.model,
        "quality": str(options.quality),
    }
    if panorama := estimate.panorama:
        latitudes = {"top_degrees": panorama.top, "bottom_degrees": panorama.bottom}
        info |= {"projection": panorama.projection, "focal_35mm": None, **latitudes}
    return DepthMap(values, info)


def fine_metres(estimate: Estimate, photo: Photo) -> np.ndarray:
    from unflat_models.refinement.upsample import along_outlines

    return along_outlines(estimate, photo.rgb(MAX_OUTLINE_SIDE)).metres()


def normalised(disparity: np.ndarray, photo: Photo) -> np.ndarray:
    """Over all of 0..1, and at the photo's size."""
    return cv2.resize(min_max_normalise(disparity), (photo.width, photo.height)).clip(0, 1)


def colourised(metres: np.ndarray) -> np.ndarray:
    """Near is bright, far is dark, and sky is black."""
    is_sky = np.isinf(metres)
    log_inverse_depth = -np.log(metres)
    far, near = np.percentile(log_inverse_depth[~is_sky], COLOUR_SPREAD)
    levels = np.interp(log_inverse_depth, (far, near + 1e-6), (24, 255)).astype(np.uint8)
    colours = cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)
    colours[is_sky] = 0
    return colours


def normals(estimate: Estimate, photo: Photo) -> np.ndarray:
    camera = Camera.of(estimate, photo.size)
    vectors = camera.normals(estimate.inverse_depth).astype(np.float32)
    vectors[estimate.is_sky] = 0
    return vectors
