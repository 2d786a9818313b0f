"""Renders the scene generator's rooms, each with its true walls in a room.json, for `benchmarks.rooms`.

python -m benchmarks.room_renders FOLDER FIRST COUNT [--views 1]
"""

import argparse
import json
import tempfile
from itertools import count, islice
from pathlib import Path

import bpy
import numpy as np
from unflat_models.training.rng import Rng
from unflat_models.training.scenes.assets import Assets
from unflat_models.training.scenes.generate import LEAST_CONTRAST, good_viewpoints
from unflat_models.training.scenes.modelling.scene import Pose, Scene, Triple
from unflat_models.training.scenes.photography.render import render_view, set_up_renderer
from unflat_models.training.scenes.settings import rooms
from unflat_models.training.views import write_view

KINDS = (rooms.home, rooms.workplace, rooms.home, rooms.hall, rooms.home, rooms.workplace, rooms.hall)  # as in training
PIXELS, SAMPLES, TRIES = 150_000, 2, 12


def corners(pose: Pose, size: Triple) -> list[list[float]]:
    """The lowest and the highest of a box that is square to the room."""
    ends = [pose.point(-size[0] / 2, -size[1] / 2), pose.point(size[0] / 2, size[1] / 2, size[2])]
    return np.sort(ends, axis=0).tolist()


def render_room(folder: Path, number: int, views: int, assets: Assets, scratch: Path) -> None:
    rng = Rng(number)
    setting = KINDS[number % len(KINDS)](Scene(assets, rng))
    room = setting.viewpoint.__self__  # type: ignore[attr-defined]
    truth = {"room": corners(Pose(), room.size), "masonry": [corners(*box) for box in room.masonry]}
    for index, viewpoint in enumerate(list(islice(good_viewpoints(setting, rng, TRIES, scratch), views))):
        view = render_view(setting, viewpoint, PIXELS, rng, scratch)
        if view.rgb.std(axis=(0, 1)).max() > LEAST_CONTRAST:
            write_view(folder / f"{number}_{index}", view, str(number))
            to_world = np.array(bpy.context.scene.camera.matrix_world).tolist()
            (folder / f"{number}_{index}" / "room.json").write_text(json.dumps(truth | {"to_world": to_world}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("first", type=int, help="the first scene's number")
    parser.add_argument("count", type=int, help="how many rooms")
    parser.add_argument("--views", type=int, default=1, help="of each room")
    arguments = parser.parse_args()
    set_up_renderer(1, SAMPLES)
    with tempfile.TemporaryDirectory() as scratch:
        assets = Assets(Path(scratch))
        for number in count(arguments.first):
            done = {truth.parent.name.split("_")[0] for truth in arguments.folder.glob("*/room.json")}
            if len(done) >= arguments.count:
                break
            if str(number) not in done:
                render_room(arguments.folder, number, arguments.views, assets, Path(scratch))


if __name__ == "__main__":
    main()
