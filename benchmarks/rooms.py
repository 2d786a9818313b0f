"""Measures the shell against the true walls of rendered rooms, and prints a Markdown table.

python -m benchmarks.rooms [--true-lens] FOLDER    as `benchmarks.room_renders` writes it

The truth is the room without its furniture: with its chimney breasts and partitions, and with doors and windows shut.
Each room's estimate is kept beside its picture; delete those to measure another model.
"""

import argparse
import json
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from unflat import pipeline
from unflat.analysis import stored
from unflat.geometry.camera import Camera
from unflat.options import Options
from unflat.photo import open_photo
from unflat.pipeline.layouts import Inputs
from unflat_models.base import silent
from unflat_models.imaging import fit_size, pixel_centres
from unflat_models.room import UP, Room
from unflat_models.training.views import read_view

SIZE = 192  # pixels along the longer side, at which they are compared
LEAST_SHARE = 0.01  # of the picture: a floor or a ceiling that covers less in both has no IoU of its own


@dataclass(frozen=True)
class Comparison:
    both: np.ndarray  # (3,): the shares of the picture that are ceiling, wall and floor in both
    either: np.ndarray
    depth_error: float  # the mean relative one, with one scale fitted
    degrees: float  # the largest angle between a true axis and the found one
    faces: int

    @property
    def iou(self) -> float:
        counts = self.either > LEAST_SHARE
        return float(np.mean(self.both[counts] / self.either[counts]))


def true_room(folder: Path) -> Room:
    truth = json.loads((folder / "room.json").read_text())
    to_world, faces, normals = np.array(truth["to_world"]), [], []
    for number, box in enumerate([truth["room"], *truth["masonry"]]):
        for axis, side in product(range(3), range(2)):
            face = np.array(box) - to_world[:3, 3]
            face[:, axis] = face[side, axis]
            faces.append(face)
            normals.append(np.eye(3)[axis] * (2 * side - 1) * (1 if number else -1))
    return Room(to_world[:3, :3], np.array(faces), np.array(normals), is_floor_seen=True)


def seen(room: Room, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    """Inverse depth, and a mask each of ceiling, wall and floor."""
    inverse_depth, met = room.cast(camera.rays(pixel_centres(fit_size(camera.size, SIZE))))
    return inverse_depth, np.array([(room.normals[met, UP] == upwards) & (met >= 0) for upwards in (-1, 0, 1)])


def compared(room: Room | None, camera: Camera, truth: Room, true_camera: Camera) -> Comparison:
    """A room that is not found has an IoU of 0 and wrong axes."""
    true_inverse_depth, true_masks = seen(truth, true_camera)
    if room is None:
        return Comparison(np.zeros(3), true_masks.mean(axis=(1, 2)), np.nan, 90, 0)
    inverse_depth, masks = seen(room, camera)
    ratios = true_inverse_depth[inverse_depth > 0] / inverse_depth[inverse_depth > 0]
    degrees = np.degrees(np.arccos(np.abs(truth.axes @ room.axes.T).max(axis=1).clip(max=1))).max()
    both, either = ((each).mean(axis=(1, 2)) for each in (masks & true_masks, masks | true_masks))
    return Comparison(both, either, np.abs(ratios / np.median(ratios) - 1).mean(), degrees, len(room.faces))


def measured(folder: Path, has_true_lens: bool) -> Comparison:
    photo, fov, kept = open_photo(folder / "image.jpg"), read_view(folder).fov_x_degrees, folder / "estimate.npz"
    options = Options(model="builtin", shell=True, fov=fov if has_true_lens else None)
    inputs = Inputs(photo, options, stored=stored.restore(kept.read_bytes()) if kept.exists() else None)
    layout = pipeline.lay_out(inputs, silent)
    analysis = pipeline.analyse(layout, inputs, silent)
    kept.write_bytes(stored.store(analysis))
    estimate = pipeline.edit(layout, analysis, inputs, silent).estimate
    camera = Camera(*photo.size, layout.window.fov_of_whole(estimate.fov_x_degrees), np.eye(4))
    return compared(estimate.room, camera, true_room(folder), Camera(*photo.size, fov, np.eye(4)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--true-lens", action="store_true", help="as if EXIF stated it")
    arguments = parser.parse_args()
    rooms = [measured(each.parent, arguments.true_lens) for each in sorted(arguments.folder.glob("*/room.json"))]
    ceiling, wall, floor = pooled = 100 * sum(room.both for room in rooms) / sum(room.either for room in rooms)
    errors = 100 * np.array([room.depth_error for room in rooms if room.faces])
    rows = {
        "Rooms found": f"{len(errors)} of {len(rooms)}",
        "IoU, the mean of each room's": f"{100 * np.mean([room.iou for room in rooms]):.1f}",
        "IoU over all pixels (floor, walls, ceiling)": f"{pooled.mean():.1f} ({floor:.1f}, {wall:.1f}, {ceiling:.1f})",
        "Depth error, mean and median": f"{errors.mean():.1f}%, {np.median(errors):.1f}%",
        "Axes within 1.5°": f"{sum(room.degrees <= 1.5 for room in rooms)} of {len(rooms)}",
        "Faces, mean and most": f"{np.mean([room.faces for room in rooms]):.0f}, {max(room.faces for room in rooms)}",
    }
    print("| Measure | Result |\n|---|---|", *(f"| {name} | {value} |" for name, value in rows.items()), sep="\n")


if __name__ == "__main__":
    main()
