"""The generator's furniture, people and animals as clouds of points, which know their own backs."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import get_args

import bpy
import numpy as np

from unflat_models.base import Progress, silent
from unflat_models.training.rng import Rng
from unflat_models.training.scenes.assets import Assets
from unflat_models.training.scenes.clouds import SHAPE_FILE, cloud_of
from unflat_models.training.scenes.figures.animals import animal
from unflat_models.training.scenes.figures.people import person
from unflat_models.training.scenes.figures.pets import pet
from unflat_models.training.scenes.figures.poses import Stance
from unflat_models.training.scenes.figures.surfaces import Surface, joined
from unflat_models.training.scenes.modelling.model_meshes import points_of
from unflat_models.training.scenes.modelling.scene import Pose, Scene
from unflat_models.training.scenes.things.props import NOT_FIXTURES

LARGEST_FILE = 1_000_000  # bytes: the few larger models take most of the time, and are mostly leaves


def _model(scene: Scene) -> None:
    models = scene.assets.find(NOT_FIXTURES, "^(?!Doors|Stair)")
    scene.model(scene.rng.pick([model for model in models if model.file.stat().st_size < LARGEST_FILE]), Pose())


def _person(scene: Scene) -> None:
    person(scene, scene.rng.pick(get_args(Stance)), fine=False).put(Pose())


# A kind's name and its builder. Shapes' numbers go round this list.
SHAPE_MIX: list[tuple[str, Callable[[Scene], None]]] = [
    *[("models", _model)] * 6,
    ("people", _person),
    ("busts", _person),
    ("animals", lambda scene: animal(scene).put(Pose())),
    ("animals", lambda scene: pet(scene).put(Pose())),
]


def write_shapes(folder: Path, numbers: Sequence[int], progress: Progress = silent) -> None:
    """Write <kind>/<number>/shape.npy. A number decides all of it; finished ones are skipped."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    with tempfile.TemporaryDirectory() as scratch:
        assets = Assets(Path(scratch))
        for done, number in enumerate(numbers):
            progress("Sampling shapes", done / len(numbers))
            kind, build = SHAPE_MIX[number % len(SHAPE_MIX)]
            file = folder / kind / f"{number:06}" / SHAPE_FILE
            if not file.exists():
                build(scene := Scene(assets, Rng(number)))
                surface = scene_surface()
                if kind == "busts":
                    heights = surface.points[:, 2]
                    surface = surface.where(heights > heights.max() - scene.rng.uniform(0.35, 0.9))
                file.parent.mkdir(parents=True, exist_ok=True)
                with (unfinished := file.with_suffix(".part")).open("wb") as stream:
                    np.save(stream, cloud_of(surface))
                unfinished.replace(file)


def scene_surface() -> Surface:
    """Of all meshes, which must stand on the origin. Strands are left out."""
    surfaces = []
    for mesh in (thing.data for thing in bpy.context.scene.objects if thing.type == "MESH"):
        faces = np.empty((len(mesh.loop_triangles), 3), np.int32)
        mesh.loop_triangles.foreach_get("vertices", faces.ravel())
        surfaces.append(Surface(points_of(mesh), faces))
    return joined(surfaces)
