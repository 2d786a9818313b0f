"""Simple solids as arrays, and many copies of one joined into a mesh. Each is 1 wide, deep and high, on the origin."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


@dataclass(frozen=True)
class Template:
    vertices: np.ndarray  # (n, 3)
    faces: np.ndarray  # (m, 4)
    smooth: bool


class Placement(NamedTuple):
    origin: Sequence[float]
    axes: Sequence[Sequence[float]]  # where the template's x, y and z point
    size: Sequence[float]
    tint: Sequence[float]


def grid_faces(grids: np.ndarray) -> np.ndarray:
    """Quads over (..., rows, columns, 3) grids of points."""
    index = np.arange(grids.size // 3).reshape(grids.shape[:-1])
    corners = [index[..., :-1, :-1], index[..., :-1, 1:], index[..., 1:, 1:], index[..., 1:, :-1]]
    return np.stack(corners, axis=-1).reshape(-1, 4)


def revolved(radius: np.ndarray, height: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The lathe: a (profile, ring, 3) grid, of a profile turned about Z through these points of the unit circle."""
    return np.dstack(np.broadcast_arrays(np.outer(radius, x), np.outer(radius, y), height[:, None]))


def _turned(*profiles: Sequence[tuple[float, float]], sides: int = 20) -> Template:
    """Each profile is a smooth run of (diameter, height); creases lie between them."""
    angles = np.arange(sides + 1) * math.tau / sides
    vertices: list[np.ndarray] = []
    faces = []
    for profile in profiles:
        diameter, height = np.array(profile).T
        grid = revolved(np.maximum(diameter, 0.002) / 2, height, np.cos(angles), np.sin(angles))
        faces.append(grid_faces(grid) + sum(map(len, vertices)))
        vertices.append(grid.reshape(-1, 3))
    return Template(np.vstack(vertices), np.vstack(faces), smooth=True)


def _frustum(top_width: float, top_depth: float) -> Template:
    ring = np.array([(-0.5, -0.5, 1), (0.5, -0.5, 1), (0.5, 0.5, 1), (-0.5, 0.5, 1)])
    sides = [(corner, (corner + 1) % 4, (corner + 1) % 4 + 4, corner + 4) for corner in range(4)]
    vertices = np.vstack([ring * (1, 1, 0), ring * (top_width, top_depth, 1)])
    return Template(vertices, np.array([*sides, (3, 2, 1, 0), (4, 5, 6, 7)]), smooth=False)


def _superellipsoid(exponent: float, upright_exponent: float) -> Template:
    around, up = np.meshgrid(np.linspace(0, math.tau, 25), np.linspace(-1.57, 1.57, 13))

    def squared_off(values: np.ndarray, power: float) -> np.ndarray:
        return np.sign(values) * np.abs(values) ** power

    radius = squared_off(np.cos(up), upright_exponent)
    x, y = radius * squared_off(np.cos(around), exponent), radius * squared_off(np.sin(around), exponent)
    grid = np.dstack([x, y, 1 + squared_off(np.sin(up), upright_exponent)]) / 2
    return Template(grid.reshape(-1, 3), grid_faces(grid), smooth=True)


TEMPLATES = {
    "box": _frustum(1, 1),
    "gable": _frustum(1, 0.001),
    "hip": _frustum(0.4, 0.001),
    "spire": _frustum(0.001, 0.001),
    "ball": _superellipsoid(1, 1),
    "pad": _superellipsoid(0.2, 0.3),
    "pillow": _superellipsoid(0.35, 1.2),
    "rod": _turned([(1, 0), (1, 1)], sides=6),
    "cylinder": _turned([(0, 0), (1, 0)], [(1, 0), (1, 1)], [(1, 1), (0, 1)]),
    "cone": _turned([(0, 0), (1, 0)], [(1, 0), (0.3, 1)], [(0.3, 1), (0, 1)]),
    "dome": _turned([(1, 0), (0.95, 0.3), (0.78, 0.62), (0.45, 0.88), (0.1, 0.99), (0, 1)]),
    "parasol": _turned([(1, 0), (1, 0.2)], [(1, 0.2), (0.5, 0.7), (0, 1)], sides=8),
    "bottle": _turned([(0.95, 0), (1, 0.05), (1, 0.55), (0.85, 0.66), (0.4, 0.78), (0.34, 1)], [(0.34, 1), (0, 1)]),
    "vase": _turned([(0.5, 0), (0.85, 0.15), (1, 0.4), (0.8, 0.65), (0.45, 0.82), (0.6, 1)], [(0.6, 1), (0.3, 0.7)]),
    "cup": _turned(
        [(0.6, 0), (0.84, 0.2), (0.95, 0.55), (1, 1)],
        [(1, 1), (0.91, 1)],
        [(0.91, 1), (0.86, 0.55), (0.72, 0.22), (0, 0.1)],
        sides=40,
    ),
    "bowl": _turned(
        [(0.4, 0), (0.7, 0.25), (0.9, 0.62), (1, 1)],
        [(1, 1), (0.96, 1)],
        [(0.96, 1), (0.85, 0.64), (0.62, 0.3), (0.35, 0.16), (0, 0.15)],
        sides=48,
    ),
    "bucket": _turned([(0.78, 0), (1, 1)], [(1, 1), (0.94, 1)], [(0.94, 1), (0.74, 0.06)], [(0.74, 0.06), (0, 0.06)]),
}


def instantiate(
    template: Template, placements: list[Placement], in_metres: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Vertices, faces, (copies, m, 4, 2) box-projected texture coordinates, and each vertex's tint.

    Coordinates in metres run on unbroken from one piece of a wall to the next. Others cover each side once.
    """
    origins, axes, sizes, tints = (np.array(column, np.float32) for column in zip(*placements, strict=True))
    count = len(template.vertices)
    local = template.vertices.astype(np.float32) * sizes[:, None]
    vertices = origins[:, None] + local @ axes
    faces = template.faces + count * np.arange(len(placements))[:, None, None]

    corners = template.vertices[template.faces]
    facing = np.abs(np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])).argmax(axis=1)
    uv_axes = np.array([(1, 2), (0, 2), (0, 1)])[facing]
    if in_metres:
        mapped = local + origins[:, None] @ axes.transpose(0, 2, 1)
    else:
        mapped = np.broadcast_to(template.vertices + (0.5, 0.5, 0), local.shape)
    uv = mapped[:, template.faces[..., None], uv_axes[:, None]].astype(np.float32)
    return vertices, faces.reshape(-1, 4), uv, np.repeat(tints, count, axis=0)
