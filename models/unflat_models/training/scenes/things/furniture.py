"""Furniture built from simple solids, with clutter on it."""

import math

import numpy as np

from unflat_models.training.scenes.assets import Model
from unflat_models.training.scenes.modelling import materials, procedural
from unflat_models.training.scenes.modelling.scene import WHITE, Pose, Scene, Triple
from unflat_models.training.scenes.things import thin
from unflat_models.training.scenes.things.props import INDOORS, Props

HAS_A_TOP = ("table", "desk", "cabinet", "island", "chest", "dresser", "workbench", "stand")


class Furnisher:
    """Builds in a few materials that it chooses once, so that a scene's furniture matches."""

    def __init__(self, scene: Scene, untidiness: float, category: str = INDOORS) -> None:
        self.scene, self.rng, self.untidiness = scene, scene.rng, untidiness
        self.boards = [materials.board(scene) for _ in range(3)]
        self.props = Props(scene, category)
        self.metal = self.props.metal

    def model(self, model: Model, pose: Pose) -> bool:
        """Place a model if there is room, with clutter on it if it has a top."""
        if not self.scene.claim(pose, model.size):
            return False
        tint = self.rng.colour(saturation=0.6, darkest=0.3) if self.rng.chance(0.35) else WHITE
        self.scene.model(model, pose, tint=tint)
        if any(word in model.name.lower() for word in HAS_A_TOP):
            self.clutter(pose.at(z=model.top), 0.75 * model.size[0], 0.7 * model.size[1])
        return True

    def clutter(self, top: Pose, width: float, depth: float) -> None:
        self.props.scatter(top, width, depth, self.untidiness * self.rng.uniform(0.6, 1.7))

    def table(self, pose: Pose, size: Triple, style: int = 0) -> None:
        width, depth, height = size
        self.scene.shape(pose.at(z=height - 0.035), (width, depth, 0.035), self.boards[style])
        base_material, leg = (self.boards[style], 0.06) if style else (self.metal, 0.035)
        self.scene.shape(pose.at(z=height - 0.035 - leg), (width - 0.14, depth - 0.14, leg), base_material)
        for x in (-1, 1):
            for y in (-1, 1):
                foot = pose.at(x * (width / 2 - 0.06), y * (depth / 2 - 0.06))
                self.scene.shape(foot, (leg, leg, height - 0.035), base_material)
        self.clutter(pose.at(z=height), 0.88 * width, 0.8 * depth)

    def desk(self, pose: Pose, size: Triple) -> None:
        rng, (width, depth, height) = self.rng, size
        self.table(pose, size)
        for x in rng.pick([(0,), (-0.28, 0.28), (0.2,)]):
            self.props.monitor(pose.at(x, 0.18 * depth, height, rng.normal(-x, 0.15)))
        if rng.chance(0.6):
            self.cabinet(pose.at(rng.pick([-1, 1]) * (width / 2 - 0.33)), (0.42, 0.8 * depth, 0.6), bare=True)
        if rng.chance(0.25):  # a cubicle's screen
            self.scene.shape(pose.at(y=depth / 2), (width, 0.04, rng.uniform(1.1, 1.6)), self.props.cloths[0])

    def cabinet(self, pose: Pose, size: Triple, style: int = 1, bare: bool = False) -> None:
        scene, (width, depth, height) = self.scene, size
        scene.shape(pose, (width, depth - 0.04, height - 0.03), self.boards[style], tint=(0.9, 0.9, 0.9))
        scene.shape(pose.at(z=height - 0.03), (width + 0.01, depth, 0.03), self.boards[style - 1])
        columns, is_panelled = max(1, round(width / 0.52)), self.rng.chance(0.4)
        wide = width / columns
        for column in range(columns):
            rows = self.rng.pick([1, 1, 2, 4]) if pose.z == 0 else 1
            high = (height - 0.11) / rows
            for row in range(rows):
                door = pose.at((column + 0.5) * wide - width / 2, 0.01 - depth / 2, 0.07 + row * high)
                scene.shape(door, (wide - 0.012, 0.02, high - 0.012), self.boards[style])
                if is_panelled and high > 0.25:
                    scene.shape(door.at(y=-0.01, z=0.06), (wide - 0.13, 0.02, high - 0.13), self.boards[style])
                handle = (0.014, 0.014, 0.12) if rows == 1 else (0.14, 0.014, 0.014)
                side = (rows == 1) * (0.5 - column % 2) * (wide - 0.1)
                scene.shape(door.at(side, -0.035, 0.55 * high), handle, self.metal)
        if not bare:
            self.clutter(pose.at(z=height), 0.9 * width, 0.7 * depth)

    def shelves(self, pose: Pose, size: Triple) -> None:
        """A bookcase, or an open rack on four posts."""
        rng, scene, (width, depth, height) = self.rng, self.scene, size
        is_rack, share_of_books = rng.chance(0.3), rng.pick([0.1, 0.6, 0.95])
        material = self.metal if is_rack else rng.pick(self.boards)
        levels, bays = max(1, round(height / rng.uniform(0.32, 0.48))), max(1, round(width / 0.85))
        for x in np.linspace(-width / 2, width / 2, bays + 1):
            for y in (-depth / 2, depth / 2) if is_rack else (0,):
                scene.shape(pose.at(x, y), (0.03, 0.03 if is_rack else depth + 0.004, height + 0.028), material)
        if not is_rack and rng.chance(0.7):
            scene.shape(pose.at(y=depth / 2), (width, 0.01, height), material)
        gap, wide = height / levels, width / bays
        for level in range(levels + 1):
            scene.shape(pose.at(z=level * gap), (width, depth, 0.025), material)
            for bay in range(bays):
                shelf = pose.at((bay + 0.5) * wide - width / 2, z=level * gap + 0.025)
                if level < levels and rng.chance(share_of_books):
                    self.props.books(shelf.at(y=-0.1 * depth), wide - 0.05, 0.65 * depth, gap - 0.04)
                else:
                    self.props.scatter(shelf, wide - 0.1, 0.2, 1 + self.untidiness, min(gap - 0.05, 0.4))

    def seats(self, table: Pose, size: Triple, chair: Model, sides: tuple[float, ...] = (0, math.pi)) -> None:
        count = max(1, int(size[0] / 0.62))
        for side in sides:
            for seat in range(count):
                if self.rng.chance(0.88):
                    x, y = (seat + 0.5 - count / 2) * size[0] / count, size[1] / 2 + self.rng.uniform(-0.08, 0.25)
                    place = table.at(yaw=side).at(x, y, yaw=self.rng.normal(0, 0.15))
                    self.scene.claim(place, chair.size, force=True)
                    self.scene.model(chair, place)

    def sofa(self, pose: Pose, size: Triple) -> None:
        scene, rng, (width, depth, height) = self.scene, self.rng, size
        cloth, arm = materials.fabric(scene), rng.uniform(0.1, 0.26)
        scene.shape(pose.at(z=0.05), (width - 0.04, depth - 0.04, 0.27), cloth, "pad")
        scene.shape(pose.at(y=depth / 2 - 0.1, z=0.05), (width, 0.2, height - 0.15), cloth, "pad")
        for side in (-1, 1):
            scene.shape(pose.at(side * (width - arm) / 2, z=0.03), (arm, depth, 0.58), cloth, "pad")
        seats = max(1, round((width - 2 * arm) / 0.7))
        wide = (width - 2 * arm) / seats
        for seat in range(seats):
            place = pose.at((seat + 0.5 - seats / 2) * wide, z=0.29)
            scene.shape(place.at(y=-0.08), (wide, depth - 0.16, 0.17), cloth, "pad")
            scene.shape(place.at(y=depth / 2 - 0.33, z=0.13), (wide, 0.2, height - 0.4), cloth, "pad", 0.22)
            if rng.chance(0.55):
                self._pillow(place.at(rng.normal(0, 0.12), -0.07, 0.32, rng.normal(0, 0.35)), 0.45, -1.1)

    def bed(self, pose: Pose, size: Triple) -> None:
        scene, rng, (width, length, height) = self.scene, self.rng, size
        scene.shape(pose.at(z=0.08), (width - 0.05, length - 0.05, height - 0.08), self.props.matt, "pad")
        scene.shape(pose.at(y=length / 2 - 0.03), (width + 0.06, 0.06, rng.uniform(0.8, 1.3)), self.boards[0])
        creases, cover = rng.log_uniform(0.01, 0.06), materials.fabric(scene)
        procedural.throw(scene, pose.at(y=-0.15, z=height), width, length - 0.35, rng.uniform(0.2, 0.5), creases, cover)
        for x in (-width / 4, width / 4):
            self._pillow(pose.at(x, length / 2 - 0.3, height + 0.08), min(width / 2, 0.7), -rng.uniform(0.1, 0.9))
        for _ in range(rng.poisson(self.untidiness)):
            self.props.any(pose.at(rng.normal(0, 0.25), rng.normal(0, 0.4), height + creases, rng.angle()), 0.5)

    def _pillow(self, pose: Pose, width: float, tilt: float) -> None:
        self.scene.shape(pose, (width, 0.44, 0.17), self.rng.pick(self.props.cloths), "pillow", tilt)

    def clothes_rail(self, pose: Pose, size: Triple) -> None:
        width, _, height = size
        corners = [pose.point(side * width / 2, z=z) for side, z in ((-1, 0), (-1, height), (1, height), (1, 0))]
        thin.polyline(self.scene, np.array(corners), 0.03, self.metal)
        for x in np.arange(0.1 - width / 2, width / 2, self.rng.uniform(0.08, 0.2)):
            self.props.garment(pose.at(x, z=height - 0.04, yaw=self.rng.normal(math.pi / 2, 0.2)))

    def boxes(self, pose: Pose, size: Triple) -> None:
        rng, z = self.rng, 0.0
        while z < size[2] - 0.2:
            wide, deep, high = rng.uniform((0.6 * size[0], 0.6 * size[1], 0.2), (size[0], size[1], 0.45))
            tint = np.array((0.66, 0.52, 0.36)) * rng.uniform(0.8, 1.2) if rng.chance(0.6) else self.props.colour()
            place = pose.at(z=z, yaw=rng.normal(0, 0.15))
            self.scene.shape(place, (wide, deep, high), self.props.matt, tint=tuple(tint))
            self.scene.shape(place.at(0, -deep / 2, 0.3 * high), (0.2, 0.004, 0.4 * high), self.props.covers)
            z += high

    def stairs(self, pose: Pose, size: Triple) -> None:
        """Rising along the pose's x, with a banister on the near side."""
        length, width, height = size
        steps, is_open = round(height / 0.18), self.rng.chance(0.4)
        for step in range(steps):
            top, tread = height * (step + 1) / steps, pose.at(((step + 0.5) / steps - 0.5) * length)
            riser = 0.05 if is_open else top
            self.scene.shape(tread.at(z=top - riser), (length / steps, width, riser), self.boards[2])
            self.scene.rod(
                tread.point(0, -0.47 * width, top), tread.point(0, -0.47 * width, top + 0.85), 0.025, self.metal
            )
        ends = pose.point(-length / 2, -0.47 * width, 0.94), pose.point(length / 2, -0.47 * width, height + 0.94)
        self.scene.rod(*ends, 0.05, self.metal)
