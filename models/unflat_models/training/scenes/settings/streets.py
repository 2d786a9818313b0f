"""Streets and roads, mostly seen from a car."""

import math

import numpy as np

from unflat_models.training.scenes.figures.people import add_people
from unflat_models.training.scenes.modelling import materials, procedural, textures
from unflat_models.training.scenes.modelling.scene import Pose, Scene
from unflat_models.training.scenes.modelling.shapes import grid_faces
from unflat_models.training.scenes.photography.cameras import Setting, Viewpoint, everyday_fov, heading, looking
from unflat_models.training.scenes.photography.sky import add_sky
from unflat_models.training.scenes.settings.districts import BANK_PROFILE, COUNTRY, DISTRICTS, OLD_TOWN, PARK, Bank
from unflat_models.training.scenes.things import plants, thin
from unflat_models.training.scenes.things.buildings import Builder
from unflat_models.training.scenes.things.roadside import Roadside

BEHIND = -30  # metres: where the road starts
DRIVEN = 70  # cameras stand between 0 and here
DETAILED = 120  # buildings beyond this are blocks
KERB = 0.12


class Street:
    """A level road that sets out along +Y and may bend."""

    def __init__(self, scene: Scene, night: bool) -> None:
        self.scene, self.rng = scene, scene.rng
        rng = scene.rng
        self.district = rng.pick(DISTRICTS)
        self.half, self.pavement = rng.uniform(*self.district.half_width), rng.uniform(*self.district.pavement)
        self.end = rng.uniform(130, 300)
        self.curvature = rng.pick([0, 0, 1]) * rng.uniform(-1, 1) / 170 + 1e-6
        self.junction, self.mouth = rng.uniform(25, 110), rng.uniform(3, 9)
        self.banks = {side: Bank(rng, is_level=self.pavement > 0) for side in (-1, 1)}
        self.builder, self.plant = Builder(scene, night), plants.tree_planter(scene)
        self.roadside = Roadside(scene, self.builder)
        self.bushes, self.hedge = [plants.bush(scene) for _ in range(2)], plants.bush(scene, clipped=True)
        self.asphalt = scene.textured(textures.asphalt(rng), 9, rng.uniform(0.55, 1) if rng.chance(0.9) else 0.2)
        slabs = scene.textured(
            textures.tiles(rng, rng.grey(0.45, 0.7), 8, 8, rng.chance(0.5)), rng.uniform(1.2, 4), 0.9
        )
        self.paving = rng.pick([slabs, slabs, self.asphalt, materials.ground(scene, "city|pav", 2.5)])

    def at(self, along: float, right: float = 0) -> Pose:
        """Its y runs along the road."""
        turn = along * self.curvature
        return Pose((math.cos(turn) - 1) / self.curvature, math.sin(turn) / self.curvature, 0, turn).at(right)

    def kerb(self, along: float, side: int) -> Pose:
        """Faces the road; its y leads away from it."""
        return self.at(along, side * self.half).at(yaw=-side * math.pi / 2)

    def land(self, along: float, side: int, away: float) -> Pose:
        """On the ground, so far from the kerb."""
        return self.kerb(along, side).at(y=away, z=self.banks[side].height(along, away))

    def stations(self, step: float, end: float = math.inf, margin: float = 1) -> list[float]:
        """Evenly spaced distances along the road, clear of the junction."""
        places = np.arange(BEHIND + self.rng.uniform(0, step), min(end, self.end), step)
        return [float(along) for along in places if abs(along - self.junction) > self.mouth + margin]

    def lay_road(self) -> None:
        rng, scene = self.rng, self.scene
        grass, colour = materials.terrain(scene, "grass")
        corners = np.array([[(x, y, -0.03) for x in (-6000, 6000)] for y in (-6000, 6000)])
        scene.instance(scene.mesh(corners, grid_faces(corners), grass, tints=np.tile(colour, (4, 1))), Pose())
        for side in () if self.pavement else (-1, 1):
            rows = np.arange(BEHIND, self.end, 5)[::side]
            bank = np.array([[self.land(along, side, away).position for away in BANK_PROFILE] for along in rows])
            tints = colour * rng.lognormal(0, 0.08, (*bank.shape[:2], 1))
            scene.instance(scene.mesh(bank, grid_faces(bank), grass, True, tints), Pose())
        edges = [
            [self.at(along, x).position for x in (-self.half, self.half)] for along in np.arange(BEHIND, self.end, 3)
        ]
        is_paved = self.district is OLD_TOWN and rng.chance(0.5)
        scene.instance(procedural.sheet(scene, np.array(edges), self.paving if is_paved else self.asphalt), Pose())
        scene.shape(self.at(self.junction).at(z=-0.105), (300, 2 * self.mouth + 3, 0.1), self.asphalt)
        if not is_paved and self.district is not PARK and rng.chance(0.85 if self.half > 4 else 0.4):
            self._markings()
        for side in (-1, 1) if self.pavement else ():
            paved = self.pavement + 30 * (self.district.built > 0.9)
            for number, along in enumerate(self.stations(2)):
                kerb = self.kerb(along, side)
                scene.shape(kerb, (1.98, 0.16, KERB + 0.01), self.builder.plaster, tint=rng.grey(0.58, 0.68))
                scene.shape(kerb.at(y=paved / 2), (2.4, paved, KERB - 0.002 * (number % 3)), self.paving)

    def _markings(self) -> None:
        rng, scene, paint = self.rng, self.scene, self.builder.plaster
        lanes = max(2, round(2 * self.half / 3.4))
        white, period = rng.grey(0.75, 0.95), rng.pick([2, 3, 4])
        for lane, x in enumerate(np.linspace(0.35 - self.half, self.half - 0.35, lanes + 1)):
            is_edge, is_middle = lane in (0, lanes), lane == lanes // 2
            tint = (0.85, 0.7, 0.25) if is_middle and rng.chance(0.3) else white
            is_solid = is_edge or tint is not white or rng.chance(0.15)
            if not is_edge or self.half > 4 or not self.pavement:
                for along in self.stations(3)[:: 1 if is_solid else period]:
                    scene.shape(self.at(along, x), (0.14, 3, 0.003), paint, tint=tint)
        for x in np.arange(0.8 - self.half, self.half - 0.5, 1) if rng.chance(0.4) else ():
            scene.shape(self.at(self.junction - self.mouth - 3, x), (0.5, 3, 0.004), paint, tint=white)
        scene.shape(self.at(self.junction - self.mouth - 6, self.half / 2), (self.half, 0.4, 0.005), paint, tint=white)
        for along in self.stations(rng.uniform(15, 40)):  # manhole covers
            place = self.at(along, rng.uniform(-0.8, 0.8) * self.half)
            scene.shape(place, (0.7, 0.7, 0.006), paint, "cylinder", tint=rng.grey(0.2, 0.4))

    def build_side(self, side: int) -> None:
        rng, district = self.rng, self.district
        garden, plot = rng.uniform(*district.gardens), rng.uniform(8, 18)
        for along in self.stations(plot, margin=plot / 2):
            front = self.land(along, side, self.pavement + garden * rng.uniform(0.8, 1.2) + 0.4 * rng.random())
            if rng.chance(district.built):
                width, floors = plot * (rng.uniform(0.6, 0.85) if garden > 1 else 1), rng.randint(*district.floors)
                if along < DETAILED:
                    self.builder.house(front, width, rng.uniform(8, 13), floors, rng.chance(district.shops))
                else:
                    self.builder.block(front, width, 11, floors)
            elif self.pavement and along < DETAILED and rng.chance(0.3):
                self._car_park(self.kerb(along, side).at(y=self.pavement), plot)
            if garden > 1 and self.pavement and along < DETAILED:
                self._boundary(self.kerb(along, side).at(y=self.pavement + 0.3), plot - 2.5)
        self._greenery(side, garden)

    def _car_park(self, front: Pose, width: float) -> None:
        self.scene.shape(front.at(y=7), (width, 14, self.rng.uniform(0.01, 0.03)), self.asphalt)
        for x in np.arange(1.5 - width / 2, width / 2 - 1, 2.6):
            for y in (3.5, 11):
                if self.rng.chance(0.65):
                    self.roadside.car(front.at(x, y, 0.02, self.rng.pick([0, math.pi])))

    def _boundary(self, middle: Pose, length: float) -> None:
        rng, kind = self.rng, self.rng.pick(["hedge", "hedge", "fence", "fence", "wall", ""])
        if kind == "hedge":
            height = rng.uniform(0.9, 2.2)
            for x in np.arange(height - length / 2, length / 2, 1.8 * height):
                self.scene.instance(self.hedge, middle.at(x, 0.25 * height), height)
        elif kind:
            base = rng.uniform(0.5, 1.8) if kind == "wall" else rng.pick([0.1, 0.4])
            self.scene.shape(middle, (length, 0.25, base), rng.pick([*self.builder.masonry, self.builder.plaster]))
            if kind == "fence":
                material = self.scene.paint(rng.pick([rng.timber(), rng.grey(0.05, 0.9)]))
                thin.railing(self.scene, middle.at(z=base), length, rng.uniform(0.8, 1.6), material)

    def _greenery(self, side: int, garden: float) -> None:
        rng, density = self.rng, self.district.trees * self.rng.log_uniform(0.12, 1.5)
        if self.pavement > 1.8 and rng.chance(0.5):
            height = rng.uniform(6, 14)
            for along in self.stations(rng.uniform(8, 16)):
                self.plant(self.kerb(along, side).at(y=0.9), height * rng.uniform(0.85, 1.15))
        for _ in range(int(density * (self.end - BEHIND))):
            place = self.land(rng.uniform(BEHIND, self.end), side, self.pavement + rng.log_uniform(1.5, 35))
            if self.scene.is_free(place.point(z=1) - 0.5, place.point(z=1) + 0.5):
                self.plant(place.at(z=-rng.pick([0, 0, 1.5])), rng.uniform(5, 18))
        for along in self.stations(rng.uniform(1.5, 6), DETAILED) if garden > 1 else ():
            if rng.chance(0.6):
                place = self.land(along, side, self.pavement + rng.log_uniform(1.5, garden + 2)).at(yaw=rng.angle())
                self.scene.instance(rng.pick(self.bushes), place, rng.log_uniform(0.7, 3.5))

    def furnish_side(self, side: int) -> None:
        rng, roadside = self.rng, self.roadside

        def kerbs(step: float, end: float = math.inf) -> list[Pose]:
            return [self.kerb(along, side) for along in self.stations(step, end)]

        parked = self.district.parked * rng.pick([0, 1, 1.6]) * (self.half > 3 or side > 0)
        for kerb in kerbs(5.6, 160):
            if rng.chance(parked):
                roadside.car(kerb.at(rng.normal(0, 0.2), -0.85, yaw=rng.normal(-math.pi / 2, 0.03)))
        if rng.chance(0.7):
            roadside.lamps([kerb.at(y=0.5) for kerb in kerbs(rng.uniform(18, 35))])
        if rng.chance(0.3):
            roadside.power_line([kerb.at(y=self.pavement + 0.3) for kerb in kerbs(rng.uniform(22, 40))], 2 * self.half)
        for kerb in kerbs(rng.uniform(10, 35), 150):
            roadside.sign(kerb.at(rng.normal(0, 3), rng.uniform(0.3, 1), yaw=math.pi / 2))
        if self.half > 4:
            roadside.signals(self.kerb(self.junction + side * -(self.mouth + 2), side).at(y=0.5), self.half)
        if self.district is COUNTRY and rng.chance(0.45):
            roadside.guard_rail([kerb.at(y=0.7) for kerb in kerbs(3)], 3)
        elif rng.chance(0.2):
            thin.fence(self.scene, [kerb.at(y=0.25) for kerb in kerbs(2, 80)], 2, 1.05, self.builder.metal)
        for kerb in kerbs(rng.uniform(3, 10), 100) if self.pavement > 1.2 else ():
            roadside.anything(kerb.at(rng.normal(0, 1), rng.uniform(0.6, self.pavement - 0.4), KERB), self.pavement)

    def add_traffic(self) -> None:
        rng = self.rng
        lanes = max(2, round(2 * self.half / 3.4))
        for _ in range(rng.pick([0, 1, 3, 6]) * lanes // 2 if self.half > 3 else 0):
            x = ((rng.randint(0, lanes - 1) + 0.5) / lanes - 0.5) * 2 * (self.half - 0.8)
            self.roadside.car(self.at(rng.uniform(5, 150), x).at(yaw=math.pi * (x > 0)), any_vehicle=True)
        for _ in range(rng.randint(0, 3) if self.pavement else 0):
            self.roadside.car(self.at(self.junction + rng.pick([-1.7, 1.7]), rng.normal(0, 15)).at(yaw=math.pi / 2))

    def add_pedestrians(self) -> None:
        rng = self.rng
        count = rng.pick([0, 2, 3, int(40 * self.district.shops)]) if self.pavement else 0
        kerbs = [self.kerb(rng.uniform(5, 100), rng.pick([-1, 1])) for _ in range(count)]
        places = [kerb.at(0, rng.uniform(0.3, self.pavement), KERB, rng.pick([-1.6, 1.6, 0])) for kerb in kerbs]
        add_people(self.scene, [place for place in places if self.scene.claim(place, (0.5, 0.5, 1.8))])

    def close_horizon(self) -> None:
        rng, grove = self.rng, plants.grove(self.scene)
        for x in np.arange(-60.0, 60, 14):
            if rng.chance(self.district.built):
                self.builder.block(
                    self.at(self.end + rng.uniform(0, 20), x), 14, 12, rng.randint(*self.district.floors)
                )
        nearest = rng.uniform(70, 400)
        for _ in range(160):
            place = self.at(rng.uniform(0, self.end)).at(yaw=rng.angle()).at(nearest * rng.uniform(1, 2))
            if min(np.linalg.norm(place.position - self.at(along).position) for along in (0, 60, 120, 200)) > 60:
                self.scene.instance(grove, place, rng.uniform(12, 22))

    def viewpoint(self) -> Viewpoint:
        rng = self.rng
        is_driving = rng.chance(0.62)
        for _ in range(30):
            right = (
                rng.uniform(-0.5, 0.7) * self.half
                if is_driving
                else rng.uniform(-1, 1) * (self.half + self.pavement - 0.4)
            )
            height = rng.normal(1.6, 0.12) if is_driving or rng.chance(0.75) else rng.log_uniform(0.4, 25)
            pose = self.at(rng.uniform(0, DRIVEN), right)
            eye = pose.point(z=height)
            if self.scene.is_free(eye - (0.7, 1, 1.2), eye + (0.7, 3, 1)):
                break
        ahead = pose.yaw + math.pi / 2
        if not is_driving:
            pitch = rng.normal(5, 8) - 1.5 * height
            return looking(rng, eye, ahead + rng.normal(0, 0.9), pitch, everyday_fov(rng), clearance=1.3)
        direction = heading(ahead + rng.normal(0, rng.pick([0.04, 0.04, 0.15, 0.6])), rng.normal(-0.5, 2))
        if rng.chance(0.45):
            return Viewpoint(eye, eye + direction, rng.normal(78, 9), rng.uniform(2.4, 3.4), clearance=2.5)
        return Viewpoint(eye, eye + direction, rng.uniform(26, 92), rng.pick([1.5, 1.6, 16 / 9, 2.1]), clearance=2.5)


def street(scene: Scene) -> Setting:
    night = scene.rng.chance(0.08)
    sky, road = add_sky(scene, night), Street(scene, night)
    road.lay_road()
    for side in (-1, 1):
        road.build_side(side)
        road.furnish_side(side)
    road.add_traffic()
    road.add_pedestrians()
    road.close_horizon()
    scene.flush()
    return Setting(road.viewpoint, sky, scene.rng.log_uniform(1200, 40000), night)
