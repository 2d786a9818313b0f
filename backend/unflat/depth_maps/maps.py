"""The maps of `unflat depth`, at the photo's own size."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from unflat_models.base import Progress, UnflatError
from unflat_models.estimate import Estimate
from unflat_models.imaging import resize_nearest

from unflat import pipeline
from unflat.depth_maps.reading import DepthFile
from unflat.geometry.build import placement_of
from unflat.geometry.camera import Camera
from unflat.lens import focal_from_fov
from unflat.options import MapKind, Options
from unflat.photo import Photo

MAX_OUTLINE_SIDE = 6144  # lenses resolve no finer outlines, and memory would grow with every pixel
COLOUR_SPREAD = (1, 99)  # percentiles, so that a few stray pixels do not use up the palette


@dataclass(frozen=True)
class DepthMap:
    # depth: float32 (h, w), metres along the view axis, inf for sky. ssi: float32 (h, w), 0..1, white near.
    # normals: float32 (h, w, 3) in camera axes, 0 for sky. colour: uint8 (h, w, 3). All are 0 where transparent.
    values: np.ndarray
    info: dict[str, Any]  # what the .json holds


def make_map(
    photo: Photo, kind: MapKind, options: Options, depth_file: DepthFile | None, progress: Progress
) -> DepthMap:
    is_ssi = kind in (MapKind.SSI_LOW, MapKind.SSI_BOOSTED)
    if is_ssi and depth_file:
        raise UnflatError(f"The {kind} map comes from a model, so it cannot be made from a depth file.")
    if is_ssi:
        analysis, low, boosted = pipeline.ssi_maps(photo, options, progress)
    else:
        analysis = pipeline.analyse(photo, options, depth_file, progress)
    estimate = pipeline.final_estimate(photo, analysis, options)

    if is_ssi:
        values = _spread_out(low if kind is MapKind.SSI_LOW else boosted, photo)
    elif kind is MapKind.NORMALS:
        values = _normals(estimate, photo)
    else:
        progress("Carrying depth to full size", 0)
        values = depth_file.values if depth_file and depth_file.in_metres else _enlarged(estimate, photo).metres()
        values = resize_nearest(_coloured(values) if kind is MapKind.COLOUR else values, (photo.width, photo.height))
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
        "fov_from": analysis.lens(options)[1],
        "focal_35mm": focal_from_fov(estimate.fov_x_degrees, photo.width, photo.height),
        "up": up.tolist(),
        "model": estimate.model,
        "quality": str(options.quality),
    }
    return DepthMap(values, info)


def _enlarged(estimate: Estimate, photo: Photo) -> Estimate:
    from unflat_models.refinement.upsample import along_outlines

    return along_outlines(estimate, photo.rgb(MAX_OUTLINE_SIDE))


def _spread_out(ssi: np.ndarray, photo: Photo) -> np.ndarray:
    """Over all of 0..1, and at the photo's size."""
    return cv2.resize((ssi - ssi.min()) / (np.ptp(ssi) or 1), (photo.width, photo.height)).clip(0, 1)


def _coloured(metres: np.ndarray) -> np.ndarray:
    """Near is bright, far is dark, and sky is black."""
    is_sky = np.isinf(metres)
    nearness = -np.log(metres)
    far, near = np.percentile(nearness[~is_sky], COLOUR_SPREAD)
    levels = np.interp(nearness, (far, near + 1e-6), (24, 255)).astype(np.uint8)
    colours = cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)
    colours[is_sky] = 0
    return colours


def _normals(estimate: Estimate, photo: Photo) -> np.ndarray:
    camera = Camera(photo.width, photo.height, estimate.fov_x_degrees, to_world=np.eye(4))
    normals = camera.normals(estimate.inverse_depth).astype(np.float32)
    normals[estimate.is_sky] = 0
    return resize_nearest(normals, (photo.width, photo.height))
