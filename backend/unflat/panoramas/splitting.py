"""A mesh over a picture that can be cut along a line, or made finer, by splitting edges. No split opens a crack."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

U, V, INVERSE_DEPTH = range(3)  # the columns of the vertices; the texture's two follow


@dataclass(frozen=True)
class PictureMesh:
    vertices: np.ndarray  # float64 (n, 5)
    faces: np.ndarray  # int (m, 3)
    layers: np.ndarray  # int (m,), the layer of each face

    @classmethod
    def joined(cls, meshes: list["PictureMesh"]) -> "PictureMesh":
        starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes])
        return cls(
            np.concatenate([mesh.vertices for mesh in meshes]),
            np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)]),
            np.concatenate([mesh.layers for mesh in meshes]),
        )

    def only(self, chosen: np.ndarray) -> "PictureMesh":
        """These faces, and no vertex that they do not use."""
        used = np.zeros(len(self.vertices), bool)
        used[self.faces[chosen]] = True
        return PictureMesh(self.vertices[used], (np.cumsum(used) - 1)[self.faces[chosen]], self.layers[chosen])

    def ends(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Two of (m, 3): the vertices' values at the start and at the end of each face's edges."""
        starts = values[self.faces]
        return starts, starts[:, [1, 2, 0]]

    def split(self, needs: np.ndarray, between: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> "PictureMesh":
        """Splits the edges whose `needs` (m, 3) are above 0, each face's neediest first.

        The two faces of an edge must agree. `between` gives the new vertices from those at the edges' ends.
        """
        is_split = needs.any(axis=1)
        turned = (needs[is_split].argmax(axis=1)[:, None] + np.arange(3)) % 3
        faces, needs = (np.take_along_axis(each[is_split], turned, axis=1) for each in (self.faces, needs))
        ends = np.sort(np.stack([faces, np.roll(faces, -1, axis=1)])[:, needs > 0], axis=0).astype(np.int64)
        edges, numbers = np.unique(ends[0] << 32 | ends[1], return_inverse=True)
        middles = np.full(faces.shape, -1)
        middles[needs > 0] = len(self.vertices) + numbers
        layers = self.layers[is_split]
        for _ in range(3):
            faces, middles, layers = _bisected(faces, middles, layers)
        added = between(self.vertices[edges >> 32], self.vertices[edges & 0xFFFFFFFF])
        return PictureMesh(
            np.concatenate([self.vertices, added]),
            np.concatenate([self.faces[~is_split], faces]),
            np.concatenate([self.layers[~is_split], layers]),
        )

    def clipped(self, column: int, low: float, high: float) -> "PictureMesh":
        """The part in which this column of the vertices lies between the limits."""
        return self._beyond(column, low, 1)._beyond(column, high, -1)

    def cut_along(self, column: int, limit: float) -> "PictureMesh":
        """No face reaches across the line on which this column of the vertices has this value."""
        vertices = self.vertices.copy()
        vertices[np.abs(vertices[:, column] - limit) < 1e-9, column] = limit  # or slivers would be cut off
        mesh = PictureMesh(vertices, self.faces, self.layers)
        starts, ends = mesh.ends(vertices[:, column] - limit)
        return mesh.split(starts * ends < 0, lambda start, end: at_value(start, end, column, limit))

    def _beyond(self, column: int, limit: float, side: int) -> "PictureMesh":
        mesh = self.cut_along(column, limit)
        return mesh.only((side * (mesh.vertices[:, column] - limit) > 0)[mesh.faces].any(axis=1))


def at_value(start: np.ndarray, end: np.ndarray, column: int, value: float | np.ndarray) -> np.ndarray:
    """The vertices along these edges at which the column has exactly this value."""
    share = (value - start[:, column]) / (end[:, column] - start[:, column])
    vertices = start + share[:, None] * (end - start)
    vertices[:, column] = value
    return vertices


def _bisected(faces: np.ndarray, middles: np.ndarray, layers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Halves each face that has a middle on its first edge, and then turns all, so that the next edge is first."""
    chosen = middles[:, 0] >= 0
    first, second = faces[chosen], faces[chosen]
    first[:, 1] = second[:, 0] = middles[chosen, 0]
    faces = np.concatenate([faces[~chosen], first, second])
    halves = [np.where(np.arange(3) == kept, middles[chosen], -1) for kept in (2, 1)]
    middles = np.concatenate([middles[~chosen], *halves])
    layers = np.concatenate([layers[~chosen], layers[chosen], layers[chosen]])
    return np.roll(faces, -1, axis=1), np.roll(middles, -1, axis=1), layers
