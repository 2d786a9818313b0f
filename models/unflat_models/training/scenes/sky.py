"""The sky, as a light for Cycles and as the picture behind a render."""

import math

import bpy
import cv2
import numpy as np

from unflat_models.training.scenes.cameras import heading
from unflat_models.training.scenes.scene import Scene, linear, new_image

STRIP_DEGREES = 42


def add_sky(scene: Scene, night: bool = False, brightness: float = 1) -> np.ndarray:
    """Light the scene by a photographed sky and a sun. Returns the sky's strip in linear colour."""
    rng = scene.rng
    strip = linear(scene.assets.sky_strip(rng.pick(scene.assets.skies)) / np.float32(255))
    strip = np.roll(strip, rng.randint(0, strip.shape[1]), axis=1) ** np.float32(rng.uniform(0.7, 1.4))
    if rng.chance(0.2):  # overcast or clear: little but a gradient
        strip = 0.15 * strip + 0.85 * strip.mean(axis=1, keepdims=True)
    strip *= linear(rng.colour(saturation=0.2, darkest=0.9))
    strip *= brightness * (rng.log_uniform(0.003, 0.06) if night else rng.log_uniform(0.6, 1.6)) / strip.mean()
    low = cv2.resize(strip, (64, 8), interpolation=cv2.INTER_AREA)
    low = 0.6 * low + 0.4 * low.mean()  # a camera's white balance takes out some of the sky's colour

    world = bpy.context.scene.world
    world.use_nodes = True
    world.cycles.sampling_method = "NONE"
    nodes = world.node_tree.nodes
    texture = nodes.get("Environment Texture") or nodes.new("ShaderNodeTexEnvironment")
    texture.image = new_image(np.pad(low, ((8, 16), (0, 0), (0, 0)), "edge"))
    world.node_tree.links.new(texture.outputs["Color"], nodes["Background"].inputs["Color"])
    if not night and rng.chance(0.7):
        towards = heading(rng.angle(), -rng.uniform(8, 70))
        scene.lamp("SUN", (0, 0, 0), brightness * rng.log_uniform(1.5, 9), rng.log_uniform(0.01, 0.4), tuple(towards))
    return strip


def sample_sky(strip: np.ndarray, rays: np.ndarray, zoom: float) -> np.ndarray:
    """The sky's colour along float32 (h, w, 3) world rays. Zooming out keeps it sharp behind a long lens."""
    x, y, z = np.moveaxis(rays, -1, 0)
    height, width = strip.shape[:2]
    middle = np.arctan2(y.mean(), x.mean())
    around = middle + zoom * ((np.arctan2(y, x) - middle + math.pi) % math.tau - math.pi)
    above = zoom * np.degrees(np.arctan2(z, np.hypot(x, y))) / STRIP_DEGREES
    columns, rows = (around / math.tau + 0.5) * width, (1 - above) * (height - 1)
    return cv2.remap(
        strip, columns.astype(np.float32), rows.astype(np.float32), cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
    )
