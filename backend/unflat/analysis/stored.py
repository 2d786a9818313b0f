"""An Analysis as the bytes that the add-on keeps in a .blend. Every later release must go on reading each version."""

import io
import json
from dataclasses import astuple, replace

import numpy as np
from PIL.PngImagePlugin import PngImageFile
from unflat_models.base import UnflatError
from unflat_models.estimate import Estimate
from unflat_models.matting import sides
from unflat_models.projection import Fisheye, panorama_of

from unflat.analysis import MAX_ESTIMATE_SIDE, Analysis
from unflat.archives import pack, unpack
from unflat.photo.camera_depth import KEPT_SIDE, CameraDepth
from unflat.photo.window import Window
from unflat.textures import png_bytes

VERSION, PANORAMA_VERSION, CAMERAS_VERSION = 1, 2, 3  # the oldest that does not misread what is stored
SMALLEST_WINDOW = 0.05  # of a side
MAX_COVERAGE_SIDE = 8192
MAX_BYTES = 8 * MAX_ESTIMATE_SIDE**2 + MAX_COVERAGE_SIDE**2


def store(analysis: Analysis) -> bytes:
    estimate = analysis.estimate
    facts = {
        "version": VERSION,
        "width": analysis.width,
        "height": analysis.height,
        "photo_fov_x_degrees": float(analysis.fov_x_degrees),
        "fov_from": analysis.fov_from,
        "fov_x_degrees": float(estimate.fov_x_degrees),
        "up": estimate.up.tolist(),
        "model": estimate.model,
        "lens_response": float(estimate.lens_response),
        "measured": estimate.measured,
        "window": astuple(analysis.window),
        "half": astuple(analysis.half),
    }
    if estimate.panorama:
        facts |= {"version": PANORAMA_VERSION, "panorama": astuple(estimate.panorama)}
    if isinstance(estimate.panorama, Fisheye) or analysis.pitch_degrees is not None:
        facts |= {"version": CAMERAS_VERSION, "pitch_degrees": analysis.pitch_degrees}
    if estimate.axes is not None:
        facts["axes"] = estimate.axes.tolist()
    sky = np.rint(estimate.sky * 255).astype(np.uint8)
    members: dict[str, np.ndarray | bytes] = {"inverse_depth": estimate.inverse_depth, "sky": sky}
    if analysis.coverage is not None:
        facts["sides_version"] = sides.VERSION
        members["coverage"] = png_bytes(analysis.coverage)
    if analysis.camera_depth is not None:
        facts["camera_depth_has_true_zero"] = analysis.camera_depth.has_true_zero
        members["camera_depth"] = analysis.camera_depth.disparity
    return pack({"facts": facts, **members})


def restore(data: bytes) -> Analysis:
    """The bytes may come from a stranger's file, so nothing in them is trusted."""
    try:
        members = unpack(data, MAX_BYTES)
        facts = json.loads(members["facts"].tobytes())
        if facts["version"] > CAMERAS_VERSION:
            raise UnflatError("This photo was imported by a newer Unflat. Update the add-on to adjust it.")
        estimate = Estimate(
            inverse_depth=members["inverse_depth"].astype(np.float32),
            sky=members["sky"].astype(np.float32) / 255,
            fov_x_degrees=float(facts["fov_x_degrees"]),
            up=np.array(facts["up"], np.float32).reshape(3),
            model=str(facts["model"]),
            lens_response=float(facts["lens_response"]),
            measured=bool(facts["measured"]),
        )
        if "axes" in facts:
            estimate = replace(estimate, axes=np.array(facts["axes"], float).reshape(3, 3))
        if "panorama" in facts:
            projection, *angles = facts["panorama"]
            estimate = estimate.of_panorama(panorama_of(projection, *map(float, angles)))
        size = int(facts["width"]), int(facts["height"])
        window, half = (Window(*map(float, facts.get(name, ()))) for name in ("window", "half"))
        lens = float(facts["photo_fov_x_degrees"]), str(facts["fov_from"])
        analysis = Analysis(estimate, *size, *lens, window=window, half=half)
        if facts.get("pitch_degrees") is not None:
            analysis = replace(analysis, pitch_degrees=float(facts["pitch_degrees"]))
        if facts.get("sides_version") == sides.VERSION:  # any other coverage is found again
            analysis = replace(analysis, coverage=decoded_coverage(members["coverage"].tobytes()))
        if "camera_depth" in members:
            depth = CameraDepth(members["camera_depth"].astype(np.float32), bool(facts["camera_depth_has_true_zero"]))
            analysis = replace(analysis, camera_depth=depth)
        if _is_sound(analysis) and _is_sound_guide(analysis.camera_depth):
            return analysis
    except (KeyError, OSError, OverflowError, SyntaxError, TypeError, ValueError):
        pass
    raise UnflatError("The depth stored with this photo is damaged. Import the photo again.")


def decoded_coverage(png: bytes) -> np.ndarray:
    image = PngImageFile(io.BytesIO(png))
    if image.mode != "L" or max(image.size) > MAX_COVERAGE_SIDE:
        raise ValueError("not a coverage map")
    return np.array(image)


def _is_sound_guide(depth: CameraDepth | None) -> bool:
    if depth is None:
        return True
    values = depth.disparity
    has_shape = values.ndim == 2 and max(values.shape) <= KEPT_SIDE
    return bool(has_shape and np.isfinite(values).all() and (values.min() > 0 or not depth.has_true_zero))


def _is_sound(analysis: Analysis) -> bool:
    estimate = analysis.estimate
    inverse = estimate.inverse_depth
    has_shape = inverse.ndim == 2 and inverse.shape == estimate.sky.shape and min(analysis.width, analysis.height) > 0
    has_depth = inverse.min() > 0 and inverse.max() < np.inf and 0 <= estimate.sky.min() <= estimate.sky.max() <= 1
    has_lens = 0 < estimate.fov_x_degrees < 180 and 0 < analysis.fov_x_degrees < 180
    if estimate.panorama:
        has_lens = estimate.panorama.is_sound and analysis.fov_x_degrees == estimate.panorama.degrees
    has_up = abs(np.linalg.norm(estimate.up) - 1) < 0.01 and abs(analysis.pitch_degrees or 0) <= 90
    if estimate.axes is not None:  # square, but for a lens that stretches their last column
        has_up = has_up and np.allclose((estimate.axes.T @ estimate.axes)[:2], np.eye(3)[:2], atol=0.01)
        has_up = has_up and 0.1 < np.linalg.det(estimate.axes) < 10
    for window in (analysis.window, analysis.half):
        has_window = window.left >= 0 and window.right <= 1 and window.top >= 0 and window.bottom <= 1
        has_shape = has_shape and has_window and min(window.extent) >= SMALLEST_WINDOW
    return bool(has_shape and has_depth and has_lens and has_up and abs(estimate.lens_response) < 10)
