"""Land and water out to the horizon, with detail that grows towards the origin. Water stands at a height of 0."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from unflat_models.training.scenes.modelling import materials, textures
from unflat_models.training.scenes.modelling.scene import Pose, Scene
from unflat_models.training.scenes.modelling.shapes import grid_faces
from unflat_models.training.scenes.photography.cameras import heading

RADIUS = 14000  # metres
FOREST = np.array([0.17, 0.26, 0.14])
Level = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Terrain:
    """A base level, with rolling hills on its dry parts and, from a distance on, ridged mountains."""

    def __init__(self, scene: Scene, level: Level, hills: float, peaks: float, peaks_from: float, cover: str) -> None:
        self.scene, self.rng = scene, scene.rng
        self._level, self._hills, self._peaks, self._peaks_from = level, hills, peaks, peaks_from
        self._fields = [textures.fractal_noise(scene.rng, 256, scene.rng.uniform(1.9, 2.3)) for _ in range(3)]
        # Three quarters of the spokes lie ahead, along +Y, where cameras look.
        angles = np.concatenate([np.linspace(0.2, math.pi - 0.2, 270), np.linspace(math.pi - 0.17, math.tau + 0.2, 70)])
        radius, angle = np.meshgrid(np.concatenate([[0], np.geomspace(1.5, RADIUS, 280)]), angles)
        x, y = radius * np.cos(angle), radius * np.sin(angle)
        grid = np.dstack([x, y, self.heights(x, y)])
        material, colour = materials.terrain(scene, cover)
        scene.instance(scene.mesh(grid, grid_faces(grid), material, True, self._colours(grid, colour)), Pose())
        if grid[..., 2].min() < 0:
            scene.shape(Pose(z=-1), (2 * RADIUS, 2 * RADIUS, 1), materials.water(scene))

    def _noise(self, field: int, x: np.ndarray, y: np.ndarray, metres: float) -> np.ndarray:
        columns, rows = ((each * 256 / metres).astype(np.float32) for each in (x, y))
        return cv2.remap(self._fields[field], columns, rows, cv2.INTER_CUBIC, None, cv2.BORDER_WRAP)

    def heights(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        distance, level = np.hypot(x, y), self._level(x, y)
        ridges = np.maximum(1.7 - np.abs(self._noise(0, x, y, 12000)) + 0.4 * self._noise(1, x, y, 16000), 0)
        ridges *= 1 - 0.13 * np.abs(self._noise(2, x, y, 2600))
        mountains = self._peaks * ridges * np.clip(distance / self._peaks_from - 0.6, 0, 1.3) ** 1.5
        hills = self._hills * (2.5 + self._noise(1, x, y, 1100)) * np.minimum(distance / 200, 1)
        bumps = min(self._hills, 5) * 0.04 * self._noise(2, x, y, 60)
        return level + mountains + np.clip(level / 1.5, 0, 1) * (hills + bumps)

    def height(self, x: float, y: float) -> float:
        return float(self.heights(np.array([[x]]), np.array([[y]]))[0, 0])

    def _colours(self, grid: np.ndarray, ground: np.ndarray) -> np.ndarray:
        """Patches of other growth and of forest, rock where it is steep, snow on high, and sand by the water."""
        rng, (x, y, z) = self.rng, np.moveaxis(grid, -1, 0)
        normals = np.cross(np.gradient(grid, axis=1), np.gradient(grid, axis=0))
        slope = np.hypot(normals[..., 0], normals[..., 1]) / (np.abs(normals[..., 2]) + 1e-9)
        patches, speckle = self._noise(0, x, y, 300), self._noise(2, y, x, 900)
        layers = [
            (rng.pick([rng.leaf(), rng.timber()]), 0.25 + 0.25 * patches),
            (FOREST, 3 * (self._noise(1, y, x, 2500) - rng.uniform(-1, 2)) * (np.hypot(x, y) > 350)),
            (np.array(rng.grey(0.3, 0.55)) * (1.06, 1, 0.92), 4 * (slope + 0.1 * speckle - rng.uniform(0.45, 0.9))),
            ((0.92, 0.93, 0.96), (z - rng.uniform(450, 2000) + 70 * speckle - 200 * slope) / 40),
            ((0.66, 0.6, 0.48), 2 - 3 * z),
        ]
        colours = np.broadcast_to(ground, grid.shape)
        for colour, share in layers:
            colours = colours + (np.asarray(colour) - colours) * np.clip(share, 0, 1)[..., None]
        return colours

    def scatter(self, count: int, nearest: float, farthest: float, afloat: bool = False) -> list[Pose]:
        """Those of so many places, mostly ahead, that are on land or else on water."""
        rng = self.rng
        angles = [rng.uniform(0.4, math.pi - 0.4) if rng.chance(0.85) else rng.angle() for _ in range(count + 1)]
        places = np.array([rng.log_uniform(nearest, farthest) * heading(angle, 0) for angle in angles])
        heights = self.heights(places[:, :1], places[:, 1:2])[:count, 0]
        return [
            Pose(x, y, max(z, 0), rng.angle())
            for (x, y, _), z in zip(places, heights, strict=False)
            if (z < -0.7 if afloat else z > 0.5)
        ]
