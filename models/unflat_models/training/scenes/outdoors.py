"""Streets and landscapes."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from mathutils import Matrix

from unflat_models.training.scenes import materials, procedural, textures
from unflat_models.training.scenes.cameras import ASPECTS, Setting, Viewpoint, everyday_fov, heading
from unflat_models.training.scenes.furniture import Furnisher
from unflat_models.training.scenes.scene import Material, Pose, Scene
from unflat_models.training.scenes.sky import add_sky

CARS = "seat|peugeot|renault|suv|chevrolet|van|smart|sedan|beetle|ford|bus|truck"
TREES = "acacia|pine|coconut|beech|cypress|maple|poplar|palm|peach"
STREET_THINGS = (
    "bench|bank|trashcan|hydrant|box|umbrella|barnum|cafe|hedge|bush|bike|bicycle|scooter|cone|barrel|railing"
)
LAND_RADIUS = 9000


def _tree_planter(scene: Scene) -> Callable[[Pose, float], None]:
    """A function that plants one of a few kinds of tree."""
    rng = scene.rng
    grown = [procedural.tree(scene) for _ in range(2)]
    bought = rng.pick(scene.assets.find(TREES, "Exterior"))
    share_bought = rng.pick([0, 0.4, 1])

    def plant(pose: Pose, height: float) -> None:
        pose = pose.at(yaw=rng.angle())
        if rng.chance(share_bought):
            scene.model(bought, pose, height / bought.size[2])
        else:
            procedural.plant(scene, rng.pick(grown), pose, height)

    return plant


def _building(
    furnisher: Furnisher, front: Pose, width: float, facade: Material, floors: int, signs: list[Material]
) -> None:
    scene, rng = furnisher.scene, furnisher.rng
    depth, height = rng.uniform(7, 14), 3.0 * floors
    scene.shape(front.at(y=depth / 2), (width, depth, height), facade)
    roof = scene.paint(rng.colour((0, 0.08), 0.7, 0.2), 0.8)
    scene.shape(front.at(y=depth / 2, z=height), (width + 0.4, depth + 0.6, 0.25), roof)
    if floors < 5 and rng.chance(0.6):
        ends = [
            [(x, -0.3, 0), (x, depth / 2, depth * 0.35), (x, depth + 0.3, 0), (x, -0.3, 0)]
            for x in (-width / 2, width / 2)
        ]
        faces = np.array([[0, 1, 5, 4], [1, 2, 6, 5], [0, 1, 2, 3], [4, 5, 6, 7]])
        scene.put(scene.mesh(np.array(ends), faces, roof), front.at(z=height + 0.25).matrix)
    if rng.chance(0.5):  # ledges or balconies
        size = (width * rng.pick([0.3, 1]), rng.log_uniform(0.3, 2), rng.pick([0.2, 0.9]))
        for floor in range(1, floors):
            scene.shape(front.at(z=3.0 * floor), size, furnisher.boards[0])
    for _ in range(rng.randint(0, 4)):
        pose = front.at(
            rng.uniform(-0.4, 0.4) * width, -0.3, rng.uniform(0.5, min(height, 8)), rng.pick([0, math.pi / 2])
        )
        scene.shape(pose, (rng.uniform(0.8, 2.5), 0.15, rng.log_uniform(0.5, 2.5)), rng.pick(signs))


def street(scene: Scene) -> Setting:
    rng, assets = scene.rng, scene.assets
    night = rng.chance(0.12)
    sky, furnisher, plant = add_sky(scene, night), Furnisher(scene, 0.5), _tree_planter(scene)
    half, pavement, built, end = (
        rng.log_uniform(2, 9),
        rng.uniform(1, 4),
        rng.pick([0.1, 0.5, 0.9, 1]),
        rng.log_uniform(50, 260),
    )
    scene.shape(Pose(z=-1.02), (5000, 5000, 1), materials.ground(scene, "grass|dirt|field", rng.uniform(3, 8)))
    asphalt = scene.textured(textures.mottled(rng, rng.grey(0.25, 0.55), 0.15), 7, rng.uniform(0.4, 1))
    paving = (
        materials.ground(scene, "road|city|tile|pav", 3)
        if rng.chance(0.5)
        else scene.textured(textures.tiles(rng, rng.grey(0.4, 0.7), 4, 4), 2)
    )
    road = asphalt if rng.chance(0.8) else paving
    scene.shape(Pose(0, end / 2 - 20, -0.1), (2 * half, end + 40, 0.1), road)
    scene.shape(Pose(0, rng.uniform(10, end), -0.105), (300, rng.uniform(6, 14), 0.1), road)
    white = scene.paint((0.9, 0.9, 0.85))
    for x, dash in ((0, 3), (half - 0.4, 9), (0.4 - half, 9)) if rng.chance(0.6) else ():
        for y in np.arange(-10, end, 9):
            scene.shape(Pose(x, y), (0.14, dash, 0.003), white)

    facades = [scene.textured(textures.facade(rng, night), 12, glow=0.15 * night) for _ in range(4)]
    signs = [materials.printed(scene, glow=2 * night) for _ in range(3)]
    cars = [rng.pick(assets.find(CARS, "Vehicles")) for _ in range(5)]
    things = [rng.pick(assets.find(STREET_THINGS, "Exterior|Vehicles|Misc", (0.5, 4))) for _ in range(5)]
    things += [rng.pick(assets.find("^(fe)?male|boy|girl", "Char", (1.1, 2))) for _ in range(3)]
    floors = rng.pick([2, 2, 3, 5, 12])
    for side in (-1, 1):
        kerb = Pose(side * half, 0, 0, -side * math.pi / 2)  # faces the road; its x runs along it
        along = [kerb.at(-side * y) for y in np.arange(-10.0, end)]
        scene.shape(along[len(along) // 2].at(y=pavement / 2), (len(along), pavement, 0.11), paving)
        setback, step = pavement + rng.pick([0, 0, rng.uniform(2, 12)]), rng.randint(9, 20)
        for pose in along[::step]:
            if rng.chance(built):
                _building(
                    furnisher,
                    pose.at(y=setback + rng.random()),
                    step * rng.uniform(0.75, 1),
                    rng.pick(facades),
                    rng.randint(1 + floors // 3, floors),
                    signs,
                )
        for _ in range(int(end * rng.uniform(0, 0.35) * (1.15 - built))):
            plant(rng.pick(along).at(y=pavement + rng.log_uniform(0.3, 30), z=-rng.pick([0, 0, 2])), rng.uniform(4, 15))
        parked = rng.pick([0, 0.3, 0.8]) * (half > 3)
        for pose in along[:110:6]:
            if rng.chance(parked):
                furnisher.model(rng.pick(cars), pose.at(y=-0.9, yaw=rng.pick([-1, 1]) * math.pi / 2))
        for pose in along[rng.randint(0, 15) :: rng.randint(12, 30)]:
            height, foot = rng.uniform(2.5, 8), pose.at(y=0.4)
            scene.shape(foot, (0.12, 0.12, height), furnisher.metal, "cylinder")
            scene.shape(foot.at(z=height - 0.5), (0.05, 0.7, rng.uniform(0.15, 0.7)), rng.pick(signs))
            if rng.chance(0.3):
                scene.rod(
                    tuple(foot.at(z=height).position),
                    tuple(foot.at(rng.normal(0, 15), -2 * half, height).position),
                    0.04,
                    furnisher.metal,
                )
            if night and pose.y < 70:
                scene.lamp("POINT", tuple(foot.at(y=-1, z=height).position), rng.log_uniform(100, 600), 0.2)
        if rng.chance(0.4):
            furnisher.railing(along[rng.randint(20, 40)].at(y=pavement), 30, rng.uniform(0.7, 1.8))
        for _ in range(rng.randint(2, 16)):
            furnisher.model(
                rng.pick(things), rng.pick(along[8:60]).at(0, rng.uniform(0.3, pavement), 0.11, rng.angle())
            )
    for _ in range(rng.randint(0, 7)):
        pose = Pose(rng.uniform(-0.6, 0.6) * half, rng.log_uniform(10, end), 0, rng.pick([0, math.pi]))
        furnisher.model(rng.pick(cars if half > 3 else things), pose)
    for x in np.arange(-150.0, 150, 9):  # something closes the far end
        pose = Pose(x, end + rng.uniform(0, 30))
        if rng.chance(0.3 * built):
            _building(furnisher, pose, 16, rng.pick(facades), floors, signs)
        else:
            plant(pose.at(z=-3), rng.uniform(12, 24))

    def view() -> Viewpoint:
        for _ in range(20):
            eye = np.array(
                [
                    rng.uniform(-0.8, 0.8) * half,
                    rng.uniform(-5, 25),
                    rng.normal(1.6, 0.15) if rng.chance(0.88) else rng.log_uniform(0.4, 15),
                ]
            )
            if scene.is_free(eye - 1.2, eye + (1.2, 3, 1.2)):
                break
        yaw = math.pi / 2 + rng.normal(0, rng.pick([0.1, 0.1, 0.4, 0.9]))
        if rng.chance(0.25):
            return Viewpoint(eye, eye + heading(yaw, rng.normal(0, 2)), rng.uniform(65, 95), rng.uniform(2.2, 3.4))
        return Viewpoint(eye, eye + heading(yaw, rng.normal(3, 7) - eye[2]), everyday_fov(rng), rng.pick(ASPECTS))

    scene.flush()
    return Setting(view, sky, rng.log_uniform(250, 20000), night)


def _land(scene: Scene, shore: bool) -> Callable[[float, float], float]:
    """Terrain whose detail grows towards the origin. Returns its height at any place; water stands at 0."""
    rng = scene.rng
    fields = [textures.fractal_noise(rng, 256, rng.uniform(1.7, 2.1)) for _ in range(3)]
    peaks, hills, start = rng.pick([15, 120, 250, 450]), rng.log_uniform(0.3, 22), rng.log_uniform(300, 3000)

    def heights(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        far, middle, near = (
            cv2.remap(
                field,
                (x * 256 / metres).astype(np.float32),
                (y * 256 / metres).astype(np.float32),
                cv2.INTER_CUBIC,
                None,
                cv2.BORDER_WRAP,
            )
            for field, metres in zip(fields, (9000, 1100, 70), strict=True)
        )
        distance = np.hypot(x, y)
        mountains = peaks * np.maximum(1.6 - np.abs(far), -0.2) * np.clip(distance / start - 0.5, 0, 1.5) ** 1.5
        level = np.clip(1.2 - distance / 12, -3 - hills, 1) if shore else 4 * hills + 2
        return level + mountains + hills * middle * np.minimum(distance / 120, 1) + 0.2 * near

    radius, angle = np.meshgrid(np.geomspace(0.05, LAND_RADIUS, 210), np.linspace(-0.3, math.pi + 0.3, 260))
    x, y = radius * np.cos(angle), radius * np.sin(angle) - 6
    grid = np.dstack([x, y, heights(x, y)])
    kind = rng.pick(["grass|field", "grass|forest", "grass|dirt", "sand|desert", "snow", "rock|dirt"])
    for columns, name, metres in (
        (slice(0, 131), kind, 4),
        (slice(130, 172), kind, 45),
        (slice(171, None), f"cliff|{kind}", 700),
    ):
        scene.put(
            procedural.sheet(
                scene, grid[:, columns], materials.ground(scene, name, metres * rng.log_uniform(0.6, 1.6))
            ),
            Matrix(),
        )
    return lambda x, y: float(heights(np.array([[x]]), np.array([[y]]))[0, 0])


def _water(scene: Scene) -> None:
    rng = scene.rng
    material = scene.paint(rng.colour((0.4, 0.62), 0.8, 0.05), rng.uniform(0.03, 0.25))
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    waves, bump = nodes.new("ShaderNodeTexNoise"), nodes.new("ShaderNodeBump")
    waves.inputs["Scale"].default_value, bump.inputs["Distance"].default_value = (
        rng.log_uniform(0.4, 3),
        rng.log_uniform(0.01, 0.3),
    )
    link(nodes.new("ShaderNodeNewGeometry").outputs["Position"], waves.inputs["Vector"])
    link(waves.outputs["Fac"], bump.inputs["Height"])
    link(bump.outputs["Normal"], nodes["Principled BSDF"].inputs["Normal"])
    scene.shape(Pose(z=-1), (2 * LAND_RADIUS, 2 * LAND_RADIUS, 1), material)


def landscape(scene: Scene) -> Setting:
    rng, assets = scene.rng, scene.assets
    night, shore = rng.chance(0.04), rng.chance(0.4)
    sky, furnisher, plant = add_sky(scene, night), Furnisher(scene, 0), _tree_planter(scene)
    height = _land(scene, shore)

    def scatter(count: int, nearest: float, farthest: float) -> list[Pose]:
        places = [
            rng.log_uniform(nearest, farthest) * heading(rng.uniform(0.3, math.pi - 0.3), 0) for _ in range(count)
        ]
        return [pose for pose in (Pose(x, y, height(x, y), rng.angle()) for x, y, _ in places) if pose.z > 0]

    for pose in scatter(rng.pick([0, 20, 150, 500]), rng.log_uniform(8, 150), 900):
        plant(pose.at(z=-0.3), rng.uniform(5, 16))
    rock, grass = procedural.lump(scene, materials.ground(scene, "cliff|rock", 2.5), 0.1), procedural.tuft(scene)
    for pose in scatter(rng.pick([0, 15, 80]), 3, 150):
        procedural.plant(scene, rock, pose, rng.log_uniform(0.05, 0.5) * math.hypot(pose.x, pose.y) ** 0.6)
    tall = rng.log_uniform(0.15, 0.9)
    for pose in scatter(rng.pick([0, 40, 300]), 1.5, 40):
        procedural.plant(scene, grass, pose, tall * rng.uniform(0.6, 1.3))
    for pose in scatter(rng.randint(0, 4), 5, 40):
        scene.model(rng.pick(assets.find("", "Char|Exterior|Vehicles", (0.9, 5))), pose)
    facade = scene.textured(textures.facade(rng, night), 12)
    for pose in scatter(rng.pick([0, 0, 3, 25]), 30, 500):
        _building(furnisher, pose.at(z=-1), rng.uniform(7, 20), facade, rng.randint(1, 5), furnisher.covers)
    deck = max(height(0, 0), 0.3) + 0.3
    if shore:
        _water(scene)
    if rng.chance(0.45 if shore else 0.15):  # a jetty or a bridge, with masts and cables
        length, width = rng.log_uniform(10, 90), rng.uniform(1.5, 4)
        planks = scene.textured(textures.tiles(rng, rng.timber(), 1, 16), 3)
        scene.shape(Pose(0, length / 2 - 5, deck - 0.2), (width, length, 0.2), planks)
        for side in (-1, 1) if rng.chance(0.6) else ():
            furnisher.railing(Pose(side * width / 2, length / 2 - 5, deck, math.pi / 2), length, 1)
        for _ in range(rng.pick([0, 1, 4])):
            mast = Pose(rng.normal(0, 2 * width), rng.uniform(6, length), deck)
            top = tuple(mast.at(z=rng.uniform(4, 16)).position)
            scene.rod(tuple(mast.at(z=-3).position), top, rng.log_uniform(0.1, 0.5), furnisher.metal)
            for _ in range(rng.randint(2, 8)):
                scene.rod(top, tuple(mast.at(rng.normal(0, 2), rng.normal(0, 6)).position), 0.035, furnisher.metal)

    def view() -> Viewpoint:
        x, y = rng.uniform(-0.8, 0.8), rng.uniform(-3, 1)
        eye = np.array(
            [
                x,
                y,
                max(height(x, y), deck - 0.3) + (rng.uniform(0.8, 2) if rng.chance(0.75) else rng.log_uniform(3, 120)),
            ]
        )
        fov = everyday_fov(rng) if rng.chance(0.8) else rng.uniform(15, 35)
        pitch = rng.normal(-0.03, 0.11) * fov if rng.chance(0.88) else rng.uniform(-50, 25)
        return Viewpoint(eye, eye + heading(rng.normal(math.pi / 2, 0.4), pitch), fov, rng.pick(ASPECTS))

    scene.flush()
    return Setting(view, sky, rng.log_uniform(700, 40000), night)
