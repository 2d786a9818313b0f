"""Triangle meshes that carry values at their points, and the little geometry that figures are made with."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from unflat_models.training.rng import Rng
from unflat_models.training.scenes.modelling.shapes import grid_faces, revolved

UP = np.array([0.0, 0, 1])
FORWARD = np.array([0.0, -1, 0])
WELD_KEY = np.array([1, math.e, math.pi])  # points in one place have one dot product with this; others do not


@dataclass(frozen=True)
class Surface:
    points: np.ndarray  # (n, 3)
    faces: np.ndarray  # (m, 3)
    values: dict[str, np.ndarray] = field(default_factory=dict)  # (n, k) each, interpolated along with the points

    def __getitem__(self, name: str) -> np.ndarray:
        return self.values[name]

    def moved(self, points: np.ndarray) -> "Surface":
        return replace(self, points=points)

    def carrying(self, **values: np.ndarray) -> "Surface":
        return replace(self, values=self.values | values)

    @cached_property
    def face_areas(self) -> np.ndarray:
        """Vectors along each face's normal, as long as its area."""
        a, b, c = self.points[self.faces.T]
        return np.cross(b - a, c - a) / 2

    @cached_property
    def normals(self) -> np.ndarray:
        place = np.unique((self.points @ WELD_KEY).round(8), return_inverse=True)[1]  # smooth across seams
        return unit(_sums(place[self.faces].ravel(), self.face_areas.repeat(3, axis=0), len(place))[place])

    def where(self, kept: np.ndarray) -> "Surface":
        """The faces that touch a kept point."""
        used, faces = np.unique(self.faces[kept[self.faces].any(axis=1)], return_inverse=True)
        return Surface(self.points[used], faces.reshape(-1, 3), {name: v[used] for name, v in self.values.items()})

    def clipped(self, inside: np.ndarray) -> "Surface":
        """The part where `inside` is positive. Points just outside are drawn onto the border, to keep it smooth."""
        edges = np.concatenate([self._edges, self._edges[:, ::-1]])
        inner, outer = edges[(inside[edges[:, 0]] > 0) & (inside[edges[:, 1]] <= 0)].T
        share = (inside[inner] / (inside[inner] - inside[outer]))[:, None]
        crossings = np.maximum(np.bincount(outer, minlength=len(inside)), 1)[:, None]

        def drawn_in(values: np.ndarray) -> np.ndarray:
            return values + _sums(outer, (1 - share) * (values[inner] - values[outer]), len(values)) / crossings

        values = {name: drawn_in(value) for name, value in self.values.items()}
        return Surface(drawn_in(self.points), self.faces, values).where(inside > 0)

    def subdivided(self) -> "Surface":
        """Four faces for each, with the new points on the edges of curved PN triangles (Vlachos et al. 2001)."""
        count = len(self.points)
        keys, middles = np.unique(np.sort(self._edges, axis=1) @ (count, 1), return_inverse=True)
        start, end = np.divmod(keys, count)
        along, near, far = self.points[end] - self.points[start], self.normals[start], self.normals[end]
        bulge = (dot(along, far) * far - dot(along, near) * near) / 8
        (a, b, c), (ab, bc, ca) = self.faces.T, count + middles.reshape(-1, 3).T
        return Surface(
            np.concatenate([self.points, self.points[start] + along / 2 + bulge]),
            np.stack([a, ab, ca, b, bc, ab, c, ca, bc, ab, bc, ca], axis=1).reshape(-1, 3),
            {name: np.concatenate([v, (v[start] + v[end]) / 2]) for name, v in self.values.items()},
        )

    def smoothed(self) -> np.ndarray:
        """The mean of each point's neighbours."""
        start, end = np.concatenate([self._edges, self._edges[:, ::-1]]).T
        return _sums(start, self.points[end], len(self.points)) / np.bincount(start)[:, None]

    def scatter(self, rng: Rng, count: int, density: ArrayLike = 1.0) -> dict[str, np.ndarray]:
        """The values, `point` and `normal` at random places, as dense as `density` says at each point."""
        chances = length(self.face_areas) * np.broadcast_to(density, len(self.points))[self.faces].mean(axis=1)
        corners = self.faces[rng.choice(len(chances), count, p=chances / chances.sum())]
        shares = rng.dirichlet((1, 1, 1), count)
        values = self.values | {"point": self.points, "normal": self.normals}
        return {name: np.einsum("nc,nck->nk", shares, value[corners]) for name, value in values.items()}

    @cached_property
    def _edges(self) -> np.ndarray:
        return self.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)


def _sums(index: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    return np.stack([np.bincount(index, column, count) for column in values.T], axis=1)


def joined(surfaces: list[Surface]) -> Surface:
    starts = np.cumsum([0, *(len(surface.points) for surface in surfaces)])
    return Surface(
        np.concatenate([surface.points for surface in surfaces]),
        np.concatenate([surface.faces + start for surface, start in zip(surfaces, starts, strict=False)]),
        {name: np.concatenate([surface[name] for surface in surfaces]) for name in surfaces[0].values},
    )


def triangles(quads: np.ndarray) -> np.ndarray:
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def lathe(profile: ArrayLike, sides: int = 28, gap: float = 0) -> Surface:
    """(radius, height) pairs, from the bottom up, turned about Z; open by `gap` radians either side of the front."""
    radius, height = np.asarray(profile, float).T
    angle = np.linspace(gap, math.tau - gap, sides + 1)
    grid = revolved(radius, height, np.sin(angle), -np.cos(angle))
    return Surface(grid.reshape(-1, 3), triangles(grid_faces(grid)))


def arc(start: float, end: float, count: int) -> np.ndarray:
    """(cos, sin) pairs between two angles in degrees: a profile for `lathe`."""
    angle = np.radians(np.linspace(start, end, count))
    return np.stack([np.cos(angle), np.sin(angle)], axis=1)


def length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(dot(vectors, vectors)[..., 0])


def unit(vectors: ArrayLike) -> np.ndarray:
    vectors = np.asarray(vectors, float)
    return vectors / (length(vectors)[..., None] + 1e-12)


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", a, b)[..., None]


def tangent(vectors: np.ndarray, normals: np.ndarray) -> np.ndarray:
    return unit(vectors - dot(vectors, normals) * normals)


def nearest(points: np.ndarray, among: np.ndarray) -> np.ndarray:
    return (dot(among, among).T - 2 * points @ among.T).argmin(axis=1)


def ramp(values: np.ndarray, zero: float, one: float) -> np.ndarray:
    return np.clip((values - zero) / (one - zero), 0, 1)


def spot(points: np.ndarray, centre: ArrayLike, radii: ArrayLike) -> np.ndarray:
    """A Gaussian blob, 1 at its centre, and its mirror image across X."""
    mirrored = np.concatenate([np.abs(points[..., :1]), points[..., 1:]], axis=-1)
    return np.exp(-(length((mirrored - np.asarray(centre)) / np.asarray(radii)) ** 2))


def mix(first: ArrayLike, second: ArrayLike, share: np.ndarray) -> np.ndarray:
    return np.asarray(first) + share[..., None] * (np.asarray(second) - np.asarray(first))


def waves(rng: Rng, points: np.ndarray, wavelength: ArrayLike, count: int = 8) -> np.ndarray:
    """Smooth noise of about unit spread at any points: a sum of random plane waves."""
    frequencies = rng.normal(size=(count, 3)) * (math.pi / np.asarray(wavelength))
    phases = (points @ frequencies.T + rng.uniform(0, math.tau, count)).astype(np.float32)
    return np.sin(phases).sum(axis=-1) * math.sqrt(2 / count)


def rotation(vector: ArrayLike) -> np.ndarray:
    """The 3 × 3 matrix that turns about a vector by its length in radians (Rodrigues' formula)."""
    angle, cross = float(np.linalg.norm(np.asarray(vector))), np.cross(np.eye(3), unit(vector))
    return np.eye(3) + math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross


def aiming(start: ArrayLike, end: ArrayLike) -> np.ndarray:
    """The least rotation from one direction to another."""
    start, end = unit(start), unit(end)
    return rotation(unit(np.cross(start, end)) * math.acos(np.clip(start @ end, -1, 1)))


def placing(position: ArrayLike, scale: ArrayLike = 1.0, turn: np.ndarray | None = None) -> np.ndarray:
    """The 4 × 4 matrix that scales, turns and then moves."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = (np.eye(3) if turn is None else turn) * np.asarray(scale), position
    return matrix


def fitted(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The 4 × 4 affine matrix that takes one set of points nearest to another."""
    rows = np.linalg.lstsq(np.column_stack([source, np.ones(len(source))]), target, rcond=None)[0].T
    return np.vstack([rows, (0, 0, 0, 1)])


def apply(matrix: np.ndarray, points: ArrayLike) -> np.ndarray:
    return np.asarray(points) @ matrix[:3, :3].T + matrix[:3, 3]


def texels(pixels: np.ndarray, uv: np.ndarray) -> np.ndarray:
    """A repeating uint8 picture's values, 0..1, at (n, 2) places with v up."""
    height, width = pixels.shape[:2]
    return (
        pixels[np.floor(-uv[:, 1] * height).astype(int) % height, np.floor(uv[:, 0] * width).astype(int) % width] / 255
    )
