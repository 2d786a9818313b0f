"""Where the camera stood: the scene is levelled, put on its floor and given its size."""

import logging
import math
from dataclasses import dataclass, replace

import numpy as np
from unflat_models.base import UnflatError
from unflat_models.estimate import Estimate
from unflat_models.imaging import Size, fit_size, pixel_at, pixel_centres, resize_nearest, size_of
from unflat_models.room import UP, Room

from unflat.geometry.camera import Camera
from unflat.geometry.options import SceneOptions

ALL_SKY = "The picture is all sky: there is nothing in it to build a scene from."
EYE_HEIGHT = 1.6  # metres
FAR_LIMIT = 24  # times the subject's distance, that estimated depth never passes
SURVEY_SIZE = 96  # pixels along the longer side: the floor and the subject are large
FLOOR_TILT = math.radians(20)  # the most that a floor may disagree with the estimated up vector
FLOOR_ROUGHNESS = math.radians(25)  # the most that a floor pixel's normal may differ from the floor's
FLOOR_THICKNESS = 0.04  # of the camera's height above it
FLOOR_SHARE = 0.025  # of the picture, at least
FLOOR_TRIALS = 32
# Degrees down, the likeliest first. Past these and FLOOR_TILT, a wall seen from below would pass for a floor.
OTHER_PITCHES = (20, -20, 40)
PITCHED_FLOOR_SHARE = 0.05  # clutter lines up into smaller false floors at one pitch or another
SUNKEN_SHARE = 0.03  # of the picture, at most, may lie well below a floor

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Placement:
    camera: Camera
    inverse_depth: np.ndarray  # float32 (h, w), 1/metres, final; meaningless outside `solid`
    solid: np.ndarray  # bool (h, w): neither sky nor transparent
    sky: np.ndarray  # bool (h, w)
    subject_distance: float  # metres along the view axis
    up: np.ndarray  # (3,), in camera axes, whether or not the scene is levelled
    measured: bool
    fixed: np.ndarray  # bool (h, w): the artist's own
    room: Room | None = None  # in units of the subject's distance, unless the depth's strength has left it behind


@dataclass(frozen=True)
class Floor:
    up: np.ndarray  # (3,), unit length, in camera axes
    below: float  # how far under the camera it lies


def place_estimate(size: Size, estimate: Estimate, opaque: np.ndarray | None, options: SceneOptions) -> Placement:
    """`size` is the photo's; `opaque` is a bool map at the estimate's size, for a photo with transparency."""
    camera = Camera.of(estimate, size)
    sky = estimate.is_sky
    if opaque is not None:
        # The artist's own outline outranks the network's guess, but a hole in a measured map has no depth.
        is_cut_out = not (estimate.measured or estimate.panorama)  # a panorama is clear only where no lens saw
        sky = sky & opaque & (estimate.is_fixed if is_cut_out else True)
    solid = ~sky if opaque is None else opaque & ~sky
    if not solid.any():
        raise UnflatError(ALL_SKY)

    survey = fit_size(size_of(solid), SURVEY_SIZE)
    uv = pixel_centres(survey, size_of(solid))
    coarse, coarse_solid = resize_nearest(estimate.inverse_depth, survey), resize_nearest(solid, survey)
    if coarse_solid.any():
        subject = _subject_inverse_depth(coarse, coarse_solid)
    else:
        subject = float(np.median(estimate.inverse_depth[solid]))
    guesses = [(estimate.up, FLOOR_SHARE)]
    if estimate.measured:  # nothing but its floor tells how the camera was held
        guesses += [(_up_at(pitch), PITCHED_FLOOR_SHARE) for pitch in OTHER_PITCHES]
    floors = (_find_floor(camera, uv, coarse / subject, coarse_solid, up, share) for up, share in guesses)
    room = estimate.room
    is_turned = room is not None and options.shell
    if room and (is_turned or (room.is_floor_seen and not estimate.measured)):  # measured walls may truly lean
        floor: Floor | None = Floor(room.axes[UP], room.camera_height * subject)
    else:
        floor = next(filter(None, floors), None)
    inverse_depth = estimate.inverse_depth if estimate.measured else _drawn_in(estimate.inverse_depth, subject)
    inverse_depth = _strengthened(inverse_depth, subject, options.depth_strength)

    scale = 1.0
    if options.known_distance is not None:
        scale = _scale_from_distance(camera, inverse_depth, solid, options.known_distance)
    elif options.camera_height is not None and floor is not None:
        scale = options.camera_height * subject / floor.below
    elif options.camera_height is not None:
        log.warning("No floor was found, so the camera's height cannot set the size. Give two points' distance.")
    height = (options.camera_height or EYE_HEIGHT) if floor is None else floor.below / subject * scale
    is_level = estimate.panorama is not None and not estimate.measured  # its horizon outranks sloping ground
    up = estimate.up if floor is None or is_level or estimate.is_up_known else floor.up
    to_world = _camera_to_world(up if options.level else np.array([0.0, 1.0, 0.0]), height)
    if room and is_turned:
        to_world[:3, :3] = room.axes
    if scale != 1:
        inverse_depth = inverse_depth / np.float32(scale)
    camera = replace(camera, to_world=to_world)
    room = room.scaled(subject) if room and options.depth_strength == 1 else None
    return Placement(camera, inverse_depth, solid, sky, scale / subject, up, estimate.measured, estimate.is_fixed, room)


def _subject_inverse_depth(inverse_depth: np.ndarray, solid: np.ndarray) -> float:
    """The subject is taken to be among the nearer things towards the middle of the picture."""
    off_centre = np.square(pixel_centres(size_of(solid))[solid] - 0.5).sum(axis=1)
    values = inverse_depth[solid]
    nearest_first = np.argsort(-values, kind="stable")
    weight = np.cumsum(np.exp(-off_centre / 0.08)[nearest_first])
    return float(values[nearest_first[np.searchsorted(weight, 0.3 * weight[-1])]])


def _strengthened(inverse_depth: np.ndarray, subject: float, strength: float) -> np.ndarray:
    if strength == 1:
        return inverse_depth
    relative = inverse_depth / np.float32(subject)
    straight = 1 + strength * (relative - 1)  # keeps planes flat
    if strength > 1:  # the straight rule would send far things past infinity
        straight = np.where(relative < 1, np.maximum(np.minimum(relative, 1) ** strength, relative / 100), straight)
    return (straight * subject).astype(np.float32)


def _drawn_in(inverse_depth: np.ndarray, subject: float) -> np.ndarray:
    """A soft knee from half the far limit on. No move tells a horizon from there, and a viewer can show it all."""
    limit = np.float32(subject / FAR_LIMIT)
    return np.where(inverse_depth < 2 * limit, limit + np.square(inverse_depth) / (4 * limit), inverse_depth)


def _up_at(pitch_degrees: float) -> np.ndarray:
    """For a camera that looks down by this much."""
    pitch = math.radians(pitch_degrees)
    return np.array([0, math.cos(pitch), math.sin(pitch)], np.float32)


def _find_floor(
    camera: Camera, uv: np.ndarray, inverse_depth: np.ndarray, solid: np.ndarray, up: np.ndarray, least_share: float
) -> Floor | None:
    """The largest nearly level plane under the camera that has next to nothing beneath it.

    This is RANSAC with evenly spaced samples in place of random ones, each refitted to its inliers.
    """
    points = camera.unproject(uv, 1 / inverse_depth)[solid].astype(np.float64)
    normals = camera.normals(inverse_depth)[solid]
    facing_up = (_dot(normals, up) > math.cos(FLOOR_TILT + FLOOR_ROUGHNESS / 2)) & (_dot(points, up) < 0)
    candidates, candidate_normals = points[facing_up], normals[facing_up]
    least = max(least_share * solid.size, 8)
    if len(candidates) < least:
        return None

    best, best_support = None, least
    for start in np.linspace(0, len(candidates) - 1, FLOOR_TRIALS).astype(int):
        guess = candidate_normals[start] if start % 2 else up
        plane = guess / min(candidates[start] @ guess, -1e-9)  # points on it have `point @ plane == 1`
        for thickness in (2 * FLOOR_THICKNESS, FLOOR_THICKNESS, FLOOR_THICKNESS / 2):
            on_plane = candidates[np.abs(_dot(candidates, plane) - 1) < thickness]
            # Fitted in inverse depth, so that the far end of the floor does not outweigh the near.
            depth = camera.depth_of(on_plane)
            rays = on_plane / depth[:, None]
            plane = np.linalg.solve(rays.T @ rays + 1e-9 * np.eye(3), _dot(rays.T, 1 / depth))
        below = 1 / max(float(np.linalg.norm(plane)), 1e-12)
        floor = Floor(-plane * below, below)
        lies_on = np.abs(_dot(candidates, plane) - 1) < FLOOR_THICKNESS
        support = np.count_nonzero(lies_on & (_dot(candidate_normals, floor.up) > math.cos(FLOOR_ROUGHNESS)))
        if support > best_support and floor.up @ up > math.cos(FLOOR_TILT):
            sunken = np.count_nonzero(_dot(points, plane) > 1 + 5 * FLOOR_THICKNESS)
            if sunken < max(SUNKEN_SHARE * solid.size, support / 4):
                best, best_support = floor, support
    return best


def _dot(rows: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """Not `@`, which waits each time for all of OpenBLAS's threads, and so for any core that Blender is using."""
    return np.einsum("ij,j", rows, vector)


def _scale_from_distance(
    camera: Camera, inverse_depth: np.ndarray, solid: np.ndarray, known: tuple[float, float, float, float, float]
) -> float:
    ends = np.reshape(known[:4], (2, 2))
    pixels = [pixel_at(size_of(solid), u, v) for u, v in ends]
    if not all(solid[pixel] for pixel in pixels):
        raise UnflatError("An end of the known distance lies on the sky or on a transparent part of the photo.")
    first, second = camera.unproject(ends, np.array([1 / inverse_depth[pixel] for pixel in pixels]))
    return known[4] / float(np.linalg.norm(first - second))


def _camera_to_world(up: np.ndarray, height: float) -> np.ndarray:
    up = up.astype(np.float64) / np.linalg.norm(up.astype(np.float64))
    right = np.cross([0.0, 0.0, -1.0], up)
    if np.linalg.norm(right) < 0.1:  # looking straight down or up, the picture's own right is the steadier guide
        right = np.array([1.0, 0.0, 0.0]) - up[0] * up
    right /= np.linalg.norm(right)
    to_world = np.eye(4)
    to_world[:3, :3] = right, np.cross(up, right), up
    to_world[2, 3] = height
    return to_world
