"""Farm and wild animals from 0 A.D., in a frame of their animations, smoothed, at their true size and furred."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from unflat_models.training.scenes.assets import game_file, game_files, picture
from unflat_models.training.scenes.figures import accessories
from unflat_models.training.scenes.figures.figure import Figure, finish
from unflat_models.training.scenes.figures.fur import add_fur, add_whiskers
from unflat_models.training.scenes.figures.surfaces import Surface, length, placing, ramp, texels
from unflat_models.training.scenes.modelling.model_meshes import model_mesh, points_of
from unflat_models.training.scenes.modelling.pmd import GameMesh, read_pmd, read_psa
from unflat_models.training.scenes.modelling.scene import Scene


@dataclass(frozen=True)
class Breed:
    mesh: str
    skins: str  # these two are patterns of file names
    animations: str
    height: float  # metres, at rest
    head: float  # its length in metres
    fur: float  # likewise
    whiskers: bool = False


BREEDS = (
    Breed("wolf", "animal_wolf", "wolf_(idle|walk)", 0.85, 0.28, 0.045, True),
    Breed("mastiff_no_spikes", "brit/mastiff_b", "mastiff_idle", 0.75, 0.24, 0.012),
    Breed("wolfhound", "brit/wolfhound", "wolfhound_(idle|walk)", 0.9, 0.26, 0.04),
    Breed("fox", "animal_fox", "fox_(idle|walk)", 0.5, 0.17, 0.03, True),
    Breed("animal_lioness", "animal_lioness", "lion_(idle|walk)", 1.1, 0.36, 0.015, True),
    Breed("animal_lion", r"animal_lion\.", "lion_(idle|walk)", 1.3, 0.45, 0.04, True),
    Breed("tiger", "animal_tiger", "feline_(idle|walk)", 1.05, 0.38, 0.025, True),
    Breed("bear", "animal_bear", "bear_(idle|walk)", 1.2, 0.42, 0.06),
    Breed("cattle_female_a", "animal_cattle", "bovidae_(idle|walk)", 1.5, 0.55, 0.02),
    Breed("camel", "animal_camel", "camel_(idle|walk)", 2.2, 0.55, 0.04),
    Breed("deer_mesh", "animal_deer_0", "deer_(idle|walk)", 1.4, 0.3, 0.015),
    Breed("goat", "animal_goat", "goat_(idle|walk)", 0.95, 0.26, 0.045),
    Breed("horse", "horse_(brown|white|black)", "horse_(idle_0|walk)", 2.1, 0.62, 0.012),
    Breed("horse_celtic", "horse_(brown|white|black)", "horse_(idle_0|walk)", 1.8, 0.55, 0.025),
    Breed("zebra", "animal_zebra", "zebra_(idle|walk)", 1.6, 0.52, 0.012),
    Breed("sheep", "animal_sheep_a", "sheep_(idle|walk)", 0.9, 0.26, 0.05),
    Breed("elephant_african_bush", "animal-elephant-base", "elephant_african_bush_(idle|walk)", 3.2, 1.4, 0),
    Breed("giraffe_adult", "animal_giraffe", "giraffe_adult_(idle|walk)", 5, 0.65, 0.012),
    Breed("rhino", "animal_rhino", "rhino_(idle|walk)", 1.7, 0.8, 0),
)


def animal(scene: Scene) -> Figure:
    rng = scene.rng
    breed = rng.pick(BREEDS)
    mesh = read_pmd(game_file(f"art/meshes/skeletal/{breed.mesh}.dae.cached.pmd"))
    frames = read_psa(game_file(rng.pick(game_files(f"quadraped/{breed.animations}"))))
    points = mesh.posed(frames[rng.integers(len(frames))])
    points = (points - (0, 0, points[:, 2].min())) * rng.uniform(0.85, 1.1) * breed.height / np.ptp(mesh.points[:, 2])
    nose = points[_nose(mesh, frames[0])]
    skull = points[length(points - nose) < breed.head]
    figure = Figure(scene, (skull.min(axis=0) + skull.max(axis=0)) / 2, breed.head)

    pixels = picture(rng.pick(game_files(f"skins/skeletal/{breed.skins}")), 512)
    tint = rng.uniform(0.8, 1) * rng.uniform(0.93, 1, 3)
    hide = _without_cards(Surface(points, mesh.faces, {"uv": mesh.uv})).subdivided().subdivided()
    figure.add(hide, tint, finish(scene, 0.8, pixels))
    if breed.fur:
        from_nose = ramp(length(hide.points - nose), 0.1 * breed.head, 1.5 * breed.head)
        fur = breed.fur * rng.uniform(0.7, 1.5) * from_nose * (0.3 + 0.7 * ramp(hide.points[:, 2], 0, breed.height / 2))
        hide = hide.carrying(colour=tint * texels(pixels, hide["uv"]), fur=fur[:, None])
        add_fur(figure, hide, nose, rng.log_uniform(0.08, 0.4))
    if breed.whiskers:
        add_whiskers(figure, placing(0.8 * nose + 0.2 * figure.head, 0.14 * breed.head), 3)
    if rng.chance(0.06):
        crown = skull[skull[:, 2] > np.percentile(skull[:, 2], 75)].mean(axis=0)
        accessories.add_hat(
            figure, placing(crown - (0, 0, 0.1 * breed.head), 0.2 * breed.head), rng.pick(accessories.HATS)
        )
    return figure


def _without_cards(hide: Surface) -> Surface:
    """Whiskers and tufts are drawn on loose cards, which would render solid."""
    places = np.unique(hide.points.round(5), axis=0, return_inverse=True)[1].ravel()[hide.faces]
    is_loose = (np.bincount(places.ravel())[places] <= 3).all(axis=1)
    return Surface(hide.points, hide.faces[~is_loose], hide.values)


def furniture_animal(scene: Scene) -> Figure:
    """One of the furniture packs' animals, furred in the colours of its own materials."""
    rng = scene.rng
    model = rng.pick(scene.assets.find("^(siamese cat|cat|dog|bulldog|rabbit|teddy bear)$"))
    mesh = model_mesh(model)
    hide = _coloured(mesh)
    size = 0.3 * max(model.size)
    upper = hide.points[hide.points[:, 2] > 0.55 * model.size[2]]
    nose = upper[upper[:, 1].argmin()]
    figure = Figure(scene, nose + (0, 0.3 * size, 0), size, [mesh], hide.points.min(axis=0), hide.points.max(axis=0))
    fur = size * rng.log_uniform(0.05, 0.2) * ramp(length(hide.points - nose), 0.1 * size, size)
    add_fur(figure, hide.carrying(fur=fur[:, None]), nose, rng.log_uniform(0.08, 0.4))
    return figure


def _coloured(mesh: Any) -> Surface:
    """A Blender mesh as loose triangles, with the `colour` of their corners."""
    corners = np.array([triangle.loops for triangle in mesh.loop_triangles]).ravel()
    slots = np.repeat([triangle.material_index for triangle in mesh.loop_triangles], 3)
    colours = np.empty((len(corners), 3))
    for slot, material in enumerate(mesh.materials):
        nodes = material.node_tree.nodes
        colours[slots == slot] = np.array(nodes["Vector Math"].inputs[0].default_value) ** (1 / 2.2)
        if (texture := nodes.get("Image Texture")) and mesh.uv_layers:
            uv = np.array([place.vector for place in mesh.uv_layers[0].uv])[corners[slots == slot]]
            colours[slots == slot] = texels(picture(Path(texture.image.filepath)), uv)
    points = points_of(mesh)[np.array([corner.vertex_index for corner in mesh.loops])[corners]]
    return Surface(points, np.arange(len(corners)).reshape(-1, 3), {"colour": colours})


def _nose(mesh: GameMesh, pose: np.ndarray) -> int:
    """The foremost point of the upper body. Some meshes face backwards until they are posed."""
    forward = np.sign(np.corrcoef(mesh.points[:, 1], mesh.posed(pose)[:, 1])[0, 1])
    is_high = mesh.points[:, 2] > 0.4 * mesh.points[:, 2].max()
    return int(np.where(is_high, forward * mesh.points[:, 1], np.inf).argmin())
