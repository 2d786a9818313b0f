"""The sky, as a light for Cycles and as the picture behind a render. A strip runs all round, from the horizon up."""

import math

import bpy
import cv2
import numpy as np

from unflat_models.imaging import resize_area
from unflat_models.training.rng import Rng, linear
from unflat_models.training.scenes.modelling.scene import Scene, new_image
from unflat_models.training.scenes.modelling.textures import fractal_noise
from unflat_models.training.scenes.photography.cameras import heading

STRIP_DEGREES = 42
STRIP_SIZE = (2560, 300)
WORLD_SIZE = (512, 256)  # enough for reflections in water and paint


def add_sky(scene: Scene, night: bool = False, brightness: float = 1) -> np.ndarray:
    """Light the scene by a sky and, on most days, a sun. Returns the sky's strip in linear colour."""
    rng = scene.rng
    weather = rng.pick(["photographed"] * 9 + ["blue"] * 4 + ["low cloud"] * 2 + ["white"] * 3 + ["dusk", "painted"])
    strip = _photographed(scene) if weather == "photographed" else _drawn(rng, weather)
    strip *= brightness * (rng.log_uniform(0.003, 0.06) if night else rng.log_uniform(0.7, 1.5)) / strip.mean()
    small = resize_area(strip, (WORLD_SIZE[0], 60))
    small = 0.7 * small + 0.3 * small.mean(axis=2, keepdims=True)  # white balance takes out some of the sky's colour

    world = bpy.context.scene.world
    world.use_nodes = True
    world.cycles.sampling_method = "NONE"
    nodes = world.node_tree.nodes
    texture = nodes.get("Environment Texture") or nodes.new("ShaderNodeTexEnvironment")
    texture.image = new_image(sample_sky(small, sphere_rays(WORLD_SIZE, 0), 1))
    world.node_tree.links.new(texture.outputs["Color"], nodes["Background"].inputs["Color"])
    if not night and rng.chance({"blue": 1, "white": 0.35, "low cloud": 0.4}.get(weather, 0.75)):
        is_low = weather == "dusk" or rng.chance(0.1)
        towards = heading(rng.angle(), -rng.uniform(4, 15) if is_low else -rng.uniform(18, 65))
        softness = 0.01 if rng.chance(0.7) else rng.uniform(0.05, 0.5)
        sun = scene.lamp("SUN", (0, 0, 0), brightness * rng.log_uniform(3.5, 17), softness, towards)
        sun.color = (1, 0.68, 0.4) if is_low else (1, 0.94, 0.84)
    burnt_out = weather == "white" or rng.chance(0.12)
    return strip * np.float32(rng.log_uniform(1.2, 4) if burnt_out else 1)


def _photographed(scene: Scene) -> np.ndarray:
    rng = scene.rng
    strip = linear(scene.assets.sky_strip(rng.pick(scene.assets.skies)) / np.float32(255))
    strip = np.roll(strip, rng.randint(0, strip.shape[1]), axis=1) ** np.float32(rng.uniform(0.8, 1.4))
    return strip * linear(rng.colour(saturation=0.15, darkest=0.9))


def _drawn(rng: Rng, weather: str) -> np.ndarray:
    """A gradient, with clouds on a plane above and heaped along the horizon."""
    horizon, zenith, cloud = {
        "blue": ((0.8, 0.88, 0.96), (rng.uniform(0.25, 0.5), rng.uniform(0.52, 0.68), 0.92), (1.1, 1.1, 1.1)),
        "low cloud": (rng.grey(0.7, 1), (0.55, 0.62, rng.uniform(0.65, 0.9)), rng.grey(0.5, 1)),
        "white": ((1, 1, 1), (0.93, 0.95, 1), rng.grey(0.9, 1)),
        "dusk": ((1, rng.uniform(0.5, 0.85), 0.35), rng.colour((0.55, 1.1), 0.8, 0.4), rng.colour((0.9, 1.1), 0.5)),
        "painted": (rng.colour(darkest=0.7), rng.colour(darkest=0.6), rng.colour(darkest=0.6)),
    }[weather]
    width, height = STRIP_SIZE
    up = np.radians(np.linspace(STRIP_DEGREES, 0, height, dtype=np.float32))[:, None]
    around = np.linspace(0, math.tau, width, endpoint=False, dtype=np.float32)
    low = np.exp(-up / rng.uniform(0.12, 0.4))[..., None]
    strip = np.repeat(linear(zenith) * (1 - low) + linear(horizon) * low, width, axis=1)

    noise = fractal_noise(rng, 512, rng.uniform(1.5, 1.9), rng.pick([1, 1, 3]))
    radius = rng.uniform(60, 160) / np.tan(up + 0.16)
    density = cv2.remap(
        noise, radius * np.cos(around), radius * np.sin(around), cv2.INTER_LINEAR, None, cv2.BORDER_WRAP
    )
    if weather == "painted":
        density = np.sin(rng.uniform(3, 12) * density + rng.uniform(0, 60) * up)
    if weather == "low cloud" or rng.chance(0.3):
        heaps = np.tile(noise[:height], (1, width // len(noise)))
        share = np.exp(-up / 0.15)
        density = (1 - share) * density + share * (heaps + rng.uniform(0.5, 2))
    cover = rng.uniform(-0.3, 3) if weather == "blue" else rng.uniform(-1.2, 0.8)
    opacity = np.clip((density - cover) * rng.uniform(0.7, 4), 0, 1)[..., None]
    lit = np.clip(
        0.9 + 0.45 * (density - cv2.blur(density, (9, 15), anchor=(4, 14))) - 0.15 * (density - cover), 0.3, 1.4
    )
    return (strip * (1 - opacity) + linear(cloud) * lit[..., None] * opacity).astype(np.float32)


def sphere_rays(size: tuple[int, int], yaw: float) -> np.ndarray:
    """The unit world rays, float32 (h, w, 3), of an equirectangular picture that is centred on a yaw."""
    across, down = ((np.arange(side, dtype=np.float32) + 0.5) / side - 0.5 for side in size)
    longitude, latitude = np.meshgrid(yaw - math.tau * across, -math.pi * down)
    return np.dstack([np.cos(longitude) * np.cos(latitude), np.sin(longitude) * np.cos(latitude), np.sin(latitude)])


def sample_sky(strip: np.ndarray, rays: np.ndarray, zoom: float) -> np.ndarray:
    """The sky's colour along float32 (h, w, 3) world rays. Zooming out keeps it sharp behind a long lens."""
    x, y, z = np.moveaxis(rays, -1, 0)
    height, width = strip.shape[:2]
    middle = math.atan2(y.mean(), x.mean())
    around = middle + zoom * ((np.arctan2(y, x) - middle + math.pi) % math.tau - math.pi)
    elevation = np.degrees(np.arctan2(np.maximum(z, 0), np.hypot(x, y)))
    columns, rows = (around / math.tau % 1) * (width - 1), (1 - zoom * elevation / STRIP_DEGREES) * (height - 1)
    sky = cv2.remap(
        strip, columns.astype(np.float32), rows.astype(np.float32), cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
    )
    overhead = np.clip(elevation / 35 - 1.3, 0, 1)[..., None]  # the strip is mirrored above its top, and fades there
    return sky + overhead * (strip[: height // 2 : 4, ::16].mean(axis=(0, 1)) - sky)
