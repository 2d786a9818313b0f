"""Rendering numbered scenes into data sets. A scene's number decides all of it, and finished ones are skipped."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from unflat_models.base import Progress, silent
from unflat_models.training.frames import Frame, write_frame
from unflat_models.training.rng import Rng
from unflat_models.training.scenes import close_ups, outdoors, rooms
from unflat_models.training.scenes.assets import Assets
from unflat_models.training.scenes.cameras import Setting
from unflat_models.training.scenes.render import render_frame, set_up_renderer
from unflat_models.training.scenes.scene import Scene

# A data set's name, its builder and the views of each scene. Scene numbers go round this list.
SCENE_MIX: list[tuple[str, Callable[[Scene], Setting], int]] = [
    ("homes", rooms.home, 7),
    ("streets", outdoors.street, 7),
    ("workplaces", rooms.workplace, 7),
    ("still_lifes", close_ups.still_life, 4),
    ("halls", rooms.hall, 7),
    ("landscapes", outdoors.landscape, 5),
    ("homes", rooms.home, 7),
    ("portraits", close_ups.portrait, 6),
    ("still_lifes", close_ups.still_life, 4),
]


def generate(folder: Path, numbers: Sequence[int], pixels: int, threads: int = 0, progress: Progress = silent) -> None:
    set_up_renderer(threads)
    with tempfile.TemporaryDirectory() as scratch:
        assets = Assets(Path(scratch))
        for done, number in enumerate(numbers):
            name, build, views = SCENE_MIX[number % len(SCENE_MIX)]
            finished = folder / name / f"{number:06}.done"
            if finished.exists():
                continue
            progress("Rendering scenes", done / len(numbers))
            rng = Rng(number)
            setting = build(Scene(assets, rng))
            for index in range(views):
                frame = render_frame(setting, setting.view(), pixels, rng, Path(scratch))
                if _is_worth_keeping(frame):
                    write_frame(folder / name / f"{number:06}_{index}", frame, group=str(number))
            finished.parent.mkdir(parents=True, exist_ok=True)
            finished.touch()


def _is_worth_keeping(frame: Frame) -> bool:
    """Not when the camera is inside something, or sees only sky or a blank."""
    solid = frame.depth[np.isfinite(frame.depth)]
    return (
        solid.size > 0.15 * frame.depth.size
        and np.percentile(solid, 10) > 0.25
        and frame.rgb.std(axis=(0, 1)).max() > 12
    )
