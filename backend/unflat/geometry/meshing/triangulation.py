"""A constrained Delaunay triangulation that is open along its outlines, and can take more points."""

from dataclasses import dataclass

import numpy as np
import pythoncdt as cdt

from unflat.geometry.meshing.outlines import Outlines

HELPERS = 3  # the library starts with a triangle of its own round everything


@dataclass(frozen=True)
class Faces:
    """A point on a cut gives one vertex to each surface that meets there."""

    points: np.ndarray  # int (m, 3), into the triangulation's points
    vertices: np.ndarray  # int (m, 3), equal where faces are joined
    pixels: np.ndarray  # int (m, 3): where in the padded map each corner reads its depth
    neighbours: np.ndarray  # int (m, 3): the face beyond the edge that starts at each corner


class CutTriangulation:
    def __init__(self, outlines: Outlines, kept: np.ndarray) -> None:
        kept = kept.copy()
        while crossing := self._build(outlines, kept):
            for begin, end in crossing:  # the full lines never cross, so this ends
                kept[(begin + end) // 2] = True

    def _build(self, outlines: Outlines, kept: np.ndarray) -> list[tuple[int, int]]:
        """Returns the segments that simplifying has made cross others, and that can be divided."""
        segments = outlines.segments(kept)
        _, once, numbers = np.unique(outlines.name[segments].ravel(), return_index=True, return_inverse=True)
        edges = numbers.reshape(-1, 2)
        self._mesh = cdt.Triangulation(cdt.VertexInsertionOrder.AUTO, cdt.IntersectingConstraintEdges.TRY_RESOLVE, 1e-6)
        self._mesh.insert_vertices(outlines.xy[segments.ravel()[once]])
        self._mesh.insert_edges(edges.astype(np.uintc))

        # For each way along each edge: the pixel on the left, at its start.
        keys = np.append(_edge_key(*(edges + HELPERS).T), _edge_key(*(edges + HELPERS).T[::-1]))
        order = np.argsort(keys)
        self._keys = keys[order]
        self._left = np.append(outlines.sides[segments[:, 0], 0], outlines.sides[segments[:, 1], 1])[order]
        self._on_cuts = self._mesh.vertices_count()
        self._pixels = np.zeros(self._on_cuts, np.int64)

        wholes = [(edge.v1, edge.v2) for _, edges in self._mesh.piece_to_originals_iter() for edge in edges]
        broken = _edge_key(*np.array(wholes, np.int64).reshape(-1, 2).T)
        crossing = segments[np.unique(order[np.searchsorted(self._keys, broken)] % len(segments))]
        return [(begin, end) for begin, end in crossing.tolist() if end - begin > 1]

    def add(self, padded_pixels: np.ndarray, stride: int) -> None:
        """Puts a point at the centre of each of these pixels, none of which may touch a cut."""
        self._mesh.insert_vertices(np.column_stack([padded_pixels % stride, padded_pixels // stride]) - 0.5)
        self._pixels = np.append(self._pixels, padded_pixels)

    def xy(self) -> np.ndarray:
        return self._mesh.vertices_array().view(np.float64).reshape(-1, 2)

    def faces(self) -> Faces:
        """All faces, also those outside the photo and over empty places: their corners read an inverse depth of 0."""
        triangles = self._mesh.triangles_array(copy=False)
        points, neighbours = triangles["vertices"].astype(np.int64), triangles["neighbors"].astype(np.int64)
        vertices, pixels = points.ravel().copy(), self._pixels[points.ravel()]

        corners = np.flatnonzero((vertices >= HELPERS) & (vertices < self._on_cuts))
        point = vertices[corners]
        keys = _edge_key(point, vertices[corners + np.where(corners % 3 == 2, -2, 1)])
        edge = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        at_cut = self._keys[edge] == keys
        stop = _first_at_cut(corners, _turned(points, neighbours, corners), at_cut)
        vertices[corners], pixels[corners] = len(self._pixels) + edge[stop], self._left[edge[stop]]
        return Faces(points, vertices.reshape(-1, 3), pixels.reshape(-1, 3), neighbours)


def _turned(points: np.ndarray, neighbours: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """For each corner (3 * face + 0, 1 or 2), the corner at the same point in the next face round that point."""
    point, next_face = points.take(corners), neighbours.take(corners)
    place_in_face = (points[next_face, 1] == point) + 2 * (points[next_face, 2] == point)
    return 3 * next_face + place_in_face


def _first_at_cut(corners: np.ndarray, turned: np.ndarray, at_cut: np.ndarray) -> np.ndarray:
    """Turns round each point until a cut bars the way, by pointer jumping. Corners that stop at the same cut join."""
    rank = np.empty(max(corners.max(), turned.max()) + 1, np.int64)
    rank[corners] = np.arange(len(corners))
    stop = np.where(at_cut, rank[corners], rank[turned])
    for _ in range(len(corners).bit_length()):
        if at_cut[stop].all():
            break
        stop = stop[stop]
    return stop


def _edge_key(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    return start * (1 << 32) + end
