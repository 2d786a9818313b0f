"""Interiors: homes, workplaces and halls."""

import math

import numpy as np

from unflat_models.training.scenes import materials, procedural, textures
from unflat_models.training.scenes.cameras import ASPECTS, Setting, Viewpoint, everyday_fov, heading
from unflat_models.training.scenes.furniture import Furnisher
from unflat_models.training.scenes.scene import Material, Pose, Scene
from unflat_models.training.scenes.sky import add_sky

THICKNESS = 0.2  # of walls
CHAIRS = "^(?!.*(deck|beach|high|relax|wheel)).*(chair|seat$|stool)"


class Room:
    """A box centred on the origin, with doors, windows, lamps and things on its walls."""

    def __init__(self, scene: Scene, width: float, length: float, height: float, untidiness: float) -> None:
        self.scene, self.rng, self.size = scene, scene.rng, (width, length, height)
        self.furnisher = Furnisher(scene, untidiness)
        self.sky = add_sky(scene, brightness=self.rng.log_uniform(0.7, 5))
        # Each wall is a pose at its middle, facing the room, and a length.
        self.walls = [
            (Pose(yaw=turn * math.pi / 2).at(y=self.size[1 - turn % 2] / 2), self.size[turn % 2]) for turn in range(4)
        ]
        self.plaster, self.trim = materials.wall(scene), materials.board(scene)
        scene.shape(Pose(z=-0.1), (width + 8, length + 8, 0.1), materials.floor(scene))
        self._ceiling()
        outer = self.rng.randint(0, 4)
        for number, (pose, span) in enumerate(self.walls):
            self._wall(pose, span, self.plaster if self.rng.chance(0.8) else materials.wall(scene), number == outer)
        for _ in range(self.rng.pick([0, 0, 1, 2, 3])):  # chimney breasts and corners break up the box
            size = (self.rng.uniform(0.3, 2), self.rng.uniform(0.15, 0.22 * min(width, length) + 0.1), height)
            pose = self.by_wall(size)
            if scene.claim(pose, size):
                scene.shape(pose, size, self.plaster)
        if length > 5.5 and self.rng.chance(0.5):
            self._partition()

    def by_wall(self, size: tuple[float, ...], z: float = 0) -> Pose:
        pose, span = self.rng.pick([*self.walls, max(self.walls, key=lambda wall: wall[1])])
        return pose.at(self.rng.uniform(-0.5, 0.5) * max(span - size[0], 0), -size[1] / 2, z)

    def anywhere(self, margin: float = 0.8) -> Pose:
        x, y = (self.rng.uniform(-1, 1) * max(side / 2 - margin, 0) for side in self.size[:2])
        return Pose(x, y, 0, self.rng.randint(0, 3) * math.pi / 2 if self.rng.chance(0.7) else self.rng.angle())

    def line_walls(self, names: str, category: str, tries: int) -> None:
        models = self.scene.assets.find(names, category, (0.55, 3))
        models = [self.rng.pick(models) for _ in range(9)]
        for model in (self.rng.pick(models) for _ in range(tries)):
            self.furnisher.model(model, self.by_wall(model.size))

    def storage(self, tries: int, tallest: float = 2.2) -> None:
        rng, furnisher = self.rng, self.furnisher
        for _ in range(tries):
            build = rng.pick([furnisher.shelves, furnisher.cabinet, furnisher.cabinet, furnisher.table])
            height = 0.75 if build == furnisher.table else rng.pick([rng.uniform(0.6, 1.1), rng.uniform(1.7, tallest)])
            size = (rng.uniform(0.6, 2), rng.uniform(0.3, 0.4 if build == furnisher.shelves else 0.75), height)
            pose = self.by_wall(size)
            if self.scene.claim(pose, size):
                build(pose, size)

    def dining(self, size: tuple[float, float, float], pose: Pose) -> None:
        if self.scene.claim(pose, size):
            self.furnisher.table(pose, size, self.rng.randint(0, 2))
            self.furnisher.seats(pose, size, self.rng.pick(self.scene.assets.find(CHAIRS, longest=(0.6, 1.25))))

    def finish(self, pictures: int, litter: int) -> Setting:
        rng, scene = self.rng, self.scene
        for _ in range(pictures):
            size = (rng.log_uniform(0.25, 2), 0.04, rng.log_uniform(0.3, 1.1))
            pose = self.by_wall(size, rng.uniform(0.95, 1.45))
            if scene.claim(pose.at(y=-0.05), (size[0], 0.15, size[2])):
                scene.shape(pose, size, rng.pick([self.trim, self.furnisher.metal]))
                face = rng.pick(
                    [*self.furnisher.covers[:5], scene.paint(rng.pick([rng.pale(), rng.grey(0, 0.2)]), 0.2)]
                )
                scene.shape(pose.at(y=-0.005, z=0.025), (size[0] - 0.05, 0.04, size[2] - 0.05), face)
        for _ in range(litter):
            pose = self.by_wall((0.5, 0.6)) if rng.chance(0.7) else self.anywhere()
            if scene.claim(pose, (0.4, 0.4, 0.5)):
                self.furnisher.prop(pose, rng.uniform(0.3, 0.8))
        if rng.chance(0.12):
            self.furnisher.model(rng.pick(scene.assets.find("male|boy|girl", "Char", (1, 2))), self.anywhere())
        scene.flush()
        return Setting(self.view, self.sky)

    def view(self) -> Viewpoint:
        """Across the room, or else at a piece of furniture close by."""
        rng = self.rng
        furniture = [(low + high) / 2 for low, high in self.scene.taken if low[2] == 0 and 0.3 < high[2] < 1.3]
        is_close = bool(furniture) and rng.chance(0.3)
        for _ in range(60):
            eye_height = rng.normal(1.4, 0.22) if rng.chance(0.85) else rng.uniform(0.5, 2.1)
            eye = self.anywhere(0.35).at(z=eye_height).position
            aim = (rng.pick(furniture) if is_close else self.anywhere(0).position) - eye
            distance = np.hypot(*aim[:2])
            ahead = heading(math.atan2(aim[1], aim[0]), 0)
            reach = np.array([0.3, 0.3, 0.25])
            clear = all(self.scene.is_free(eye + step * ahead - reach, eye + step * ahead + reach) for step in (0, 0.7))
            if clear and (1 < distance < 2.5 if is_close else distance > 0.45 * max(self.size[:2])):
                break
        pitch = rng.normal(-9, 8) if rng.chance(0.85) else rng.uniform(-45, 15)
        if is_close:
            pitch = math.degrees(math.atan2(aim[2] + rng.uniform(0.2, 0.8), distance))
        return Viewpoint(eye, eye + heading(math.atan2(aim[1], aim[0]), pitch), everyday_fov(rng), rng.pick(ASPECTS))

    def _partition(self) -> None:
        """A wall across the room with an opening in it, so that one furnished space is seen from another."""
        rng, (width, length, height) = self.rng, self.size
        gap = min(rng.log_uniform(0.9, 2.5), 0.7 * width)
        line, left = Pose(y=rng.uniform(-0.2, 0.2) * length), rng.random() * (width - gap)
        for x, wide in (((left - width) / 2, left), ((left + gap) / 2, width - gap - left)):
            self.scene.claim(line.at(x), (wide, THICKNESS, height), force=True)
            self.scene.shape(line.at(x), (wide, THICKNESS, height), self.plaster)
            self.walls += [(line.at(x, yaw=yaw).at(y=-THICKNESS / 2), wide) for yaw in (0, math.pi) if wide > 1.5]
        if rng.chance(0.6):
            self.scene.shape(line.at(left + (gap - width) / 2, z=2.05), (gap, THICKNESS, height - 2.05), self.plaster)

    def _ceiling(self) -> None:
        rng, scene = self.rng, self.scene
        width, length, height = self.size
        panels = textures.tiles(rng, rng.grey(0.8, 0.92), 4, 4)
        material = scene.textured(panels, 2.4, 1) if rng.chance(0.3) else scene.paint(rng.grey(0.8, 0.93), 1)
        scene.shape(Pose(z=height), (width + 0.4, length + 0.4, 0.1), material)
        columns, rows = max(1, round(width / 3.2)), max(1, round(length / 3.2))
        glow, shade = (
            scene.paint((1, 1, 0.95), glow=rng.pick([0, 3, 3])),
            rng.pick([(1.3, 0.15, 0.06), (0.6, 0.6, 0.02), (0.3, 0.3, 0.1)]),
        )
        beams, drop = rng.chance(0.2), rng.pick([0, 0, 0.1 * height])
        for y in (np.arange(rows) + 0.5) * length / rows - length / 2:
            for x in (np.arange(columns) + 0.5) * width / columns - width / 2:
                scene.shape(Pose(x, y, height - shade[2] - drop), shade, glow)
            if beams:
                scene.shape(Pose(0, y + 1, height - 0.25), (width, 0.25, 0.25), material)
        # One sample a pixel suits a few lamps that each reach most of the room.
        count = rng.randint(1, 2) + int(length > 9)
        for lamp in range(count):
            position = (
                rng.uniform(-0.25, 0.25) * width,
                ((lamp + rng.uniform(0.2, 0.8)) / count - 0.5) * length,
                height * rng.uniform(0.65, 0.85),
            )
            scene.lamp("POINT", position, width * length * rng.log_uniform(2.5, 7) / count, rng.uniform(0.1, 0.35))

    def _wall(self, middle: Pose, span: float, material: Material, outer: bool) -> None:
        rng, scene, height = self.rng, self.scene, self.size[2]
        bays = max(1, round(span / rng.uniform(1.8, 3)))
        wide = span / bays
        window = (
            wide * rng.uniform(0.45, 0.9),
            rng.pick([0.05, 0.85, 0.9, 1.0]),
            min(height - 0.25, rng.uniform(2, 3)),
        )
        for bay in range(bays):
            pose = middle.at((bay + 0.5) * wide - span / 2)
            door = not outer and wide > 1.2 and rng.chance(0.27)
            gap, bottom, top = (0.95, 0.0, 2.05) if door else window if outer else (0.0, height / 2, height / 2)
            side = (wide - gap) / 2
            for x, z, size in (
                (-(gap + side) / 2, 0, (side, height)),
                ((gap + side) / 2, 0, (side, height)),
                (0, 0, (gap, bottom)),
                (0, top, (gap, height - top)),
            ):
                if min(size) > 0:
                    scene.shape(pose.at(x, THICKNESS / 2, z), (size[0], THICKNESS, size[1]), material)
                    if z == 0:
                        scene.shape(pose.at(x), (size[0], 0.03, min(size[1], 0.08)), self.trim)
            if gap:
                scene.claim(pose.at(z=bottom + 0.1), (gap, 0.7, top - bottom), force=True)
                for x in (-gap / 2, gap / 2):
                    scene.shape(pose.at(x, 0.08, bottom), (0.08, 0.2, top - bottom), self.trim)
                scene.shape(pose.at(0, 0.08, top), (gap + 0.08, 0.2, 0.07), self.trim)
                (self._door if door else self._window)(pose.at(z=bottom), gap, top - bottom)

    def _door(self, pose: Pose, width: float, height: float) -> None:
        rng, scene = self.rng, self.scene
        ajar = rng.pick([0, 0, rng.uniform(-1.6, 1.6), 1.6])
        leaf = pose.at(-width / 2, 0.05, yaw=ajar).at(width / 2)
        scene.shape(leaf, (width, 0.04, height), self.furnisher.boards[2])
        scene.shape(leaf.at(0.33, z=1.02), (0.13, 0.13, 0.02), self.furnisher.metal)
        if ajar:
            scene.shape(pose.at(y=rng.uniform(1.5, 3.5)), (7, 0.1, self.size[2] + 1), self.plaster)

    def _window(self, pose: Pose, width: float, height: float) -> None:
        rng, scene = self.rng, self.scene
        scene.shape(pose.at(y=0.12), (0.07, 0.05, height), self.trim)
        scene.shape(pose.at(y=0.03), (width + 0.1, 0.25, 0.03), self.trim)
        # The pane shows the view as a picture: a window is a surface of the room, as depth sensors and artists take it.
        pane = (
            materials.printed(scene, 5, glow=3)
            if rng.chance(0.4)
            else scene.paint(rng.colour((0.2, 0.65), 0.15, 0.8), glow=2)
        )
        scene.shape(pose.at(y=0.17), (width, 0.01, height), pane)
        if rng.chance(0.5):
            inward = pose.at(y=-1).position - pose.position
            scene.lamp(
                "AREA",
                tuple(pose.at(z=height / 2).position),
                rng.log_uniform(15, 70),
                min(width, height),
                tuple(inward),
            )
        if rng.chance(0.2):
            for slat in np.arange(height * rng.random(), height, 0.07):
                scene.shape(pose.at(y=0.05, z=slat), (width, 0.005, 0.055), self.trim, tilt=0.5)
        elif rng.chance(0.4):
            cloth, drawn = materials.fabric(scene), width * rng.uniform(0.2, 0.6)
            for side in (-1, 1):
                procedural.drape(
                    scene,
                    pose.at(side * (width - drawn + 0.3) / 2, -0.14, 0.1 - pose.z),
                    drawn,
                    pose.z + height + 0.1,
                    cloth,
                )


def home(scene: Scene) -> Setting:
    rng = scene.rng
    kind = rng.pick(["Living"] * 4 + ["Bedroom"] * 2 + ["Kitchen"] * 3 + ["Bathroom"])
    scale = 0.65 if kind == "Bathroom" else 1
    room = Room(
        scene,
        scale * rng.uniform(3, 5.5),
        scale * rng.uniform(3.8, 9),
        rng.uniform(2.35, 3.1),
        rng.log_uniform(0.3, 2),
    )
    if kind == "Kitchen":
        for wall, span in room.walls[: rng.randint(1, 3)]:
            run = span * rng.uniform(0.5, 0.95)
            for z, size in ((0, (run, 0.62, 0.9)), (1.42, (run * rng.uniform(0.5, 1), 0.35, 0.72))):
                if scene.claim(wall.at(0, -size[1] / 2, z), size, force=z == 0):
                    room.furnisher.cabinet(wall.at(0, -size[1] / 2, z), size)
    room.line_walls({"Living": "sofa|couch", "Bedroom": "bed$"}.get(kind, ""), kind, 6)
    room.line_walls("", kind, rng.randint(10, 30))
    room.storage(rng.randint(3, 14))
    if kind in ("Living", "Kitchen") and rng.chance(0.6):
        room.dining((rng.uniform(0.9, 2), 0.85, 0.75), room.anywhere(1.4))
    for _ in range(rng.randint(2, 9) if kind != "Bathroom" else 0):
        room.furnisher.model(
            rng.pick(scene.assets.find("table|chair|plant|sofa|lamp", "Living|Lights", (0.5, 2.2))), room.anywhere()
        )
    if rng.chance(0.45):
        scene.shape(room.anywhere(1.5), (rng.uniform(1, 2.8), rng.uniform(0.8, 2), 0.012), materials.fabric(scene))
    return room.finish(rng.randint(2, 12), rng.randint(0, 8))


def workplace(scene: Scene) -> Setting:
    rng = scene.rng
    kind = rng.pick(["office", "office", "meeting", "class", "class"])
    width = rng.uniform(3.2, 7) if kind == "office" else rng.uniform(4.5, 11)
    length = width * rng.uniform(1, 1.7)
    room = Room(
        scene,
        width,
        length,
        rng.uniform(2.6, 3.8),
        rng.log_uniform(0.4, 1.8) if kind == "office" else rng.log_uniform(0.01, 0.3),
    )
    if kind == "class":
        size = (rng.pick([1.3, 1.9, width / 2 - 1]), rng.uniform(0.45, 0.7), 0.75)
        chair = rng.pick(scene.assets.find(CHAIRS, longest=(0.7, 1.1)))
        columns = max(1, int((width - 1) / (size[0] + 0.5)))
        for y in np.arange(1.5 - length / 2, length / 2 - 2, rng.uniform(1.25, 1.9)):
            for column in range(columns):
                pose = Pose((column + 0.5 - columns / 2) * (size[0] + 0.5), y, 0, math.pi)
                scene.claim(pose, size, force=True)
                room.furnisher.table(pose, size)
                room.furnisher.seats(pose, size, chair, sides=(0,))
    elif kind == "meeting":
        room.dining((length * rng.uniform(0.3, 0.6), rng.uniform(0.9, 1.8), 0.75), Pose(yaw=math.pi / 2))
    screens = scene.assets.find("imac|laptop|ibook|printer|tv 16|desk lamp", longest=(0.2, 1))
    for _ in range(rng.randint(4, 12) if kind == "office" else 1):
        size = (rng.uniform(1.2, 2.2), 0.8, 0.74)
        pose = room.by_wall(size) if rng.chance(0.6) else room.anywhere(1.2)
        if scene.claim(pose, size):
            room.furnisher.table(pose, size)
            room.furnisher.seats(pose, (0.8, 0.9), rng.pick(scene.assets.find("chair", "Office")), sides=(math.pi,))
            scene.model(rng.pick(screens), pose.at(rng.normal(0, 0.3), 0.1, 0.74, rng.normal(0, 0.3)))
    room.storage(rng.randint(5, 22))
    room.line_walls("radiator|plant|cabinet|board|cooler|locker|bookcase|bin|ficus", "", rng.randint(1, 6))
    return room.finish(rng.randint(3, 14), rng.randint(0, 10))


def _shop(scene: Scene) -> Setting:
    """Aisles of full shelves, and tables of goods."""
    rng = scene.rng
    width, length = rng.uniform(4.5, 8), rng.uniform(7, 13)
    room = Room(scene, width, length, rng.uniform(2.8, 4.2), rng.log_uniform(0.7, 1.8))
    for x in np.arange(1.4 - width / 2, width / 2 - 1, rng.uniform(1.7, 2.6)):
        is_tall = rng.chance(0.65)
        size = (1.8, 0.45, rng.uniform(1.2, 2.4)) if is_tall else (1.5, 0.9, 0.8)
        for y in np.arange(2 - length / 2, length / 2 - 1.5, 1.85):
            pose = Pose(x, y, 0, rng.pick([-1, 1]) * math.pi / 2)
            if rng.chance(0.75) and scene.claim(pose, size):
                (room.furnisher.shelves if is_tall else room.furnisher.table)(pose, size)
    room.storage(rng.randint(8, 20), 2.6)
    return room.finish(rng.randint(2, 10), rng.randint(2, 10))


def hall(scene: Scene) -> Setting:
    """A shop, a corridor, or a large workshop with pillars, pipes and machines."""
    rng = scene.rng
    if rng.chance(0.25):
        return _shop(scene)
    if rng.chance(0.45):
        room = Room(scene, rng.uniform(1.5, 4), rng.log_uniform(7, 30), rng.uniform(2.4, 3.6), 0.3)
        room.line_walls("radiator|plant|bench|extinguisher|locker|bin|chair", "", rng.randint(0, 6))
        room.storage(rng.randint(0, 3))
        return room.finish(rng.randint(2, 16), rng.randint(0, 4))
    width = rng.log_uniform(5, 16)
    length, height = width * rng.uniform(1, 2), rng.uniform(3, 3 + width / 3)
    room = Room(scene, width, length, height, rng.log_uniform(0.4, 1.6))
    furnisher = room.furnisher
    machines = scene.assets.find("", "Misc|Kitchen|Office|Stair", (0.8, 3))
    machines = [rng.pick(machines) for _ in range(10)]
    for _ in range(int(width * length * rng.uniform(0.1, 0.4))):
        pose, size = room.anywhere(), (rng.uniform(0.8, 2.6), rng.uniform(0.5, 1.1), rng.pick([0.85, 0.9, 1.3, 2]))
        if rng.chance(0.45):
            furnisher.model(rng.pick(machines), pose)
        elif rng.chance(0.15) and scene.claim(pose, (0.4, 0.4, height)):
            scene.shape(pose, (0.4, 0.4, height), room.plaster, rng.pick(["box", "cylinder"]))
        elif scene.claim(pose, size):
            rng.pick(
                [furnisher.table, furnisher.cabinet, furnisher.shelves]
                if size[2] < 1
                else [furnisher.cabinet, furnisher.shelves]
            )(pose, size)
    for _ in range(rng.randint(0, 10)):
        pipe = room.anywhere(0.2).at(z=height * rng.uniform(0.7, 0.95))
        end = pipe.at(z=-height) if rng.chance(0.3) else pipe.at(y=length)
        scene.rod(tuple(pipe.position), tuple(end.position), rng.log_uniform(0.03, 0.35), furnisher.metal)
    if rng.chance(0.3):
        furnisher.stairs(room.by_wall((1.5, 3.4)), rng.uniform(1, 3), 12)
    if rng.chance(0.3):
        furnisher.railing(room.anywhere(), rng.uniform(2, 6), 1.05)
    room.storage(rng.randint(4, 14), 2.8)
    return room.finish(rng.randint(2, 10), rng.randint(4, 20))
