"""A ray-traced room to make panoramas of. Axes are a camera's: x right, y up, looking along -z."""

import numpy as np
from PIL import Image

EYE_HEIGHT = 1.5
ROOM = ((-2.0, -EYE_HEIGHT, -4.0), (3.0, 1.2, 3.5))
# One stands ahead, one across the join behind the camera, and one reaches to just beside the pole below it.
BOXES = (
    ((-0.8, -1.5, -2.6), (0.1, -0.2, -2.0)),
    ((-0.3, -1.5, 1.8), (0.5, 0.3, 2.2)),
    ((0.1, -1.5, -0.4), (0.9, -1.0, 0.4)),
)
SKY = (120, 165, 225)
CORNER_TURN = 0.3  # radians to the left


def sphere_rays(width, height):
    longitude = ((np.arange(width) + 0.5) / width - 0.5) * 2 * np.pi
    latitude = (0.5 - (np.arange(height) + 0.5) / height)[:, None] * np.pi + 1e-9  # no ray lies in a wall's plane
    level = np.cos(latitude)
    return np.stack(np.broadcast_arrays(level * np.sin(longitude), np.sin(latitude), -level * np.cos(longitude)), -1)


def trace(rays, roofless=False):
    """uint8 colours, and the distance along each unit ray: inf where it leaves through the missing roof."""
    distance = np.maximum(*(np.divide(corner, rays) for corner in ROOM)).min(axis=-1)
    is_sky = roofless & (rays[..., 1] * distance > ROOM[1][1] - 1e-6)
    tint = np.full(rays.shape, (150.0, 140, 120))
    for number, box in enumerate(BOXES):
        low, high = (np.divide(corner, rays) for corner in box)
        enters, leaves = np.minimum(low, high).max(axis=-1), np.maximum(low, high).min(axis=-1)
        is_hit = (enters > 0) & (enters < leaves) & (enters < distance)
        distance[is_hit], tint[is_hit] = enters[is_hit], np.roll((190, 70, 70), number)
    points = rays * distance[..., None]
    pattern = np.sin(points @ np.array([[5, 2, 3], [3, 6, -2], [-2, 3, 5]]) + 1) * 30
    colours = np.where(is_sky[..., None], SKY + 25 * np.sin(7 * rays), tint + pattern)
    return colours.astype(np.uint8), np.where(is_sky, np.inf, distance).astype(np.float32)


def write_sphere(folder, width=512, roofless=False):
    """Gives the PNG. Beside it is the true distance, as .npy."""
    colours, distance = trace(sphere_rays(width, width // 2), roofless)
    Image.fromarray(colours).save(folder / "sphere.png")
    np.save(folder / "sphere.npy", distance)
    return folder / "sphere.png"


def write_corner(folder, width=112, height=128):
    """The same for an ordinary photo of its far left corner, with a focal length of 0.9 heights."""
    rows, columns = np.mgrid[:height, :width] + 0.5
    x, y = (columns - width / 2) / (0.9 * height), (height / 2 - rows) / (0.9 * height)
    cosine, sine = np.cos(CORNER_TURN), np.sin(CORNER_TURN)
    colours, depth = trace(np.dstack([x * cosine - sine, y, -x * sine - cosine]))
    Image.fromarray(colours).save(folder / "corner.png")
    np.save(folder / "corner.npy", depth)
    return folder / "corner.png"
