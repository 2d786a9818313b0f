"""Furniture built from boxes, and the clutter that lies on it."""

import math

from unflat_models.training.scenes import materials, procedural
from unflat_models.training.scenes.assets import Model
from unflat_models.training.scenes.scene import Pose, Scene, Triple


class Furnisher:
    """Builds in a few materials that it chooses once, so that a scene's furniture matches."""

    def __init__(self, scene: Scene, untidiness: float) -> None:
        self.scene, self.rng, self.untidiness = scene, scene.rng, untidiness
        rng = scene.rng
        self.boards = [materials.board(scene) for _ in range(3)]
        self.metal = materials.metal(scene)
        self.covers = [materials.printed(scene) for _ in range(5)]
        self.covers += [scene.paint(rng.pick([rng.colour(), rng.grey(), rng.timber()])) for _ in range(7)]
        small = scene.assets.find("^(?!.*(plug|switch|socket))", "^(?!Doors|Vehicles)", (0.1, 0.6))
        self.small = [rng.pick(small) for _ in range(14)]
        self.lumps = [procedural.lump(scene, materials.fabric(scene), 0.06) for _ in range(2)]

    def model(self, model: Model, pose: Pose, force: bool = False) -> bool:
        """Place a model if there is room, with clutter on it if it has a top."""
        if not self.scene.claim(pose, model.size, force):
            return False
        tint = self.rng.colour(saturation=0.6, darkest=0.4) if self.rng.chance(0.3) else (1, 1, 1)
        self.scene.model(model, pose, tint=tint)
        if any(word in model.name.lower() for word in ("table", "desk", "cabinet", "bed", "island", "chest")):
            self.clutter(pose.at(z=model.top), 0.75 * model.size[0], 0.7 * model.size[1])
        return True

    def prop(self, pose: Pose, size: float) -> None:
        """Any small thing, about `size` metres long."""
        rng, scene = self.rng, self.scene
        if rng.chance(0.55):
            model = rng.pick(self.small)
            scene.model(model, pose, min(1.3, 1.4 * size / max(model.size)))
        elif rng.chance(0.15):
            procedural.plant(scene, rng.pick(self.lumps), pose, size)
        else:
            kind = rng.pick(["box"] * 6 + ["cylinder", "cylinder", "ball", "cone"])
            wide = size * rng.uniform(0.3, 1)
            deep, high = size * rng.uniform(0.3, 1) if kind == "box" else wide, size * rng.log_uniform(0.1, 1.1)
            scene.shape(pose, (wide, deep, wide if kind == "ball" else high), rng.pick(self.covers), kind)

    def clutter(self, top: Pose, width: float, depth: float) -> None:
        rng = self.rng
        for _ in range(min(rng.poisson(self.untidiness * 6 * width * depth), 14)):
            pose = top.at(rng.uniform(-0.5, 0.5) * width, rng.uniform(-0.5, 0.5) * depth, yaw=rng.normal(0, 0.7))
            self.prop(pose, rng.uniform(0.12, 0.42))

    def table(self, pose: Pose, size: Triple, style: int = 0) -> None:
        width, depth, height = size
        self.scene.shape(pose.at(z=height - 0.035), (width, depth, 0.035), self.boards[style])
        for x in (-1, 1):
            for y in (-1, 1):
                leg = pose.at(x * (width / 2 - 0.06), y * (depth / 2 - 0.06))
                self.scene.shape(leg, (0.04, 0.04, height - 0.035), self.boards[style] if style else self.metal)
        self.clutter(pose.at(z=height), 0.85 * width, 0.75 * depth)

    def cabinet(self, pose: Pose, size: Triple, style: int = 1) -> None:
        width, depth, height = size
        self.scene.shape(pose, (width, depth - 0.04, height - 0.03), self.boards[style])
        self.scene.shape(pose.at(z=height - 0.03), (width, depth, 0.03), self.boards[style - 1])
        columns, rows = max(1, round(width / 0.55)), self.rng.pick([1, 1, 2, 3])
        wide, high = width / columns, (height - 0.12) / rows
        for column in range(columns):
            for row in range(rows):
                door = pose.at((column + 0.5) * wide - width / 2, 0.01 - depth / 2, 0.08 + row * high)
                self.scene.shape(door, (wide - 0.015, 0.02, high - 0.015), self.boards[style])
                self.scene.shape(door.at(y=-0.025, z=0.7 * high), (0.12, 0.015, 0.015), self.metal)
        self.clutter(pose.at(z=height), 0.9 * width, 0.6 * depth)

    def shelves(self, pose: Pose, size: Triple) -> None:
        rng, scene = self.rng, self.scene
        width, depth, height = size
        material, levels = rng.pick([*self.boards, self.metal]), max(1, round(height / rng.uniform(0.35, 0.6)))
        for side in (-1, 1):
            scene.shape(pose.at(side * width / 2), (0.025, depth, height), material)
        gap = height / levels
        for level in range(levels + 1):
            scene.shape(pose.at(z=level * gap), (width, depth, 0.025), material)
            books, x = rng.chance(0.5), 0.06 - width / 2
            while level < levels and x < width / 2 - 0.1:
                place, wide = pose.at(x, z=level * gap + 0.025), rng.uniform(0.03, 0.09)
                if books:
                    scene.shape(place, (wide, 0.7 * depth, gap * rng.uniform(0.5, 0.8)), rng.pick(self.covers))
                else:
                    self.prop(place.at(0.05), 0.65 * gap)
                x += wide + 0.3 * rng.chance(0.12) if books else rng.uniform(0.25, 0.6)

    def seats(self, table: Pose, size: Triple, chair: Model, sides: tuple[float, ...] = (0, math.pi)) -> None:
        count = max(1, int(size[0] / 0.7))
        for side in sides:
            for seat in range(count):
                if self.rng.chance(0.85):
                    x, y = (seat + 0.5 - count / 2) * size[0] / count, size[1] / 2 + self.rng.uniform(-0.05, 0.3)
                    place = table.at(yaw=side).at(x, y, yaw=self.rng.normal(0, 0.15))
                    self.scene.claim(place, chair.size, force=True)
                    self.scene.model(chair, place)

    def railing(self, pose: Pose, length: float, height: float) -> None:
        gap, bar = self.rng.log_uniform(0.12, 1.5), self.rng.log_uniform(0.015, 0.08)
        material = self.rng.pick([self.metal, self.boards[0]])
        for post in range(min(int(length / gap) + 1, 120)):
            self.scene.shape(pose.at(post * gap - length / 2), (bar, 0.03, height), material)
        for share in (0.3, 0.95):
            self.scene.shape(pose.at(z=share * height), (length, 0.04, 0.04), material)

    def stairs(self, pose: Pose, width: float, steps: int) -> None:
        for step in range(steps):
            self.scene.shape(pose.at(y=0.28 * (step - steps / 2)), (width, 0.28, 0.17 * (step + 1)), self.boards[2])
