"""A small ray-traced room of known depth, on which a downloaded model shows that it works."""

from dataclasses import dataclass

import numpy as np

from unflat_models.estimate import Estimate, half_width

FOV_X_DEGREES = 62.0
PITCH_DEGREES = -12.0
# The limits are wide. They catch a model that is misread or broken, and do not rank good ones.
LEAST_CORRELATION = 0.8
MOST_ABSREL = 0.25

# Metres, x right, y up, looking along -z. Boxes are two corners and a colour.
EYE = np.array([0.3, 1.5, 0.0])
LAMP = np.array([-0.8, 2.5, -1.8])
ROOM = np.array([[-2.2, 0.0, -7.0], [2.4, 2.8, 1.0]])
WOOD, PLASTER, TILE = (0.42, 0.24, 0.11), (0.85, 0.8, 0.7), (0.62, 0.55, 0.47)
BOXES = (
    ((-1.5, 0.68, -3.0), (-0.2, 0.75, -2.1), WOOD),  # a table and its legs
    *(((x, 0, z), (x + 0.07, 0.68, z + 0.07), WOOD) for x in (-1.47, -0.3) for z in (-2.97, -2.2)),
    ((-0.9, 0.75, -2.6), (-0.6, 1.05, -2.35), (0.7, 0.12, 0.08)),  # a box on it
    ((1.1, 0, -2.9), (1.9, 1.9, -2.3), (0.16, 0.3, 0.45)),  # a cupboard
    ((-0.2, 0, -5.4), (1.3, 0.45, -4.6), (0.2, 0.4, 0.2)),  # a bench and its back
    ((-0.2, 0, -5.6), (1.3, 0.95, -5.4), (0.2, 0.4, 0.2)),
    ((-1.6, 0, -7.0), (-0.7, 2.05, -6.95), WOOD),  # a door
    ((-2.2, 1.2, -5.5), (-2.16, 2.1, -4.1), (0.75, 0.5, 0.15)),  # a picture
)
TILE_METRES = 0.5
AMBIENT = 0.35


@dataclass(frozen=True)
class KnownScene:
    rgb: np.ndarray  # uint8 (h, w, 3)
    truth: Estimate


def _crossings(origins: np.ndarray, rays: np.ndarray, corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far along each ray (3, n) it enters and leaves each of a box's three slabs."""
    with np.errstate(divide="ignore", invalid="ignore"):
        low, high = ((corner[:, None] - origins) / rays for corner in corners.astype(np.float32))
    return np.minimum(low, high), np.maximum(low, high)


def _trace(origins: np.ndarray, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each ray, the distance in ray lengths to what it hits, that face's axis, and the box (-1 for the room)."""
    _, leave = _crossings(origins, rays, ROOM)
    distance, axis, hit = leave.min(axis=0), leave.argmin(axis=0), np.full(rays.shape[1], -1)
    for index, (*corners, _) in enumerate(BOXES):
        enter, leave = _crossings(origins, rays, np.array(corners))
        entry = enter.max(axis=0)
        nearer = (entry > 0) & (entry < leave.min(axis=0)) & (entry < distance)
        distance[nearer], axis[nearer], hit[nearer] = entry[nearer], enter[:, nearer].argmax(axis=0), index
    return distance, axis, hit


def render_room(width: int = 512, height: int = 384) -> KnownScene:
    pixel = 2 * half_width(FOV_X_DEGREES) / width
    right, up = np.meshgrid(
        (np.arange(width) - (width - 1) / 2) * pixel, ((height - 1) / 2 - np.arange(height)) * pixel
    )
    cos, sin = np.cos(np.radians(PITCH_DEGREES)), np.sin(np.radians(PITCH_DEGREES))
    rays = np.stack([right, up * cos + sin, up * sin - cos]).reshape(3, -1).astype(np.float32)
    eye, lamp = (place[:, None].astype(np.float32) for place in (EYE, LAMP))
    depth, axis, hit = _trace(eye, rays)  # the rays are one metre deep, so their lengths count depth
    points = eye + rays * depth * 0.999

    colour = np.array([*(box[2] for box in BOXES), PLASTER])[hit]
    floor = points[1] < 0.01
    tiles = points[::2, floor] / TILE_METRES
    colour[floor] = np.outer(np.where(np.floor(tiles).sum(axis=0) % 2, 1.0, 0.55), TILE)

    to_lamp = lamp - points
    reach = np.linalg.norm(to_lamp, axis=0)
    facing = np.take_along_axis(-np.sign(rays) * to_lamp, axis[None], axis=0)[0] / reach
    lit = _trace(points, to_lamp)[0] > 1
    light = AMBIENT * np.array([0.8, 1.1, 1.0])[axis] + lit * facing.clip(0) / (0.8 + 0.04 * reach**2)
    grain = np.random.default_rng(0).normal(1, 0.02, light.shape)
    rgb = (colour * (light * grain)[:, None]).clip(0, 1) ** (1 / 2.2) * 255

    truth = Estimate(
        inverse_depth=1 / depth.reshape(height, width),
        sky=np.zeros((height, width), np.float32),
        fov_x_degrees=FOV_X_DEGREES,
        up=np.array([0, cos, -sin], np.float32),
        model="truth",
    )
    return KnownScene(rgb.reshape(height, width, 3).astype(np.uint8), truth)


def fault(estimate: Estimate) -> str | None:
    """What is wrong with an estimate of render_room(), if anything."""
    height, width = estimate.inverse_depth.shape
    if estimate.is_sky.mean() > 0.5:
        return "it took a room for sky"
    found = estimate.inverse_depth[~estimate.is_sky]
    true = render_room(width, height).truth.inverse_depth[~estimate.is_sky]
    correlation = np.corrcoef(found, true)[0, 1] if np.ptp(found) > 0 else 0.0
    if not correlation >= LEAST_CORRELATION:
        return f"its depth does not follow the test scene's (correlation {correlation:.2f})"
    ratio = true / found
    absrel = np.abs(ratio / np.median(ratio) - 1).mean()
    if not absrel <= MOST_ABSREL:
        return f"it bends the test scene (depth {absrel:.0%} off)"
    return None
