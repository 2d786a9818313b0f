"""A room's floor, walls, doors, windows, ceiling and light."""

import math

import numpy as np

from unflat_models.training.scenes.modelling import materials, procedural, textures
from unflat_models.training.scenes.modelling.scene import Material, Pose, Triple
from unflat_models.training.scenes.photography.sky import add_sky
from unflat_models.training.scenes.things.furniture import Furnisher

THICKNESS = 0.24  # of walls
DOOR = (0.92, 2.05)


class Shell:
    """A box centred on the origin."""

    def __init__(self, furnisher: Furnisher, size: Triple, tiled: bool = False) -> None:
        self.furnisher, self.scene, self.rng, self.size = furnisher, furnisher.scene, furnisher.rng, size
        scene, rng, (width, length, height) = self.scene, self.rng, size
        self.sky = add_sky(scene)
        # Each wall is a pose at its middle, facing the room, and a length.
        self.walls = [(Pose(yaw=turn * math.pi / 2).at(y=size[1 - turn % 2] / 2), size[turn % 2]) for turn in range(4)]
        self.masonry: list[tuple[Pose, Triple]] = []  # boxes inside it that an empty room would keep
        self.plaster = materials.wall(scene, tiled)
        self.trim = scene.paint(rng.grey(0.85, 0.93), 0.35) if rng.chance(0.55) else materials.board(scene)
        self._dado = (rng.uniform(0.8, 1.5), materials.board(scene)) if rng.chance(0.12) else (0.09, self.trim)
        self._window_panes = rng.pick([(1, 1), (2, 1), (2, 2), (2, 3), (3, 4)])
        self._daylight = rng.log_uniform(8, 30) * rng.chance(0.85)  # watts for each square metre of window
        self._window_area = 0.0
        scene.shape(Pose(z=-0.1), (width + 9, length + 9, 0.1), materials.floor(scene))
        outer = rng.pick([(), (0,), (1,), (1,), (1,), (3,), (0, 1)])
        for number, (pose, span) in enumerate(self.walls):
            self._wall(pose, span, self.plaster if rng.chance(0.8) else materials.wall(scene), number in outer)
        self._ceiling()
        self._lamps()
        for _ in range(rng.pick([0, 0, 1, 2, 3])):  # chimney breasts and corners break up the box
            block = (rng.uniform(0.3, 1.8), rng.uniform(0.15, 0.18 * min(width, length) + 0.1), height)
            pose = self.by_wall(block)
            if scene.claim(pose, block):
                self._build(pose, block)
        if length > 5.5 and rng.chance(0.35):
            self._partition()

    def by_wall(self, size: Triple, z: float = 0) -> Pose:
        pose, span = self.rng.pick([*self.walls, max(self.walls, key=lambda wall: wall[1])])
        along = np.clip(self.rng.uniform(-0.56, 0.56), -0.5, 0.5)  # corners are favourites
        return pose.at(along * max(span - size[0], 0), -size[1] / 2, z)

    def anywhere(self, margin: float = 0.8) -> Pose:
        x, y = (self.rng.uniform(-1, 1) * max(side / 2 - margin, 0) for side in self.size[:2])
        return Pose(x, y, 0, self.rng.randint(0, 3) * math.pi / 2 if self.rng.chance(0.7) else self.rng.angle())

    def _build(self, pose: Pose, size: Triple) -> None:
        self.masonry.append((pose, size))
        self.scene.shape(pose, size, self.plaster)

    def _partition(self) -> None:
        """A wall across the room with an opening in it, so that one furnished space is seen from another."""
        rng, (width, length, height) = self.rng, self.size
        gap = min(rng.log_uniform(0.9, 2.5), 0.7 * width)
        line, left = Pose(y=rng.uniform(-0.2, 0.2) * length), rng.random() * (width - gap)
        for x, wide in (((left - width) / 2, left), ((left + gap) / 2, width - gap - left)):
            self.scene.claim(line.at(x), (wide, THICKNESS, height), force=True)
            self._build(line.at(x), (wide, THICKNESS, height))
            self.walls += [(line.at(x, yaw=yaw).at(y=-THICKNESS / 2), wide) for yaw in (0, math.pi) if wide > 1.5]
        if rng.chance(0.7):
            opening = line.at(left + (gap - width) / 2)
            self._build(opening.at(z=2.05), (gap, THICKNESS, height - 2.05))
            self._architrave(opening.at(y=-THICKNESS / 2), gap, 2.05)

    def _ceiling(self) -> None:
        rng, scene, (width, length, height) = self.rng, self.scene, self.size
        panels = textures.tiles(rng, rng.grey(0.8, 0.92), 4, 4)
        material = scene.textured(panels, 2.4, 1) if rng.chance(0.25) else scene.paint(rng.grey(0.8, 0.93), 1)
        scene.shape(Pose(z=height), (width + 0.4, length + 0.4, 0.1), material)
        columns, rows = max(1, round(width / 3)), max(1, round(length / 2.8))
        glow = scene.paint((1, 1, 0.95), glow=rng.pick([0, 4, 4]))
        fitting, kind = rng.pick([((1.3, 0.15, 0.06), "box"), ((0.6, 0.6, 0.02), "box"), ((0.3, 0.3, 0.08), "pad")])
        beam = rng.pick([material, self.furnisher.boards[0]]) if rng.chance(0.2) else None
        drop = rng.pick([0, 0.6 * (height - 2.4)]) if height > 2.8 else 0
        for y in (np.arange(rows) + 0.5) * length / rows - length / 2:
            for x in (np.arange(columns) + 0.5) * width / columns - width / 2:
                scene.shape(Pose(x, y, height - fitting[2] - drop), fitting, glow, kind)
                for side in (-0.4, 0.4) if drop else ():
                    scene.shape(
                        Pose(x + side * fitting[0], y, height - drop), (0.012, 0.012, drop), self.furnisher.metal
                    )
            if beam:
                scene.shape(Pose(0, y + 1, height - 0.25), (width, 0.22, 0.25), beam)

    def _lamps(self) -> None:
        """One sample a pixel suits a few lamps that each reach most of the room."""
        rng, (width, length, height) = self.rng, self.size
        is_daylit = self._daylight * self._window_area > 2 * width * length and rng.chance(0.6)
        watts = width * length * (rng.log_uniform(0.3, 1.2) if is_daylit else rng.log_uniform(2, 6))
        count = rng.randint(1, 2) + int(length > 8) + int(length > 16)
        for lamp in range(count):
            x, y = rng.uniform(-0.25, 0.25) * width, ((lamp + rng.uniform(0.3, 0.7)) / count - 0.5) * length
            if not is_daylit and rng.chance(0.45):
                self.scene.lamp("AREA", (x, y, height - 0.3), 0.6 * watts / count, rng.uniform(0.3, 1.3))
            else:
                radius = 0.5 if is_daylit else rng.uniform(0.06, 0.3)
                self.scene.lamp("POINT", (x, y, height * rng.uniform(0.66, 0.8)), watts / count, radius)

    def _wall(self, middle: Pose, span: float, material: Material, outer: bool) -> None:
        rng, scene, height = self.rng, self.scene, self.size[2]
        bays = max(1, round(span / rng.uniform(1.8, 3)))
        wide, has_open_door = span / bays, False
        window = (wide * rng.uniform(0.4, 0.85), rng.pick([0.1, 0.85, 0.9, 1.0]), height - rng.uniform(0.25, 0.55))
        for bay in range(bays):
            pose = middle.at((bay + 0.5) * wide - span / 2)
            is_door = not outer and wide > 1.2 and rng.chance(0.25)
            gap, bottom, top = (DOOR[0], 0.0, DOOR[1]) if is_door else window if outer else (0.0, height, height)
            side = (wide - gap) / 2
            pieces = [(x * (gap + side) / 2, 0.0, side, height) for x in (-1, 1)]
            for x, z, across, high in [*pieces, (0, 0, gap, bottom), (0, top, gap, height - top)]:
                if min(across, high) > 0:
                    scene.shape(pose.at(x, THICKNESS / 2, z), (across, THICKNESS, high), material)
                    if z == 0:
                        scene.shape(pose.at(x), (across, 0.03, min(high, self._dado[0])), self._dado[1])
            if gap:
                scene.claim(pose.at(z=bottom + 0.1), (gap, 0.8 if is_door else 0.3, top - bottom), force=True)
            if is_door:
                has_open_door |= self._door(pose)
            elif gap:
                self._window(pose.at(z=bottom), gap, top - bottom)
        if has_open_door:
            self._next_room(middle.at(y=THICKNESS), span)

    def _architrave(self, pose: Pose, width: float, height: float) -> None:
        for x in (-width / 2, width / 2):
            self.scene.shape(pose.at(x, THICKNESS / 2), (0.09, THICKNESS + 0.05, height - 0.02), self.trim)
        self.scene.shape(pose.at(0, THICKNESS / 2, height - 0.02), (width + 0.09, THICKNESS + 0.05, 0.09), self.trim)

    def _door(self, pose: Pose) -> bool:
        """Returns whether it stands open."""
        rng, scene, (width, height) = self.rng, self.scene, DOOR
        self._architrave(pose, width, height)
        ajar = rng.pick([0, 0, rng.uniform(-1.7, 1.6), 1.6])
        leaf, material = (
            pose.at(-width / 2, 0.05, yaw=ajar).at(width / 2),
            rng.pick([self.trim, self.furnisher.boards[2]]),
        )
        scene.shape(leaf, (width, 0.04, height), material)
        panels = rng.pick([0, 2, 3])
        for panel in range(panels):
            scene.shape(leaf.at(z=0.2 + panel * 1.8 / panels), (width - 0.3, 0.06, 1.8 / panels - 0.15), material)
        for y in (-0.06, 0.06):
            scene.shape(leaf.at(0.32, y, 1.02), (0.13, 0.02, 0.02), self.furnisher.metal)
        scene.shape(pose.at(width / 2 + 0.2, z=1.1), (0.08, 0.025, 0.08), self.furnisher.props.glaze)
        return bool(ajar)

    def _next_room(self, near_wall: Pose, span: float) -> None:
        rng, scene, height = self.rng, self.scene, self.size[2]
        depth, material = rng.uniform(1.3, 4), materials.wall(scene)
        scene.shape(near_wall.at(y=depth + 0.05), (span, 0.1, height), material)
        scene.shape(near_wall.at(y=depth / 2, z=height - 0.01), (span, depth, 0.1), material)
        for side in (-1, 1):
            scene.shape(near_wall.at(side * span / 2, depth / 2), (0.1, depth, height), material)
        for x in np.arange(0.7 - span / 2, span / 2 - 0.6, 1.5):
            if rng.chance(0.6):
                build = rng.pick([self.furnisher.shelves, self.furnisher.cabinet])
                build(near_wall.at(x, depth - 0.2), (1.1, 0.38, rng.pick([0.85, 1.9])))
        scene.lamp("POINT", near_wall.point(0, depth / 2, 2), span * depth * rng.log_uniform(0.5, 7), 0.25)

    def _window(self, sill: Pose, width: float, height: float) -> None:
        rng, scene = self.rng, self.scene
        for x in np.linspace(-width / 2, width / 2, self._window_panes[0] + 1):
            scene.shape(sill.at(x, 0.17), (0.09, 0.06, height), self.trim)
        for z in np.linspace(0, height - 0.05, self._window_panes[1] + 1):
            scene.shape(sill.at(0, 0.17, z), (width, 0.05, 0.05), self.trim)
        scene.shape(sill.at(y=0.05, z=-0.02), (width + 0.1, 0.3, 0.03), self.trim)
        # The pane shows the view as a picture: a window is a surface of the room, as depth sensors and artists take it.
        pane = scene.textured(materials.outlook(scene), 0, 0.05, glow=self._daylight * rng.log_uniform(0.08, 0.6))
        pane["lets_light_in"] = True
        scene.shape(sill.at(y=0.2), (width, 0.01, height), pane, tint=(1, 1, 1) if self._daylight else (0.2, 0.2, 0.25))
        if sill.z > 0.7:
            self.furnisher.props.scatter(sill.at(z=0.01), width, 0.05, 0.5 * self.furnisher.untidiness)
            for x in np.arange(-0.4 * width, 0.4 * width, 0.05) if rng.chance(0.5) else ():  # a radiator
                scene.shape(sill.at(x, -0.08, 0.15 - sill.z), (0.035, 0.1, 0.58), self.furnisher.props.glaze)
        covering = rng.pick(["", "", "", "blind", "curtains", "curtains"])
        if self._daylight and self._window_area < 14:
            self._window_area += width * height
            inward = sill.point(y=-1, z=-0.35) - sill.position
            lamp = scene.lamp(
                "AREA", sill.point(0, -0.25, height / 2), self._daylight * width * height, min(width, height), inward
            )
            lamp.color = (0.92, 0.96, 1)
        if covering == "blind":
            for z in np.arange(height * rng.random(), height, 0.06):
                scene.shape(sill.at(y=0.08, z=z), (width, 0.004, 0.05), self.trim, tilt=0.6)
        elif covering:
            cloth, drawn = self.furnisher.props.cloths[1], width * rng.uniform(0.2, 0.55)
            top = sill.at(0, -0.17, height + 0.12)
            scene.rod(top.point(-width / 2 - 0.25), top.point(width / 2 + 0.25), 0.025, self.furnisher.metal)
            for side in (-1, 1):
                procedural.drape(
                    scene, top.at(side * (width - drawn + 0.3) / 2, z=0.1 - top.z), drawn, top.z - 0.1, cloth
                )
