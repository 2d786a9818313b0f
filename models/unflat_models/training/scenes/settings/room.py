"""Furnishing a room, and choosing where to photograph it from."""

import math
from collections.abc import Callable

import numpy as np

from unflat_models.training.scenes.figures.people import add_people
from unflat_models.training.scenes.modelling import procedural, textures
from unflat_models.training.scenes.modelling.scene import Material, Pose, Scene, Triple
from unflat_models.training.scenes.photography.cameras import Setting, Viewpoint, everyday_fov, heading, looking
from unflat_models.training.scenes.settings.room_shell import Shell
from unflat_models.training.scenes.things import thin
from unflat_models.training.scenes.things.furniture import Furnisher
from unflat_models.training.scenes.things.props import INDOORS

CHAIRS = "^(?!.*(deck|beach|high|relax|wheel|arm)).*(chair|seat$|stool)"
ON_WALLS = "wall (light|flat|hanger|spot)|clock|extinguisher|towel|kitchen tools|internal unit|dart|emergency|heater"
ON_CEILINGS = "hanging light|pendant|chandelier|ceiling fan|track lights"
ON_FLOORS = "bin|trash|basket|backpack|suitcase|box|guitar|ladder|broom|clothes horse|ball|bicycle|stroller|stool|fan$"


class Room(Shell):
    def __init__(self, scene: Scene, size: Triple, untidiness: float, category: str = INDOORS) -> None:
        super().__init__(Furnisher(scene, untidiness, category), size, category == "Bathroom" and scene.rng.chance(0.7))
        self.props = self.furnisher.props

    def place(self, build: Callable[[Pose, Triple], None], size: Triple, free_standing: bool = False) -> Pose | None:
        """Build something where there is room for it."""
        for _ in range(6):
            pose = self.anywhere(0.5 + max(size[:2]) / 2) if free_standing else self.by_wall(size)
            if self.scene.claim(pose, size):
                build(pose, size)
                return pose
        return None

    def line_walls(self, names: str, category: str, count: int) -> None:
        models = self.scene.assets.find(
            f"^(?!.*(upper|hood|hanging|cooktop|mat$|head|rack)).*({names})", category, (0.55, 3)
        )
        for model in (self.rng.pick(models) for _ in range(count)):
            any(self.furnisher.model(model, self.by_wall(model.size)) for _ in range(3))

    def storage(self, count: int, tallest: float = 2.2) -> None:
        rng, furnisher = self.rng, self.furnisher
        for _ in range(count):
            height = rng.pick([rng.uniform(0.6, 1.1), rng.uniform(1.7, min(tallest, self.size[2] - 0.2))])
            if rng.chance(0.5):
                self.place(furnisher.shelves, (rng.uniform(0.6, 2.6), rng.uniform(0.28, 0.42), height))
            elif rng.chance(0.75):
                self.place(furnisher.cabinet, (rng.uniform(0.5, 2), rng.uniform(0.4, 0.62), height))
            else:
                self.place(furnisher.table, (rng.uniform(0.6, 1.8), rng.uniform(0.4, 0.75), 0.75))

    def dining(self, size: Triple, count: int = 1) -> None:
        """Tables with matching chairs, and perhaps cloths and hanging lamps."""
        rng = self.rng
        chair, style = rng.pick(self.scene.assets.find(CHAIRS, longest=(0.7, 1.2))), rng.randint(0, 2)
        has_cloth, has_lamp = rng.chance(0.2), rng.chance(0.45)

        def build(pose: Pose, _: Triple) -> None:
            self.furnisher.table(pose, size, style)
            self.furnisher.seats(pose, size, chair)
            if has_cloth:
                procedural.throw(self.scene, pose.at(z=size[2]), size[0], size[1], 0.25, 0.001, self.props.cloths[2])
            if has_lamp:
                self.pendant(pose)

        for _ in range(count):
            self.place(build, (size[0], size[1] + 0.5, size[2]), free_standing=True)

    def pendant(self, under: Pose) -> None:
        rng, wide = self.rng, self.rng.uniform(0.18, 0.5)
        shade = under.at(z=rng.uniform(1.65, 2))
        kind = rng.pick(["dome", "cone", "ball", "cylinder"])
        self.scene.shape(shade, (wide, wide, 0.7 * wide), self.props.glaze, kind, tint=self.props.colour())
        self.scene.rod(shade.position, under.point(z=self.size[2]), 0.012, self.props.metal)

    def pipes(self, count: int) -> None:
        rng, (width, length, height) = self.rng, self.size
        for _ in range(count):
            x, z = rng.uniform(-0.48, 0.48) * width, height - rng.uniform(0.1, 0.2 * height)
            thickness, kind = rng.log_uniform(0.03, 0.4), rng.pick(["cylinder", "cylinder", "box"])
            self.scene.rod((x, -length / 2, z), (x, length / 2, z), thickness, self.props.metal, kind)
            riser = self.by_wall((0.1, 0.2))
            self.scene.rod(riser.position, riser.point(z=height), rng.log_uniform(0.025, 0.12), self.props.metal)

    def boards(self, count: int) -> None:
        for _ in range(count):
            size = (self.rng.uniform(1.2, min(4, self.size[0])), 0.1, self.rng.uniform(0.9, 1.3))
            pose = self.by_wall(size, 0.95)
            if self.scene.claim(pose, size):
                self._mounted(pose.at(y=0.02), size, self.scene.textured(textures.scribbles(self.rng), 1.6, 0.35))

    def finish(self, hangings: int, litter: int) -> Setting:
        rng, scene = self.rng, self.scene
        for _ in range(hangings):
            rng.pick([self._picture] * 4 + [self._notes, self._notes, self._wall_shelf, self._coats, self._fitting])()
        for _ in range(litter):
            pose = self.by_wall((0.6, 0.6)) if rng.chance(0.75) else self.anywhere()
            self._litter(pose.at(yaw=rng.normal(0, 0.3)))
        if rng.chance(0.25):
            lamp = rng.pick(scene.assets.find(ON_CEILINGS))
            scene.model(lamp, self.anywhere(1.2).at(z=self.size[2] - lamp.size[2]))
        places = [self.anywhere().at(yaw=rng.angle()) for _ in range(4 * rng.chance(0.12))]
        add_people(scene, [place for place in places if scene.claim(place, (0.5, 0.5, 1.8))][:2])
        scene.flush()
        return Setting(self.viewpoint, self.sky)

    def _mounted(self, pose: Pose, size: Triple, face: Material) -> None:
        border = self.rng.uniform(0.015, 0.06)
        self.scene.shape(pose.at(y=0.015), (size[0], 0.035, size[2]), self.rng.pick([self.trim, self.props.metal]))
        self.scene.shape(pose.at(y=0.012, z=border), (size[0] - 2 * border, 0.035, size[2] - 2 * border), face)

    def _free_wall(self, size: Triple, lowest: float, highest: float) -> Pose | None:
        poses = (self.by_wall(size, self.rng.uniform(lowest, highest)) for _ in range(3))
        return next((pose for pose in poses if self.scene.claim(pose, size)), None)

    def _picture(self) -> None:
        rng = self.rng
        size = (rng.log_uniform(0.25, 1.4), 0.1, rng.log_uniform(0.3, 1))
        if pose := self._free_wall(size, 1.05, 1.55):
            is_screen = rng.chance(0.12)
            self._mounted(
                pose.at(y=0.02), size, self.scene.paint(rng.grey(0, 0.1), 0.15) if is_screen else self.props.covers
            )

    def _notes(self) -> None:
        rng = self.rng
        if pose := self._free_wall((1, 0.1, 0.8), 1.05, 1.3):
            for number in range(rng.randint(1, 9)):
                place = pose.at(rng.uniform(-0.4, 0.4), 0.046 - 0.001 * number, rng.uniform(0, 0.5))
                wide = rng.pick([0.1, 0.21, 0.21, 0.3])
                self.scene.shape(place, (wide, 0.001, 1.41 * wide), rng.pick([self.props.pages, self.props.covers]))

    def _wall_shelf(self) -> None:
        width, levels = self.rng.uniform(0.6, 1.8), self.rng.randint(1, 2)
        if pose := self._free_wall((width, 0.25, 0.38 * levels), 1.15, 1.6):
            self.furnisher.shelves(pose, (width, 0.25, 0.36 * levels))

    def _coats(self) -> None:
        if pose := self._free_wall((0.9, 0.2, 1.1), 0.6, 0.75):
            self.scene.shape(pose.at(y=0.08, z=1.05), (0.9, 0.04, 0.07), self.trim)
            for x in np.linspace(-0.36, 0.36, 5):
                self.scene.rod(pose.point(x, 0.08, 1.06), pose.point(x, -0.04, 1.13), 0.014, self.props.metal)
                if self.rng.chance(0.55):
                    self.props.garment(pose.at(x, z=1.08, yaw=self.rng.normal(0, 0.4)))

    def _fitting(self) -> None:
        model = self.rng.pick(self.scene.assets.find(ON_WALLS, longest=(0.2, 1.1)))
        if pose := self._free_wall(model.size, 1, 1.7):
            self.scene.model(model, pose)

    def _litter(self, pose: Pose) -> None:
        rng, scene = self.rng, self.scene
        if rng.chance(0.35):
            self.furnisher.model(rng.pick(scene.assets.find(ON_FLOORS, longest=(0.2, 1.9))), pose)
        elif scene.claim(pose, (0.45, 0.45, 1)):
            kind = rng.pick(["plant"] * 3 + ["prop"] * 3 + ["boxes", "boxes", "stand", "lamp"])
            if kind == "plant":
                self.props.plant(pose, rng.uniform(0.7, 1.9))
            elif kind == "prop":
                self.props.any(pose, rng.uniform(0.4, 0.7))
            elif kind == "boxes":
                self.furnisher.boxes(pose, (0.6, 0.45, rng.uniform(0.3, 1.4)))
            elif kind == "stand":
                thin.stand(scene, pose, rng.uniform(1.1, 1.8), self.props.metal)
            else:
                scene.shape(pose, (0.28, 0.28, 0.025), self.props.metal, "cylinder")
                scene.rod(pose.position, pose.point(z=1.45), 0.022, self.props.metal)
                scene.shape(pose.at(z=1.4), (0.38, 0.38, 0.28), self.props.matt, rng.pick(["cone", "cylinder"]))

    def viewpoint(self) -> Viewpoint:
        """Across the room, or else at a piece of furniture close by."""
        rng = self.rng
        furniture = [(low + high) / 2 for low, high in self.scene.taken if low[2] == 0 and 0.4 < high[2] < 2.3]
        is_close = bool(furniture) and rng.chance(0.35)
        reach = np.array([0.25, 0.25, 0.2])
        for _ in range(60):
            eye_height = rng.normal(1.38, 0.2) if rng.chance(0.87) else rng.uniform(0.5, 2.1)
            eye = self.anywhere(0.3).point(z=eye_height)
            aim = (rng.pick(furniture) if is_close else self.anywhere(0).position) - eye
            distance, yaw = np.hypot(*aim[:2]), math.atan2(aim[1], aim[0])
            ahead = [eye + step * heading(yaw, 0) for step in (0, 0.6)]
            is_clear = all(self.scene.is_free(place - reach, place + reach) for place in ahead)
            if is_clear and (1 < distance < 3 if is_close else distance > 0.5 * max(self.size[:2])):
                break
        pitch = rng.normal(-7, 7) if rng.chance(0.9) else rng.uniform(-45, 20)
        if is_close:
            pitch = math.degrees(math.atan2(aim[2] + rng.uniform(0.15, 0.7), distance))
        elif rng.chance(0.1):  # as estate agents and hotels show a room
            return looking(rng, eye, yaw, rng.normal(-2, 3), rng.uniform(88, 120), clearance=0.7)
        return looking(rng, eye, yaw, pitch, everyday_fov(rng), clearance=0.7)
