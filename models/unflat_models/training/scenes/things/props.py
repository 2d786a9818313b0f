"""Small things at their true size, and the clutter that they make."""

import math

import numpy as np

from unflat_models.training.rng import Colour
from unflat_models.training.scenes.modelling import materials, procedural, textures
from unflat_models.training.scenes.modelling.scene import WHITE, Pose, Scene
from unflat_models.training.scenes.modelling.shapes import grid_faces
from unflat_models.training.scenes.things import plants, thin

NOT_FIXTURES = "^(?!.*(plug|switch|socket|wall|hood|cooker|cooktop|rack|intercom|sign|detector|cctv|hanging|ceiling))"
INDOORS = "^(?!Doors|Vehicles|Exterior)"
# Each vessel's range of widths in metres, and of heights in widths.
VESSELS = {
    "bottle": ((0.05, 0.09), (2.4, 4)),
    "cup": ((0.06, 0.11), (0.8, 1.5)),
    "bowl": ((0.12, 0.3), (0.1, 0.5)),
    "vase": ((0.08, 0.2), (1.1, 2.4)),
    "cylinder": ((0.06, 0.14), (0.8, 2.2)),
    "bucket": ((0.12, 0.34), (0.7, 1.2)),
}


class Props:
    def __init__(self, scene: Scene, category: str = INDOORS) -> None:
        self.scene, self.rng = scene, scene.rng
        rng = scene.rng
        self.glaze, self.matt, self.metal = scene.paint(WHITE, 0.15), scene.paint(WHITE, 0.65), materials.metal(scene)
        self.covers = scene.atlas([materials.artwork(scene) for _ in range(10)])
        self.spines = scene.atlas([textures.spine(rng) for _ in range(rng.pick([3, 12, 30]))], 0.5)
        self.pages = scene.atlas([textures.page(rng) for _ in range(3)], 0.8)
        self.cloths = [materials.fabric(scene) for _ in range(3)]
        self.heaps = [procedural.lump(scene, cloth, 0.08) for cloth in self.cloths]
        self.greens = [plants.house_plant(scene), rng.pick([plants.house_plant, plants.flowers])(scene)]
        pools = [scene.assets.find(NOT_FIXTURES, each, (0.07, 0.65)) for each in (category, category, INDOORS)]
        self.models = [rng.pick(rng.pick(pools)) for _ in range(24)]

    def colour(self) -> Colour:
        rng = self.rng
        return rng.pick(
            [rng.colour(saturation=1), rng.colour(), rng.grey(0.8, 0.92), rng.grey(0.05, 0.3), rng.timber()]
        )

    def any(self, pose: Pose, size: float) -> None:
        """Something of at most about `size` metres."""
        fitting = [model for model in self.models if 0.25 * size < max(model.size) < 1.2 * size]
        if fitting and self.rng.chance(0.45):
            tint = self.rng.colour(darkest=0.4) if self.rng.chance(0.3) else WHITE
            self.scene.model(self.rng.pick(fitting), pose, self.rng.uniform(0.9, 1.1), tint)
        else:
            makers = [self.vessel, self.vessel, self.packet, self.packet, self.pile, self.pile, self.heap, self.plant]
            self.rng.pick(makers)(pose, size)

    def scatter(self, top: Pose, width: float, depth: float, fullness: float, size: float = 0.42) -> None:
        """Things on a surface, one to a cell, so that few pass through each other."""
        rng = self.rng
        columns, rows = max(1, round(width / 0.24)), max(1, round(depth / 0.26))
        cells = rng.permutation(columns * rows)[: rng.binomial(columns * rows, min(0.35 * fullness, 0.9))]
        for cell in cells[:30]:
            x = ((cell % columns + rng.uniform(0.3, 0.7)) / columns - 0.5) * width
            y = ((cell // columns + rng.uniform(0.3, 0.7)) / rows - 0.5) * depth
            self.any(top.at(x, y, yaw=rng.normal(0, 0.6)), size * rng.uniform(0.45, 1))

    def vessel(self, pose: Pose, size: float) -> None:
        rng = self.rng
        kind = rng.pick(list(VESSELS))
        wide = rng.uniform(*VESSELS[kind][0])
        high = min(wide * rng.uniform(*VESSELS[kind][1]), size)
        tint = self.colour()
        for number in range(rng.pick([1, 1, 3]) if wide < 0.1 else 1):
            place = pose.at(number * wide * 1.05, rng.normal(0, 0.03))
            self.scene.shape(place, (wide, wide, high), self.glaze, kind, tint=tint)
            if kind in ("bottle", "cylinder"):
                self.scene.shape(
                    place.at(z=0.15 * high), (1.03 * wide, 1.03 * wide, 0.36 * high), self.covers, "cylinder"
                )
        if kind == "cup" and rng.chance(0.4):  # pens or brushes
            for _ in range(rng.randint(2, 8)):
                tip = pose.point(rng.normal(0, 0.03), rng.normal(0, 0.03), rng.uniform(0.15, 0.24))
                self.scene.rod(pose.position, tip, 0.008, self.spines)

    def packet(self, pose: Pose, size: float) -> None:
        rng = self.rng
        wide, deep, high = size * rng.uniform((0.4, 0.2, 0.25), 0.95)
        if rng.chance(0.45):
            self.scene.shape(pose, (wide, deep, high), self.covers)
        else:
            tint = (0.66, 0.52, 0.36) if rng.chance(0.35) else self.colour()
            self.scene.shape(pose, (wide, deep, high), self.matt, rng.pick(["box", "pad"]), tint=tint)
            self.scene.shape(pose.at(0, -deep / 2, 0.35 * high), (0.4 * wide, 0.004, 0.3 * high), self.pages)

    def pile(self, pose: Pose, size: float) -> None:
        """Books or papers."""
        rng, z = self.rng, 0.0
        is_paper = rng.chance(0.45)
        for _ in range(rng.randint(1, 7)):
            thick = rng.uniform(0.002, 0.012) if is_paper else rng.uniform(0.012, 0.04)
            place = pose.at(rng.normal(0, 0.012), rng.normal(0, 0.012), z, rng.normal(0, 0.2))
            long = min(rng.uniform(0.21, 0.3), size)
            self.scene.shape(place, (0.7 * long, long, thick), self.pages if is_paper else self.covers)
            z += thick

    def heap(self, pose: Pose, size: float) -> None:
        self.scene.instance(self.rng.pick(self.heaps), pose.at(yaw=self.rng.angle()), 0.8 * size)

    def plant(self, pose: Pose, height: float) -> None:
        pot = min(0.35 * height, 0.4)
        self.scene.shape(pose, (pot, pot, pot), self.matt, self.rng.pick(["bucket", "vase", "cup"]), tint=self.colour())
        self.scene.instance(self.rng.pick(self.greens), pose.at(z=0.5 * pot, yaw=self.rng.angle()), height)

    def books(self, middle: Pose, width: float, depth: float, tallest: float) -> None:
        rng, x = self.rng, -width / 2
        are_binders = tallest > 0.32 and rng.chance(0.3)
        while x < width / 2 - 0.06:
            wide = 0.07 if are_binders else rng.uniform(0.015, 0.05)
            high = 0.31 if are_binders else min(rng.uniform(0.17, 0.29), tallest)
            self.scene.shape(middle.at(x + wide / 2, rng.normal(0, 0.012)), (wide - 0.003, depth, high), self.spines)
            x += wide + rng.uniform(0.05, 0.3) * rng.chance(0.04)

    def monitor(self, pose: Pose) -> None:
        scene, rng = self.scene, self.rng
        wide, tint = rng.uniform(0.38, 0.62), rng.pick([rng.grey(0.05, 0.15)] * 3 + [rng.grey(0.6, 0.85)])
        scene.shape(pose, (0.22, 0.18, 0.015), self.matt, "pad", tint=tint)
        scene.shape(pose.at(y=0.04), (0.06, 0.03, 0.3), self.matt, tint=tint)
        scene.shape(pose.at(z=0.12), (wide, 0.04, 0.62 * wide), self.matt, tint=tint)
        screen = self.covers if rng.chance(0.3) else self.glaze
        glass = WHITE if screen is self.covers else (0.06, 0.06, 0.07)
        scene.shape(pose.at(y=-0.003, z=0.135), (wide - 0.03, 0.04, 0.62 * wide - 0.03), screen, tint=glass)
        scene.shape(pose.at(y=-0.3, yaw=rng.normal(0, 0.1)), (0.44, 0.14, 0.02), self.matt, tint=tint)
        self.cable(pose.point(0, 0.06, 0.2), pose.point(rng.normal(0, 0.4), 0.25, -pose.z))

    def cable(self, start: np.ndarray, end: np.ndarray) -> None:
        thin.wire(self.scene, start, end, self.rng.uniform(0.03, 0.25), 0.009, self.metal)

    def garment(self, hook: Pose) -> None:
        """A coat, a towel or a bag that hangs from the pose."""
        rng = self.rng
        wide, long = rng.uniform(0.25, 0.5), rng.uniform(0.45, 1.1)
        around, down = np.meshgrid(np.linspace(0, math.tau, 41), np.linspace(0, 1, 9))
        folds = 1 + 0.2 * down * np.sin(rng.randint(5, 9) * around + 2 * down) + rng.normal(0, 0.02, down.shape)
        radius = np.minimum(0.05 + 7 * down, 1) * folds * wide / 2
        grid = np.dstack([radius * np.cos(around), 0.3 * radius * np.sin(around), -long * down])
        tints = np.broadcast_to(self.colour(), grid.shape)
        cloth = rng.pick([self.matt, self.matt, *self.cloths[:1]])
        self.scene.instance(self.scene.mesh(grid, grid_faces(grid), cloth, True, tints), hook)
