"""Buildings: with real windows, balconies and shop fronts when near, and as textured blocks when far."""

import math

import numpy as np

from unflat_models.training.scenes.modelling import materials, textures
from unflat_models.training.scenes.modelling.scene import WHITE, Material, Pose, Scene, Triple
from unflat_models.training.scenes.things import thin

STOREY = 3.0  # metres
REVEAL = 0.18  # how far windows lie behind the wall's face


class Builder:
    def __init__(self, scene: Scene, night: bool) -> None:
        self.scene, self.rng, self.night = scene, scene.rng, night
        rng = scene.rng
        self.plaster, self.paint, self.metal = materials.plaster(scene), scene.paint(WHITE, 0.5), materials.metal(scene)
        self.masonry = [materials.bricks(scene), materials.ground(scene, "city|tile", 2.5)]
        self.tiles = scene.textured(textures.tiles(rng, (0.9, 0.9, 0.9), 16, 12, True), 4, 0.8)
        self.glass = scene.paint(WHITE, 0.03, metal=True)
        self.lit = scene.paint(WHITE, glow=1.5 * night)
        self.signs = scene.atlas([textures.graphic(rng) for _ in range(8)], glow=2.5 * night)
        self.facades = [scene.textured(textures.facade(rng, night), 8 * STOREY, 0.5, 0.2 * night) for _ in range(4)]

    def block(self, front: Pose, width: float, depth: float, floors: int) -> None:
        """A far building, standing behind the pose."""
        rng, scene = self.rng, self.scene
        middle, facade, height = front.at(y=depth / 2), rng.pick(self.facades), STOREY * floors
        kind = "cylinder" if floors > 12 and rng.chance(0.12) else "box"
        scene.shape(middle.at(z=-4), (width, depth, height + 4), facade, kind, tint=rng.grey(0.75, 1))
        if floors > 12 and rng.chance(0.5):
            scene.shape(middle.at(z=height), (0.6 * width, 0.6 * depth, 0.2 * height), facade)
            width, depth, height = 0.6 * width, 0.6 * depth, 1.2 * height
            scene.rod(middle.position, middle.point(z=1.2 * height), thin.visible(0.5, middle.position), self.metal)
        if kind == "box":
            self._roof(middle.at(z=height), width, depth, floors < 6 and rng.chance(0.7))

    def house(self, front: Pose, width: float, depth: float, floors: int, has_shop: bool = False) -> None:
        """A near building, standing behind the pose."""
        rng, scene = self.rng, self.scene
        middle, height = front.at(y=depth / 2), STOREY * floors
        wall, tint = (self.plaster, rng.pale()) if rng.chance(0.65) else (rng.pick(self.masonry), WHITE)
        window = (rng.uniform(0.35, 0.6), rng.uniform(1.2, 1.8)) if rng.chance(0.8) else (0.92, rng.uniform(1.5, 2.5))
        scene.claim(middle, (width, depth, height), force=True)
        scene.shape(middle, (width - 2.2 * REVEAL, depth - 2.2 * REVEAL, height), self.paint, tint=(0.2, 0.2, 0.2))
        scene.shape(middle, (width + 0.06, depth + 0.06, rng.uniform(0.3, 0.8)), self.plaster, tint=rng.grey(0.3, 0.7))
        for turn in range(4):
            span, reach = (width, depth) if turn % 2 == 0 else (depth - 2 * REVEAL, width)
            face = middle.at(yaw=turn * math.pi / 2).at(y=-reach / 2)
            if turn == 2 or (turn and rng.chance(0.25)):
                scene.shape(face.at(y=REVEAL / 2), (span, REVEAL, height), wall, tint=tint)
            else:
                self._facade(face, span, floors, window, wall, tint)
        self._roof(middle.at(z=height), width, depth, floors < 5 and rng.chance(0.75))
        scene.rod(front.point(width / 2 - 0.2, -0.08), front.point(width / 2 - 0.2, -0.08, height), 0.1, self.metal)
        scene.shape(front.at(rng.uniform(-0.35, 0.35) * width), (1.1, 0.12, 2.2), self.paint, tint=rng.timber())
        if floors > 1 and rng.chance(0.3):
            self._balconies(front.at(rng.uniform(-0.2, 0.2) * width), width * rng.uniform(0.25, 0.6), floors, tint)
        if has_shop:
            self._shop_front(front, width, height)

    def _facade(
        self, face: Pose, span: float, floors: int, window: tuple[float, float], wall: Material, tint: Triple
    ) -> None:
        """Piers and spandrels before the glass. A window is its share of a bay, and its height."""
        rng, scene = self.rng, self.scene
        bays = max(1, round(span / 2.6))
        bay, high = span / bays, window[1]
        wide, sill = window[0] * bay, 0.6 * (STOREY - high)
        trim, shutters = (
            rng.pick([WHITE, WHITE, rng.grey()]),
            rng.colour() if window[0] < 0.5 and rng.chance(0.4) else None,
        )
        for floor in range(floors):
            level = face.at(y=REVEAL / 2, z=floor * STOREY)
            scene.shape(level, (span, REVEAL, sill), wall, tint=tint)
            scene.shape(level.at(z=sill + high), (span, REVEAL, STOREY - sill - high), wall, tint=tint)
            for number in range(bays):
                opening = level.at((number + 0.5) * bay - span / 2, z=sill)
                for side in (-1, 1):
                    scene.shape(opening.at(side * (bay + wide) / 4), ((bay - wide) / 2, REVEAL, high), wall, tint=tint)
                    if shutters:
                        scene.shape(
                            opening.at(side * 0.74 * wide, -0.11), (0.45 * wide, 0.04, high), self.paint, tint=shutters
                        )
                is_lit = rng.chance(0.25)  # by day, a curtain
                pane = (self.lit, rng.pale()) if is_lit else (self.glass, rng.grey(0.15, 0.45))
                scene.shape(opening.at(y=0.09), (wide, 0.02, high), pane[0], tint=pane[1])
                scene.shape(opening.at(y=0.06), (0.08, 0.04, high), self.paint, tint=trim)
                scene.shape(opening.at(0, 0.06, 0.7 * high), (wide, 0.03, 0.06), self.paint, tint=trim)
                scene.shape(opening.at(0, -0.06, -0.06), (wide + 0.1, 0.22, 0.07), self.paint, tint=trim)

    def _roof(self, top: Pose, width: float, depth: float, pitched: bool) -> None:
        rng, scene = self.rng, self.scene
        rise = 0.0
        if pitched:
            if rng.chance(0.35):
                top, width, depth = top.at(yaw=math.pi / 2), depth, width
            rise, tint = (
                min(depth * rng.uniform(0.2, 0.5), 6),
                rng.pick([(0.62, 0.33, 0.24), (0.45, 0.3, 0.24), rng.grey(0.2, 0.5)]),
            )
            scene.shape(top, (width + 0.7, depth + 0.9, rise), self.tiles, rng.pick(["gable", "hip"]), tint=tint)
        else:
            scene.shape(top, (width + 0.3, depth + 0.3, 0.35), self.plaster, tint=rng.grey(0.3, 0.8))
        for _ in range(rng.randint(1, 3)):  # chimneys and lift heads
            side = 0.6 if pitched else rng.uniform(1, 0.3 * min(width, depth) + 1)
            place = top.at(rng.uniform(-0.25, 0.25) * width, rng.uniform(-0.2, 0.2) * depth)
            scene.shape(place, (side, side, rise + rng.uniform(0.5, 2)), self.plaster, tint=rng.grey(0.4, 0.8))

    def _balconies(self, middle: Pose, width: float, floors: int, tint: Triple) -> None:
        slabs = [middle.at(y=-0.6, z=floor * STOREY) for floor in range(1, min(floors, 7))]
        for slab in slabs:
            self.scene.shape(slab, (width, 1.2, 0.15), self.plaster, tint=tint)
        thin.fence(self.scene, [slab.at(y=-0.55, z=0.1) for slab in slabs], width, 1, self.metal)

    def _shop_front(self, front: Pose, width: float, height: float) -> None:
        rng, scene = self.rng, self.scene
        for x in np.arange(1.6 - width / 2, width / 2 - 1.2, 2.7):
            scene.shape(
                front.at(x, z=0.4), (2.5, 0.42, 2.1), rng.pick([self.glass, self.signs]), tint=rng.grey(0.2, 0.6)
            )
        scene.shape(front.at(z=2.6), (width * rng.uniform(0.4, 0.9), 0.5, 0.7), self.signs)
        if rng.chance(0.5):
            scene.shape(front.at(y=-1.6, z=2.2), (0.7 * width, 0.03, 1.7), self.paint, tilt=1.2, tint=rng.colour())
        for _ in range(rng.randint(0, 4)):
            place = front.at(rng.uniform(-0.5, 0.5) * width, -0.7, rng.uniform(2.6, max(min(height - 2, 12), 3)))
            scene.shape(place, (0.15, rng.uniform(0.6, 1.4), rng.log_uniform(0.5, 3)), self.signs)
