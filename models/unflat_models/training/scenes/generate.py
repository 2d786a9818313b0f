"""Rendering numbered scenes into data sets. A scene's number decides all of it, and finished ones are skipped."""

import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from unflat_models.base import Progress, UnflatError, silent
from unflat_models.training.rng import Rng
from unflat_models.training.scenes.assets import Assets
from unflat_models.training.scenes.modelling.scene import Scene
from unflat_models.training.scenes.photography.cameras import Setting, Viewpoint
from unflat_models.training.scenes.photography.render import preview_depth, render_sphere, render_view, set_up_renderer
from unflat_models.training.scenes.settings import close_ups, outdoors, portraits, rooms, streets
from unflat_models.training.views import SPHERE_META, write_view

TRIES_A_VIEW = 4
LEAST_CONTRAST = 10  # levels in 255
LEAST_OUTLINE_SHARE = 0.05  # of a preview's pixels

# A data set's name, its builder and the views of each scene. Scene numbers go round this list.
SCENE_MIX: list[tuple[str, Callable[[Scene], Setting], int]] = [
    ("homes", rooms.home, 6),
    ("streets", streets.street, 7),
    ("workplaces", rooms.workplace, 6),
    ("still_lifes", close_ups.still_life, 4),
    ("halls", rooms.hall, 6),
    ("landscapes", outdoors.landscape, 4),
    ("close_ups", close_ups.table_top, 5),
    ("vistas", outdoors.waterfront, 4),
    ("homes", rooms.home, 6),
    ("streets", streets.street, 7),
    ("workplaces", rooms.workplace, 6),
    ("still_lifes", close_ups.still_life, 4),
    ("homes", rooms.home, 6),
    ("vistas", outdoors.town, 4),
    ("halls", rooms.hall, 6),
    ("landscapes", close_ups.flower_bed, 3),
    ("vistas", outdoors.waterfront, 4),
    ("portraits", portraits.portrait, 6),
    ("animals", portraits.animals, 7),
    ("portraits", portraits.portrait, 6),
    ("portraits", portraits.group, 4),
    ("streets", streets.street, 7),
]


@dataclass(frozen=True)
class RenderOptions:
    pixels: int
    samples: int = 1
    threads: int = 0
    sphere_width: int = 0  # 0 for no spheres


def generate(folder: Path, numbers: Sequence[int], options: RenderOptions, progress: Progress = silent) -> None:
    set_up_renderer(options.threads, options.samples)
    failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        assets = Assets(Path(scratch))
        for done, number in enumerate(numbers):
            progress("Rendering scenes", done / len(numbers))
            try:
                _render_scene(folder, number, assets, options, Path(scratch))
            except OSError:
                raise
            except Exception:  # one unlucky scene must not end a run of hours
                logging.getLogger(__name__).exception("Scene %d failed, and is left out.", number)
                failed += 1
    if failed:
        raise UnflatError(f"{failed} of {len(numbers)} scenes failed; the others are in {folder}.")


def _render_scene(folder: Path, number: int, assets: Assets, options: RenderOptions, scratch: Path) -> None:
    name, build, views = SCENE_MIX[number % len(SCENE_MIX)]
    finished = folder / name / f"{number:06}.done"
    sphere = folder / "spheres" / f"{number:06}"
    if finished.exists() and (not options.sphere_width or (sphere / SPHERE_META).exists()):
        return
    rng = Rng(number)
    scene = Scene(assets, rng)
    setting = build(scene)
    scene.flush()
    chosen = list(islice(good_viewpoints(setting, rng, TRIES_A_VIEW * views, scratch), views))
    for index, viewpoint in enumerate(chosen):
        view = render_view(setting, viewpoint, options.pixels, rng, scratch)
        if view.rgb.std(axis=(0, 1)).max() > LEAST_CONTRAST:
            write_view(folder / name / f"{number:06}_{index}", view, str(number))
    if options.sphere_width and chosen:
        view = render_sphere(setting, chosen[0], options.sphere_width, rng, scratch)
        write_view(sphere, view, str(number), SPHERE_META)
    finished.parent.mkdir(parents=True, exist_ok=True)
    finished.touch()


def good_viewpoints(setting: Setting, rng: Rng, tries: int, scratch: Path) -> Iterator[Viewpoint]:
    """Those of a setting's viewpoints that are not blocked, nearly all sky or, with a few exceptions, bare."""
    for _ in range(tries):
        viewpoint = setting.viewpoint()
        depth = preview_depth(viewpoint, scratch)
        solid = depth[np.isfinite(depth)]
        clearance = max(viewpoint.clearance, 0.25 * float(np.linalg.norm(viewpoint.target - viewpoint.position)))
        if solid.size < 0.15 * depth.size or np.percentile(solid, 10) < clearance:
            continue
        inverse_depth = 1 / np.minimum(depth, 100 * solid.max())
        bends = np.abs(np.diff(inverse_depth, 2, axis=1)) / inverse_depth[:, 1:-1]
        if (bends > 0.05).mean() > LEAST_OUTLINE_SHARE or rng.chance(0.25):
            yield viewpoint
