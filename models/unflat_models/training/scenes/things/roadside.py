"""Vehicles and street furniture. Poses face the road."""

import math
from itertools import pairwise

import numpy as np

from unflat_models.training.scenes.modelling.scene import Pose, Scene
from unflat_models.training.scenes.things import thin
from unflat_models.training.scenes.things.buildings import Builder

CARS = "seat|peugeot|renault|suv|van|smart|sedan 01|beetle|ford"
STREET_THINGS = "bench|bank|trashcan|hydrant|flower box|plant box|scooter|yamaha|cone|barrel|cafe|stroller|letters"
WIRE = 0.06  # metres: thicker than life, to fill a pixel


class Roadside:
    def __init__(self, scene: Scene, builder: Builder) -> None:
        self.scene, self.rng, self.builder = scene, scene.rng, builder
        rng, find = scene.rng, scene.assets.find
        self.cars = [rng.pick(find(CARS, "Vehicles")) for _ in range(6)]
        self.lorry = rng.pick(find("bus|truck", "Vehicles", (5, 15)))
        self.things = [rng.pick(find(STREET_THINGS, "Exterior|Vehicles|Misc", (0.4, 3))) for _ in range(5)]
        self.bicycle = find("bicycle")[0]
        self.metal, self.dark = builder.metal, scene.paint(rng.grey(0.05, 0.25), 0.6)

    def car(self, pose: Pose, any_vehicle: bool = False) -> None:
        rng = self.rng
        model = self.lorry if any_vehicle and rng.chance(0.12) else rng.pick(self.cars)
        paint = rng.pick([rng.grey(0.08, 0.3), rng.grey(0.5, 0.85), rng.grey(0.85, 1), rng.colour((0.55, 1.05), 1)])
        if self.scene.claim(pose, (0.8 * model.size[0], 0.9 * model.size[1], model.size[2])):
            self.scene.model(model, pose, rng.uniform(0.96, 1.04), paint)

    def lamps(self, feet: list[Pose]) -> None:
        rng = self.rng
        height, arm = rng.uniform(4, 10), rng.pick([0, 1, 2.2])
        for foot in feet:
            head = foot.at(y=-arm, z=height + 0.25 * arm)
            self.scene.rod(foot.position, foot.point(z=height), 0.14, self.metal)
            self.scene.rod(foot.point(z=height - 0.01), head.position, 0.09, self.metal)
            self.scene.shape(head, (0.35, 0.7, 0.16) if arm else (0.45, 0.45, 0.5), self.builder.lit, "pad")
            if self.builder.night and 0 < foot.y < 90:
                self.scene.lamp("POINT", head.point(0, -0.6, -0.5), rng.log_uniform(100, 400), 0.2)

    def power_line(self, feet: list[Pose], road_width: float) -> None:
        rng = self.rng
        height, wires = (
            rng.uniform(6.5, 10),
            [(rng.uniform(-1, 1), rng.pick([0, 0, -1.2, -2])) for _ in range(rng.randint(2, 6))],
        )
        for foot in feet:
            self.scene.rod(foot.position, foot.point(z=height + 0.4), 0.26, self.dark)
            self.scene.shape(foot.at(z=height - 0.1), (0.1, 2.2, 0.12), self.dark)
            for _ in range(rng.randint(0, 2)):
                across = foot.point(rng.normal(0, 10), -road_width - 8, height - 1)
                thin.wire(self.scene, foot.point(z=height - 0.5), across, 0.5, WIRE, self.dark)
        for first, second in pairwise(feet):
            for y, z in wires:
                ends = first.point(0, y, height + z), second.point(0, y, height + z)
                thin.wire(self.scene, *ends, rng.uniform(0.3, 0.9), WIRE, self.dark)

    def sign(self, foot: Pose) -> None:
        rng, height = self.rng, self.rng.uniform(2.2, 3.4)
        self.scene.rod(foot.position, foot.point(z=height), 0.075, self.metal)
        for plate in range(rng.randint(1, 2)):
            centre, side = foot.at(y=-0.06, z=height - 0.3 - 0.7 * plate), rng.uniform(0.45, 0.75)
            kind = rng.pick(["cylinder", "box"])
            self.scene.shape(
                centre,
                (side * rng.pick([1, 1, 2]) if kind == "box" else side, side, 0.02),
                self.builder.signs,
                kind,
                math.pi / 2,
            )

    def signals(self, foot: Pose, reach: float) -> None:
        bend = np.array([foot.position, foot.point(z=5), foot.point(0, -1, 6), foot.point(0, -reach, 6.2)])
        thin.polyline(self.scene, bend, 0.16, self.metal)
        for place in (foot.at(y=-0.25, z=2.3), foot.at(y=-reach, z=5.2), foot.at(y=-reach / 2, z=5.2)):
            self.scene.shape(place, (0.3, 0.36, 1), self.dark, "pad")

    def guard_rail(self, middles: list[Pose], length: float) -> None:
        for middle in middles:
            self.scene.shape(middle, (0.1, 0.1, 0.7), self.metal)
            self.scene.shape(middle.at(y=-0.08, z=0.42), (length, 0.06, 0.3), self.metal)

    def anything(self, pose: Pose, room: float) -> None:
        """Bicycles, bollards, a stall or another thing that stands on a pavement."""
        rng, scene = self.rng, self.scene
        kind = rng.pick(["thing"] * 3 + ["bicycles", "bollards", "stall" if room > 3 else "thing"])
        if not scene.claim(pose, (1, 1, 1.2)):
            return
        if kind == "thing":
            scene.model(rng.pick(self.things), pose.at(yaw=rng.pick([0, rng.angle()])))
        for number in range(rng.randint(1, 5)):
            if kind == "bicycles":
                scene.model(self.bicycle, pose.at(0.7 * number, yaw=rng.normal(0.4, 0.15)), 1.12, rng.colour())
            elif kind == "bollards":
                scene.shape(pose.at(1.5 * number), (0.11, 0.11, 0.95), self.dark, "cylinder")
        if kind == "stall":
            scene.shape(pose.at(z=0.2), (1.4, 0.8, 0.8), self.builder.signs)
            scene.rod(pose.position, pose.point(z=2.4), 0.045, self.metal)
            scene.shape(
                pose.at(z=2.1), (2.4, 2.4, 0.6), self.builder.paint, "parasol", rng.normal(0, 0.1), rng.colour()
            )
