"""Scenes with a near subject: table tops, products, people and animals."""

import math
from dataclasses import replace

import bpy
import numpy as np
from mathutils import Matrix, Vector

from unflat_models.training.scenes import materials, outdoors, procedural, rooms, textures
from unflat_models.training.scenes.cameras import Setting, Viewpoint, framing, heading
from unflat_models.training.scenes.furniture import Furnisher
from unflat_models.training.scenes.model_meshes import points_of
from unflat_models.training.scenes.scene import Pose, Scene
from unflat_models.training.scenes.sky import add_sky


def studio(scene: Scene) -> np.ndarray:
    """A plain sweep that curves from floor to wall behind the origin. Returns the sky."""
    rng = scene.rng
    bend = np.linspace(0, math.pi / 2, 12)
    behind, radius = rng.uniform(0.6, 1.5), rng.uniform(0.2, 0.8)
    profile = [
        (-30, 0),
        *zip(behind + radius * np.sin(bend), radius * (1 - np.cos(bend)), strict=True),
        (behind + radius, 12),
    ]
    grid = np.array([[(x, y, z) for x in (-30, 30)] for y, z in profile])
    colour = rng.pick([rng.grey(0.85, 0.95), rng.grey(0.02, 0.9), rng.colour()])
    scene.put(procedural.sheet(scene, grid, scene.paint(colour, rng.uniform(0.4, 1))), Matrix())
    scene.lamp("AREA", (rng.uniform(-3, 3), -3, 3), 150, 2, (0, 1, -0.8))
    return add_sky(scene)


def still_life(scene: Scene) -> Setting:
    """Things crowded on a floor or a table before a wall, or a few on a sweep."""
    rng = scene.rng
    furnisher, plain, scale = Furnisher(scene, 1), rng.chance(0.2), rng.log_uniform(0.7, 3)
    if plain:
        sky, scale = studio(scene), min(scale, 1.2)
    else:
        sky, behind = add_sky(scene, brightness=0.6), scale * rng.uniform(0.35, 1)
        cover = rng.pick([materials.board, materials.fabric, materials.floor])(scene)
        drop = rng.pick([0, 0.75]) * (scale < 2)
        scene.shape(Pose(z=-0.04), (scale * rng.uniform(1.2, 3), scale * rng.uniform(0.8, 1.5), 0.04), cover)
        scene.shape(Pose(z=-drop - 0.11), (60, 60, 0.1), materials.floor(scene) if drop else cover)
        wall = Pose(0, behind + drop * rng.uniform(0, 2), -drop, rng.normal(0, 0.25))
        scene.shape(
            wall.at(y=0.1),
            (40, 0.1, 12),
            materials.wall(scene) if rng.chance(0.7) else materials.printed(scene, 2 * scale),
        )
        scene.lamp("AREA", (rng.uniform(-3, 3), -3, 3), rng.log_uniform(80, 400), rng.log_uniform(0.3, 3), (0, 1, -0.8))
        for _ in range(rng.randint(1, 6)):
            pose, wide, high = (
                wall.at(scale * rng.uniform(-0.9, 0.9), -0.2),
                scale * rng.uniform(0.3, 0.9),
                drop + scale * rng.uniform(0.3, 1),
            )
            if rng.chance(0.3):
                furnisher.shelves(pose, (wide, 0.3, high))
            elif rng.chance(0.25):
                procedural.drape(scene, pose, wide, 2 * high, materials.fabric(scene))
            else:
                scene.shape(
                    pose.at(yaw=rng.normal(0, 0.2)),
                    (wide, 0.03, high),
                    rng.pick(furnisher.covers),
                    tilt=rng.uniform(0, 0.2),
                )
    large = scene.assets.find("^(?!.*(plug|switch|socket))", "^(?!Doors)", (0.15 * scale, 0.9 * scale))
    for number in range(rng.randint(1, 3) if plain else rng.randint(6, 26)):
        x, y = scale * rng.uniform(-1, 1, 2) * (0.6, 0.35) * (number > 0)
        pose = Pose(x, y, 0, rng.normal(0, 0.8))
        if number < 4:
            model = rng.pick(large)
            scene.model(model, pose, scale * rng.uniform(0.3, 0.65) / max(model.size))
        elif rng.chance(0.1):
            tip = pose.at(scale * rng.normal(0, 0.12), scale * rng.normal(0, 0.12), scale * rng.uniform(0.2, 0.6))
            scene.rod(
                tuple(pose.position),
                tuple(tip.position),
                scale * rng.log_uniform(0.004, 0.02),
                rng.pick(furnisher.covers),
            )
        else:
            furnisher.prop(pose, scale * rng.uniform(0.1, 0.4))

    def view() -> Viewpoint:
        target = scale * np.array([rng.normal(0, 0.12), 0, rng.uniform(0.1, 0.28)])
        direction = heading(rng.normal(math.pi / 2, 0.3), -rng.uniform(0, rng.pick([22, 22, 65])))
        blur = rng.log_uniform(0.005, 0.03) * rng.chance(0.25)
        return framing(rng, target, scale * rng.uniform(0.6, 1.4), direction, rng.log_uniform(15, 75), blur)

    return Setting(view, sky)


def _grow_hair(scene: Scene, body: bpy.types.Object, pose: Pose, furry: bool) -> None:
    rng, points = scene.rng, points_of(body.data)
    colour = rng.pick([rng.timber(), rng.grey(0.05, 0.25), rng.grey()])
    material = scene.textured(textures.mottled(rng, colour, 0.4), 0.3, 0.5)
    if furry:
        body.data.calc_loop_triangles()
        corners = points[np.array([triangle.vertices for triangle in body.data.loop_triangles])]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        areas = np.linalg.norm(normals, axis=1).astype(float)
        chosen = rng.choice(len(areas), 9000, p=areas / areas.sum())
        roots = (corners[chosen] * rng.dirichlet((1, 1, 1), 9000)[..., None]).sum(axis=1)
        length = np.ptp(points) * rng.uniform(0.02, 0.07)
        hair = procedural.strands(scene, roots, normals[chosen], length, length / 9, 0.4, 0.2, material)
    else:
        head = points[points[:, 2] > points[:, 2].max() - 0.16].mean(axis=0)
        outward = rng.normal(size=(5000, 3))
        outward /= np.linalg.norm(outward, axis=1, keepdims=True)
        outward = outward[outward[:, 2] + outward[:, 1] > 0.25]  # the face stays clear
        roots = np.array([head[0], head[1] + 0.02, points[:, 2].max() - 0.1]) + 0.09 * outward
        hair = procedural.strands(
            scene,
            roots,
            outward,
            rng.log_uniform(0.05, 0.45),
            0.005,
            rng.log_uniform(0.3, 3),
            rng.log_uniform(0.05, 0.6),
            material,
        )
    scene.put(hair, pose.matrix)


def portrait(scene: Scene) -> Setting:
    """People and animals, in any of the other settings."""
    rng = scene.rng
    build = rng.pick([rooms.home, outdoors.street, outdoors.landscape, outdoors.landscape, None])
    setting = build(scene) if build else None
    sky = setting.sky if setting else studio(scene)
    subjects = []
    for number in range(3 if setting else 1):
        direction, pose = heading(math.pi / 2, 0), Pose()
        if setting:  # where one of the setting's own views would see it
            seen = setting.view()
            direction = heading(math.atan2(*(seen.target - seen.position)[1::-1]), 0)
            ahead = seen.position + direction * (1.5 if build is rooms.home else 3 + number)
            graph = bpy.context.evaluated_depsgraph_get()
            pose = Pose(*bpy.context.scene.ray_cast(graph, Vector(ahead), Vector((0, 0, -1)))[1])
        animal = rng.chance(0.35)
        names = "cat$|dog$|horse$|rabbit|^chicken|teddy|deer" if animal else "^(holding |sitting )?((fe)?male|boy|girl)"
        model = rng.pick(scene.assets.find(names, "Char|Bedroom|Living"))
        pose = pose.at(yaw=math.atan2(direction[1], direction[0]) - math.pi / 2 + rng.normal(0, 0.9 if animal else 0.4))
        body = scene.model(model, pose, tint=rng.colour((0.03, 0.1), 0.3, 0.55))
        if rng.chance(0.6):
            _grow_hair(scene, body, pose, animal)
        subjects.append((pose, model.size, direction, animal))

    def view() -> Viewpoint:
        pose, size, direction, animal = rng.pick(subjects)
        span = max(size) * rng.uniform(0.9, 2.2) if animal else rng.log_uniform(0.5, 2.4)
        target = pose.position + (
            rng.normal(0, 0.08 * span),
            0,
            0.55 * size[2] if animal else max(size[2] - 0.3 * span, size[2] / 2),
        )
        pitch = -rng.uniform(3, 50) if animal else rng.normal(-3, 6)
        along = heading(math.atan2(direction[1], direction[0]) + rng.normal(0, 0.35), pitch)
        fov = rng.uniform(50, 75) if build is rooms.home else rng.log_uniform(20, 75)
        shot = framing(rng, target, span, along, fov, rng.log_uniform(0.003, 0.02) * rng.chance(0.55))
        return replace(shot, aspect=rng.pick([2 / 3, 3 / 4])) if rng.chance(0.4) else shot

    return replace(setting, view=view) if setting else Setting(view, sky)
