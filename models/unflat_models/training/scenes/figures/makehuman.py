"""Reading MakeHuman's template body, its skeleton and its morph targets, into metres and Blender's axes.

Every body has the template's points, so a place on a body is named by where it lies on the template: there the
origin is in the pelvis, the soles are at z = -0.82, the eyes at (±0.031, -0.125, 0.728) and the crown at z = 0.85.
"""

import gzip
import io
import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image

from unflat_models.training.scenes.assets import body_file
from unflat_models.training.scenes.figures.surfaces import texels, triangles

MASKS = ("lips", "ears", "eyelids", "inside-mouth")


@dataclass(frozen=True)
class Template:
    points: np.ndarray
    groups: dict[str, tuple[np.ndarray, np.ndarray]]  # the numbers of each group's points, and faces among those
    masks: np.ndarray  # (points, MASKS), 0..1
    bones: dict[str, tuple[str, str]]  # each one's parent, and the group at its joint; parents come first
    weights: np.ndarray  # (points, bones)


@cache
def template() -> Template:
    points, uv, groups = _read_obj(body_file("mpfb2/3dobjs/base.obj").decode())
    rig = json.loads(body_file("mpfb2/rigs/standard/rig.game_engine.json"))
    names = ["pelvis"]
    for name in names:
        names += [child for child, bone in rig.items() if bone["parent"] == name]
    skinning = json.loads(body_file("mpfb2/rigs/standard/weights.game_engine.json"))["weights"]
    weights = np.zeros((len(points), len(names)), np.float32)
    for column, name in enumerate(names):
        numbers, shares = np.transpose(skinning[name])
        weights[numbers.astype(int), column] = shares
    bones = {name: (rig[name]["parent"], rig[name]["head"]["cube_name"]) for name in names}
    return Template(points, groups, np.stack([_mask(name, uv) for name in MASKS], axis=1), bones, weights)


@cache
def target(name: str) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of the points that a morph target moves, and how far."""
    text = gzip.decompress(body_file(name)) if name.endswith(".gz") else body_file(name)
    rows = np.array(text.split(), np.float32).reshape(-1, 4)
    return rows[:, 0].astype(np.int32), _in_metres(rows[:, 1:]).astype(np.float32)


def _in_metres(decimetres: np.ndarray) -> np.ndarray:
    return decimetres[:, [0, 2, 1]] * (0.1, -0.1, 0.1)


def _read_obj(text: str) -> tuple[np.ndarray, np.ndarray, dict[str, tuple[np.ndarray, np.ndarray]]]:
    rows: dict[str, list[list[str]]] = defaultdict(list)
    quads: dict[str, list[list[str]]] = defaultdict(list)
    for kind, *words in filter(None, map(str.split, text.replace("/", " ").splitlines())):
        (quads[rows["g"][-1][0]] if kind == "f" else rows[kind]).append(words)
    points, places = np.array(rows["v"], float), np.array(rows["vt"], float)
    uv, groups = np.zeros((len(points), 2)), {}
    for name, listed in quads.items():
        corners = np.array(listed, int).reshape(-1, 2) - 1
        uv[corners[:, 0]] = places[corners[:, 1]]
        numbers, faces = np.unique(corners[:, 0], return_inverse=True)
        groups[name] = numbers, triangles(faces.reshape(-1, 4))
    return _in_metres(points), uv, groups


def _mask(name: str, uv: np.ndarray) -> np.ndarray:
    return texels(np.asarray(Image.open(io.BytesIO(body_file(f"mpfb2/textures/mpfb_{name}.jpg"))).convert("L")), uv)
