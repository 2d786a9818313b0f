"""Interiors: homes, workplaces and halls."""

import math

import numpy as np

from unflat_models.training.scenes.modelling import materials, textures
from unflat_models.training.scenes.modelling.scene import Pose, Scene
from unflat_models.training.scenes.photography.cameras import Setting
from unflat_models.training.scenes.settings.room import CHAIRS, Room
from unflat_models.training.scenes.things import thin


def home(scene: Scene) -> Setting:
    rng = scene.rng
    kind = rng.pick(["Living"] * 4 + ["Bedroom"] * 3 + ["Kitchen"] * 3 + ["Bathroom"])
    scale = {"Living": 1.1, "Bathroom": 0.6}.get(kind, 0.9)
    size = (scale * rng.uniform(3, 5.2), scale * rng.uniform(3.8, 7.5), rng.uniform(2.35, 3.1))
    room = Room(scene, size, rng.log_uniform(0.4, 2.2), kind)
    {"Living": _living_room, "Bedroom": _bedroom, "Kitchen": _kitchen, "Bathroom": _bathroom}[kind](room)
    room.line_walls("", kind, rng.randint(2, 7))
    if rng.chance(0.45):
        rug = scene.textured(textures.ornament(rng), 0, 1) if rng.chance(0.5) else materials.fabric(scene)
        scene.shape(room.anywhere(1.5), (scale * rng.uniform(1, 2.6), scale * rng.uniform(0.8, 2), 0.012), rug)
    return room.finish(rng.randint(4, 16), rng.randint(2, 12))


def _living_room(room: Room) -> None:
    rng, furnisher = room.rng, room.furnisher
    if rng.chance(0.08):
        room.place(furnisher.stairs, (3.4, 0.95, room.size[2] - 0.1))
    if rng.chance(0.55) and (sofa := room.place(furnisher.sofa, (rng.uniform(1.5, 2.6), 0.92, rng.uniform(0.8, 1)))):
        size = (rng.uniform(0.7, 1.3), 0.6, 0.42)
        if room.scene.claim(sofa.at(y=-1.2), size):
            furnisher.table(sofa.at(y=-1.2), size, 1)
    room.line_walls("sofa|couch|armchair", "Living", rng.randint(1, 2))
    if rng.chance(0.55):
        room.dining((rng.uniform(1.1, 2), 0.9, 0.75))
    room.storage(rng.randint(1, 5))
    for _ in range(rng.randint(2, 6)):
        furnisher.model(rng.pick(room.scene.assets.find("table|chair|plant", "Living", (0.5, 1.8))), room.anywhere())


def _bedroom(room: Room) -> None:
    rng, furnisher = room.rng, room.furnisher
    width = rng.pick([0.95, 1.45, 1.7])
    if rng.chance(0.65) and (bed := room.place(furnisher.bed, (width, 2.05, rng.uniform(0.45, 0.68)))):
        for beside in (bed.at(side * (width / 2 + 0.3), 0.8) for side in (-1, 1)):
            if room.scene.claim(beside, (0.45, 0.4, 0.55)):
                furnisher.cabinet(beside, (0.45, 0.4, 0.55))
                room.scene.model(rng.pick(room.scene.assets.find("(little|desk) lamp")), beside.at(z=0.55))
    else:
        room.line_walls("bed$", "Bedroom", 2)
    if rng.chance(0.4):
        _desks(room, 1)
    if rng.chance(0.25):
        room.place(furnisher.clothes_rail, (rng.uniform(0.8, 1.5), 0.5, 1.65))
    room.storage(rng.randint(1, 4))


def _kitchen(room: Room) -> None:
    rng, scene, furnisher = room.rng, room.scene, room.furnisher
    splashback = materials.wall(scene, tiled=True)
    for wall, span in room.walls[: rng.randint(1, 3)]:
        for x in np.arange(0.6 - span / 2, span / 2 - 0.6, 1.2)[: rng.randint(2, 5)]:
            unit = wall.at(x, -0.31)
            if rng.chance(0.2):
                appliance = rng.pick(scene.assets.find("fridge|refrig|sink|large stove|washing", "Kitchen", (0.8, 2)))
                furnisher.model(appliance, wall.at(x, -appliance.size[1] / 2))
            elif scene.claim(unit, (1.2, 0.62, 0.9)):
                furnisher.cabinet(unit, (1.19, 0.62, 0.9))
                if rng.chance(0.85) and scene.claim(wall.at(x, -0.175, 1.42), (1.2, 0.35, 0.75)):
                    furnisher.cabinet(wall.at(x, -0.175, 1.42), (1.19, 0.35, 0.75), bare=rng.chance(0.6))
                    scene.shape(wall.at(x, z=0.9), (1.2, 0.04, 0.52), splashback)
    island = room.place(furnisher.cabinet, (1.5, 0.8, 0.9), free_standing=True) if rng.chance(0.35) else None
    if rng.chance(0.45):
        ceiling = (island or room.anywhere(1.1)).at(z=room.size[2])
        thin.pot_rack(scene, ceiling, room.size[2] - rng.uniform(2, 2.2), furnisher.metal)
    room.dining((rng.uniform(0.8, 1.6), 0.8, 0.75), int(rng.chance(0.6)))
    room.storage(rng.randint(0, 2))


def _bathroom(room: Room) -> None:
    for names in ("toilets", "washbasin|vanity", "bath$|bathtub|stall"):
        room.line_walls(names, "Bathroom", 1)


def _desks(room: Room, count: int) -> None:
    rng = room.rng
    chairs = room.scene.assets.find("chair", "Office")
    for _ in range(count):
        size = (rng.uniform(1.2, 2), 0.8, 0.74)
        if desk := room.place(room.furnisher.desk, size, free_standing=count > 1 and rng.chance(0.45)):
            room.furnisher.seats(desk, (0.8, 1.1), rng.pick(chairs), sides=(math.pi,))


def workplace(scene: Scene) -> Setting:
    rng = scene.rng
    kind = rng.pick(["office"] * 3 + ["meeting", "class", "class", "restaurant", "restaurant"])
    width = rng.uniform(3, 6.5) if kind == "office" else rng.uniform(4.2, 9)
    size = (width, width * rng.uniform(1, 1.7), rng.uniform(2.6, 3.9))
    untidiness = rng.log_uniform(0.6, 2.2) if kind == "office" else rng.log_uniform(0.03, 0.6)
    room = Room(scene, size, untidiness, "Kitchen" if kind == "restaurant" else "Office")
    if kind == "class":
        _rows_of_desks(room)
    elif kind == "meeting":
        room.dining((width * rng.uniform(0.4, 0.65), rng.uniform(0.9, 1.6), 0.75), 2)
    elif kind == "restaurant":
        room.place(room.furnisher.cabinet, (rng.uniform(2, 3.5), 0.7, 1.1), free_standing=True)
        room.place(room.furnisher.sofa, (rng.uniform(2, 4), 0.7, 0.95))
        room.dining((rng.pick([0.75, 1.3, 1.9]), 0.75, 0.75), int(size[0] * size[1] / 3))
    else:
        _desks(room, rng.randint(3, 4 + int(width * 1.5)))
    room.boards(rng.randint(0, 4))
    room.storage(rng.randint(3, 10) if kind == "office" else rng.randint(0, 5))
    room.line_walls("plant|cabinet|board|cooler|locker|chair|ficus|sofa", "Office|Living|Misc", rng.randint(1, 6))
    room.pipes(rng.pick([0, 0, 0, 3]))
    return room.finish(rng.randint(4, 16), rng.randint(2, 12))


def _rows_of_desks(room: Room) -> None:
    rng, (width, length, _) = room.rng, room.size
    size = (rng.pick([1.3, 1.9, width / 2 - 0.9]), rng.uniform(0.45, 0.75), 0.75)
    chair = rng.pick(room.scene.assets.find(CHAIRS, longest=(0.7, 1.1)))
    columns = max(1, int((width - 0.8) / (size[0] + 0.4)))
    build = rng.pick([room.furnisher.table] * 3 + [room.furnisher.desk])
    for y in np.arange(1.4 - length / 2, length / 2 - 1.8, rng.uniform(1.25, 1.8)):
        for column in range(columns):
            pose = Pose((column + 0.5 - columns / 2) * (size[0] + 0.4), y, 0, rng.normal(0, 0.02))
            if room.scene.claim(pose, size):
                build(pose, size)
                room.furnisher.seats(pose, size, chair, sides=(math.pi,))


def hall(scene: Scene) -> Setting:
    return scene.rng.pick([_shop, _shop, _corridor, _corridor, _workshop, _workshop, _store_room])(scene)


def _shop(scene: Scene) -> Setting:
    """Aisles of full shelves and rails, and tables of goods."""
    rng = scene.rng
    width, length = rng.uniform(4.5, 8), rng.uniform(6, 12)
    room = Room(scene, (width, length, rng.uniform(2.8, 4.2)), rng.log_uniform(1.2, 2.5))
    shelves = (room.furnisher.shelves, (1.8, 0.45, rng.uniform(1.2, 2.3)))
    stock = [shelves, shelves, (room.furnisher.table, (1.5, 0.9, 0.8)), (room.furnisher.clothes_rail, (1.5, 0.5, 1.5))]
    room.storage(rng.randint(6, 12), 2.6)
    for x in np.arange(1.7 - width / 2, width / 2 - 1.4, rng.uniform(1.6, 2.4)):
        build, size = rng.pick(stock)
        for y in np.arange(2 - length / 2, length / 2 - 1.5, 1.85):
            pose = Pose(x, y, 0, rng.pick([-1, 1]) * math.pi / 2)
            if rng.chance(0.75) and scene.claim(pose, size):
                build(pose, size)
    for _ in range(rng.randint(0, 6)):
        room.pendant(room.anywhere())
    return room.finish(rng.randint(2, 10), rng.randint(2, 10))


def _corridor(scene: Scene) -> Setting:
    rng = scene.rng
    room = Room(scene, (rng.uniform(1.4, 4.5), rng.log_uniform(6, 30), rng.uniform(2.4, 3.8)), 0.5)
    if room.size[0] > 2.8 and rng.chance(0.5):
        room.place(room.furnisher.stairs, (4, 1.2, room.size[2] - 0.1))
    room.line_walls("radiator|plant|bench|extinguisher|locker|bin|chair|ficus", "Living|Misc|Office", rng.randint(0, 8))
    room.storage(rng.randint(0, 3))
    room.pipes(rng.pick([0, 0, 4]))
    return room.finish(rng.randint(4, 20), rng.randint(0, 8))


def _store_room(scene: Scene) -> Setting:
    rng = scene.rng
    room = Room(scene, (rng.uniform(2.2, 4.5), rng.uniform(3.5, 7), rng.uniform(2.2, 3.2)), 2.2, "Misc")
    room.storage(rng.randint(5, 10))
    room.pipes(rng.randint(0, 5))
    return room.finish(rng.randint(2, 6), rng.randint(15, 35))


def _workshop(scene: Scene) -> Setting:
    """With pillars, pipes and machines."""
    rng = scene.rng
    width = rng.log_uniform(5, 14)
    length, height = width * rng.uniform(1, 1.8), rng.uniform(2.8, 3 + width / 3)
    room = Room(scene, (width, length, height), rng.log_uniform(0.5, 1.6), "Misc")
    furnisher, pillar = room.furnisher, rng.pick(["box", "cylinder", ""])
    for y in np.arange(3 - length / 2, length / 2 - 2, 4) if pillar else ():
        for x in (-width / 5, width / 5):
            scene.claim(Pose(x, y), (0.4, 0.4, height), force=True)
            scene.shape(Pose(x, y), (0.4, 0.4, height), room.plaster, pillar)
        if height > 4.2:
            ends = np.array([(-width / 2, y, height - 0.4), (width / 2, y, height - 0.4)])
            thin.lattice(scene, ends[0], ends[1], (0.6, 0.6), 0.04, furnisher.metal)
    if rng.chance(0.35):
        room.place(furnisher.stairs, (4, 1.2, 2.6))
    room.storage(rng.randint(4, 10), 2.8)
    machines = scene.assets.find("", "Misc|Office|Stair", (0.8, 3)) + scene.assets.find("fork lift|bicycle|scooter")
    machines = [rng.pick(machines) for _ in range(10)]
    for _ in range(min(int(width * length * rng.uniform(0.15, 0.4)), 45)):
        if rng.chance(0.45):
            furnisher.model(rng.pick(machines), room.anywhere())
        else:
            build = rng.pick([furnisher.table, furnisher.table, furnisher.cabinet, furnisher.shelves, furnisher.boxes])
            height = rng.uniform(1, 2.2) if build in (furnisher.shelves, furnisher.boxes) else 0.88
            room.place(build, (rng.uniform(0.8, 2.2), rng.uniform(0.5, 0.9), height), free_standing=True)
    room.pipes(rng.randint(0, 9))
    for _ in range(rng.randint(0, 2)):
        thin.railing(scene, room.anywhere(2), rng.uniform(2, 4), 1.05, furnisher.metal)
        thin.ladder(scene, room.by_wall((0.5, 1.2)), 2.5, 0.58, furnisher.metal)
    return room.finish(rng.randint(4, 12), rng.randint(8, 25))
