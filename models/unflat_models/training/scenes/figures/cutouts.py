"""Heads, fur and plants on a clear ground, with their true coverage, for the matting network to learn from."""

import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector
from PIL import Image

from unflat_models.base import Progress, silent
from unflat_models.training.rng import Rng
from unflat_models.training.scenes.assets import Assets
from unflat_models.training.scenes.figures.animals import animal
from unflat_models.training.scenes.figures.figure import Figure
from unflat_models.training.scenes.figures.people import person
from unflat_models.training.scenes.figures.pets import pet
from unflat_models.training.scenes.modelling.scene import Material, Pose, Scene
from unflat_models.training.scenes.photography.cameras import heading
from unflat_models.training.scenes.photography.render import Passes, set_up_renderer, trace
from unflat_models.training.scenes.things import plants

SIDE = 512
SAMPLES = 8
FOV = 28  # degrees, which sees half as wide as it is far
Aim = tuple[np.ndarray, float]  # the middle of the picture, and its span in metres


def _head_of(figure: Figure, spans: tuple[float, float]) -> Aim:
    rng = figure.scene.rng
    figure.put(Pose())
    return figure.head + figure.head_size * rng.normal(0, 0.12, 3), figure.head_size * rng.log_uniform(*spans)


def _plant(scene: Scene) -> Aim:
    rng = scene.rng
    if rng.chance(0.3):
        model = rng.pick(scene.assets.find("plant|flower"))
        scene.model(model, Pose(), 1 / max(model.size))
        return np.array([0, 0, 0.6 * model.size[2] / max(model.size)]), rng.uniform(0.6, 1.1)
    tree = partial(plants.tree, kind=rng.pick(["broad", "conifer", "bare"]))
    growers: list[Callable[[Scene], Any]] = [tree, plants.tuft, plants.bush, plants.flowers, plants.house_plant]
    scene.instance(rng.pick(growers)(scene), Pose(), 1)
    return np.array([0, 0, 0.7]), rng.uniform(0.7, 1.4)


_HEADS = ("heads", lambda scene: _head_of(person(scene, "standing"), (1.5, 2.5)))
_PETS = ("pets", lambda scene: _head_of(pet(scene), (1.5, 2.6)))
# A kind's name and its builder. Cut-outs' numbers go round this list.
CUTOUT_MIX: list[tuple[str, Callable[[Scene], Aim]]] = [
    *[_HEADS, _HEADS, _PETS] * 2,
    _HEADS,
    ("people", lambda scene: _head_of(person(scene, "standing"), (3, 6))),
    ("animals", lambda scene: _head_of(animal(scene), (1.5, 3))),
    ("plants", _plant),
]


def render_cutouts(folder: Path, numbers: Sequence[int], threads: int = 0, progress: Progress = silent) -> None:
    """Write <kind>/<number>/cutout.png, with straight alpha. A number decides all of it; finished ones are skipped."""
    set_up_renderer(threads, SAMPLES)
    bpy.context.scene.cycles.use_denoising, bpy.context.scene.cycles.max_bounces = False, 0
    with tempfile.TemporaryDirectory() as scratch:
        assets = Assets(Path(scratch))
        for done, number in enumerate(numbers):
            progress("Rendering cut-outs", done / len(numbers))
            kind, build = CUTOUT_MIX[number % len(CUTOUT_MIX)]
            file = folder / kind / f"{number:06}" / "cutout.png"
            if not file.exists():
                pixels = _straight(_render(Scene(assets, Rng(number)), build, Path(scratch)))
                file.parent.mkdir(parents=True, exist_ok=True)
                Image.fromarray(pixels).save(unfinished := file.with_suffix(".part"), "PNG", compress_level=2)
                unfinished.replace(file)


def _render(scene: Scene, build: Callable[[Scene], Aim], scratch: Path) -> Passes:
    rng = scene.rng
    target, span = build(scene)
    scene.flush()
    towards_light = heading(rng.normal(-np.pi / 2, 0.9), rng.uniform(10, 60))
    for material in bpy.data.materials:
        _shade_without_rays(material, towards_light)
    direction = heading(rng.normal(np.pi / 2, 0.9), rng.normal(-3, 8))
    turn = Vector(direction).to_track_quat("-Z", "Y").to_matrix()
    return trace(target - 2 * span * direction, turn, (SIDE, SIDE), FOV, scratch)


def _shade_without_rays(material: Material, towards_light: np.ndarray) -> None:
    """Glow by half-Lambert shading. That has no noise and costs little, so the samples all go to the coverage."""
    if not material.node_tree or "Principled BSDF" not in material.node_tree.nodes:
        return
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    if "facing" not in nodes:  # a model's material lasts from one scene to the next
        inputs = nodes["Principled BSDF"].inputs
        facing, strength = nodes.new("ShaderNodeVectorMath"), nodes.new("ShaderNodeMapRange")
        facing.name, facing.operation, strength.inputs["From Min"].default_value = "facing", "DOT_PRODUCT", -0.8
        link(nodes.new("ShaderNodeNewGeometry").outputs["Normal"], facing.inputs[0])
        link(facing.outputs["Value"], strength.inputs["Value"])
        strength.inputs["To Min"].default_value = 0.1
        link(strength.outputs["Result"], inputs["Emission Strength"])
        inputs["Emission Color"].default_value = inputs["Base Color"].default_value
        for connection in inputs["Base Color"].links:
            link(connection.from_socket, inputs["Emission Color"])
            material.node_tree.links.remove(connection)
        inputs["Base Color"].default_value, inputs["Specular IOR Level"].default_value = (0, 0, 0, 1), 0
        inputs["IOR"].default_value, material.cycles.emission_sampling = 1, "NONE"
    nodes["facing"].inputs[1].default_value = towards_light


def _straight(passes: Passes) -> np.ndarray:
    """uint8 RGBA, exposed for the subject."""
    light = passes.light / np.maximum(passes.coverage, 1e-3)[..., None]
    light *= 0.7 / (np.percentile(light[passes.coverage > 0], 97) + 1e-6)
    return (255 * np.dstack([light.clip(0, 1) ** (1 / 2.2), passes.coverage.clip(0, 1)]) + 0.5).astype(np.uint8)
