"""Meshes one inverse depth map within a face budget: outlines first, then points wherever the mesh strays most."""

from dataclasses import dataclass

import numpy as np
from unflat_models.imaging import DAMPING, resize_nearest, scale_size, size_of

from unflat.geometry.meshing.outlines import Tolerance, greatest_in_runs, perspective_uv_error, simplified, trace
from unflat.geometry.meshing.rasterise import rasterise
from unflat.geometry.meshing.sheet import NO_SHEET, Sheet
from unflat.geometry.meshing.triangulation import CutTriangulation, Faces
from unflat.geometry.surface.cuts import Cuts, damped_log, find_cuts

OUTLINE_SHARE = 0.7  # of the budget, at most
WELD_SHARE = 0.4  # of a jump: parts that meet with a smaller step are joined
LOOSEST_OUTLINE = 0.8  # pixels; past this, simplifying would swallow thin things


@dataclass(frozen=True)
class Meshing:
    jump: float  # the step in log inverse depth at which to cut
    tolerance: Tolerance  # no face is spent on doing better than this
    rounds: int  # of measuring the mesh and adding points


def mesh_sheet(
    inverse_depth: np.ndarray,
    budget: int,
    meshing: Meshing,
    parts: np.ndarray | None = None,
    whole: np.ndarray | None = None,
) -> Sheet:
    """At most `budget` faces (8 or more) over all of the map that is not 0.

    Faces never straddle two `parts`, and nothing is cut inside the mask `whole`.
    """
    parts = np.zeros(inverse_depth.shape, np.uint8) if parts is None else parts
    full_inverse_depth, full_parts, tolerance, jump = inverse_depth, parts, meshing.tolerance, meshing.jump
    scale = 1.0
    while True:
        if not inverse_depth.any():
            return NO_SHEET
        cuts = find_cuts(
            inverse_depth, jump, parts, None if whole is None else resize_nearest(whole, size_of(inverse_depth))
        )
        mesh, excess = _along_outlines(inverse_depth, cuts, budget, tolerance)
        if mesh is not None:
            break
        # Too many outlines for this budget: look at the map from farther away.
        shrink = float(np.clip(excess**-0.7, 0.3, 0.85))
        scale, jump = scale * shrink, jump / shrink**0.5
        size = scale_size(size_of(full_inverse_depth), scale)
        inverse_depth, parts = resize_nearest(full_inverse_depth, size), resize_nearest(full_parts, size)

    padded = np.pad(inverse_depth, 1).ravel()
    faces = _refined(mesh, inverse_depth, cuts, budget, meshing)
    solid = (padded[faces.pixels] > 0).all(axis=1)
    count = faces.vertices.max() + 1
    uv, pixels = np.zeros((count, 2)), np.zeros(count, np.int64)
    uv[faces.vertices], pixels[faces.vertices] = mesh.xy()[faces.points] / size_of(inverse_depth), faces.pixels
    face_parts = np.pad(parts, 1).ravel()[faces.pixels[:, 0]]
    closed = _closed(faces, face_parts, padded[pixels], WELD_SHARE * jump)
    return Sheet(uv, closed, faces.vertices[:, ::-1], face_parts).only(solid)


def _closed(faces: Faces, face_parts: np.ndarray, inverse_depth: np.ndarray, jump: float) -> np.ndarray:
    """Where parts meet with no real step between them, their vertices get one depth, so that no chink opens."""
    point, part = np.zeros(len(inverse_depth), np.int64), np.zeros(len(inverse_depth), np.uint8)
    point[faces.vertices], part[faces.vertices] = faces.points, face_parts[:, None]
    front = np.zeros(point.max() + 1, np.int64)
    far_to_near = np.argsort(inverse_depth)
    front[point[far_to_near]] = far_to_near
    front = front[point]  # for each vertex, the nearest one at its point
    joined = (
        (part != part[front])
        & (inverse_depth > 0)
        & (damped_log(inverse_depth[front]) - damped_log(inverse_depth) < jump)
    )
    return np.where(joined, inverse_depth[front], inverse_depth)


def _along_outlines(
    inverse_depth: np.ndarray, cuts: Cuts, budget: int, tolerance: Tolerance
) -> tuple[CutTriangulation | None, float]:
    """The triangulation of the outlines alone, or by what factor it would be too large."""
    outlines, padded = trace(cuts), np.pad(inverse_depth, 1)
    for slack in (2, 6, 30):  # depth is least sure beside a cut, so it is never followed as closely as elsewhere
        outline = min(tolerance.outline * (slack / 2) ** 0.3, LOOSEST_OUTLINE)
        loose = Tolerance(outline, tolerance.depth * slack, tolerance.uv_error * slack, tolerance.span * slack / 2)
        kept = simplified(outlines, padded, loose)
        # Each side of a segment that has a surface brings about one face.
        sides = np.count_nonzero(padded.ravel()[outlines.sides[outlines.segments(kept)[:, 0]]])
        excess = sides / (OUTLINE_SHARE * budget)
        if excess <= 1:
            mesh = CutTriangulation(outlines, kept)
            if np.count_nonzero((padded.ravel()[mesh.faces().pixels] > 0).all(axis=1)) <= budget:
                return mesh, excess
        if excess > 4:
            break
    return None, max(excess, 1)


def _refined(mesh: CutTriangulation, inverse_depth: np.ndarray, cuts: Cuts, budget: int, meshing: Meshing) -> Faces:
    """Greedy insertion (Garland and Heckbert), in rounds that each add many points."""
    padded = np.pad(inverse_depth, 1)
    # A pixel beside a cut may lie on either side of the smoothed line, so it neither counts nor takes a point.
    free = np.pad((inverse_depth > 0) & ~cuts.beside(), 1)
    weight = free / ((padded + DAMPING) * np.float32(meshing.tolerance.depth))
    faces = mesh.faces()
    spare = (budget - np.count_nonzero((padded.ravel()[faces.pixels] > 0).all(axis=1))) // 2  # a point adds two faces

    settled = faces.points[:0]
    for rounds_left in range(meshing.rounds, -1, -1):
        if rounds_left == meshing.rounds:
            wanted = _lattice(free, max(meshing.tolerance.span, np.sqrt(8 * free.sum() / max(spare, 1))))[:spare]
        else:
            wanted, settled = _worst_pixels(mesh.xy() + 1, faces, settled, padded, weight, meshing.tolerance)
            if not len(wanted):
                break
            wanted = wanted[: spare if rounds_left == 0 else spare * 2 // (rounds_left + 2)]
        wanted = np.unique(wanted)
        if len(wanted):
            mesh.add(wanted, padded.shape[1])
            weight.ravel()[wanted] = 0
            spare -= len(wanted)
            faces = mesh.faces()
    return faces


def _lattice(free: np.ndarray, spacing: float) -> np.ndarray:
    """Evenly spread pixels, to start from."""
    rows, columns = (np.arange(spacing / 2, count - spacing / 4, spacing).astype(int) for count in free.shape)
    pixels = (rows[:, None] * free.shape[1] + columns).ravel()
    return pixels[free.ravel()[pixels]]


def _worst_pixels(
    xy: np.ndarray, faces: Faces, settled: np.ndarray, padded: np.ndarray, weight: np.ndarray, tolerance: Tolerance
) -> tuple[np.ndarray, np.ndarray]:
    """A pixel in each face that is out of tolerance, the most needed first. Errors are multiples of the tolerance.

    Also the faces' points, with -1 for those faces. Given back as `settled`, it saves measuring the others again.
    """
    is_changed = np.ones(len(faces.points), bool)
    is_changed[: len(settled)] = (faces.points[: len(settled)] != settled).any(axis=1)
    settled = faces.points.copy()
    corners, corner_values = xy.take(faces.points, axis=0), padded.take(faces.pixels)
    solid = np.flatnonzero(is_changed & (corner_values.min(axis=1) > 0))
    fragments = rasterise(corners[solid], corner_values[solid], padded.shape)
    if not len(fragments.pixels):
        return fragments.pixels, settled
    face = solid[fragments.triangles]
    area = np.diff(fragments.offsets, append=len(fragments.pixels))

    errors = np.abs(fragments.values - padded.take(fragments.pixels)) * weight.take(fragments.pixels)
    depth_error, depth_pixel = greatest_in_runs(errors, fragments.pixels, fragments.offsets)
    uv_error, uv_pixel = _worst_uv_error(corners[face], corner_values[face], weight > 0, tolerance)
    pixel = np.where(uv_error > depth_error, uv_pixel, depth_pixel)
    error = np.maximum(uv_error, depth_error)

    needy = error > 1
    need = error * area**0.25
    settled[face[needy]] = -1
    return _without_rivals(faces, face[needy], pixel[needy], need[needy], area[needy], padded.shape[1]), settled


def _worst_uv_error(
    corners: np.ndarray, inverse_depth: np.ndarray, free: np.ndarray, tolerance: Tolerance
) -> tuple[np.ndarray, np.ndarray]:
    """For each face, how far the texture slides along its worst edge, and the free pixel that would divide it."""
    edges = np.roll(corners, -1, axis=1) - corners
    lengths = np.hypot(edges[..., 0], edges[..., 1])
    errors = perspective_uv_error(lengths, inverse_depth, np.roll(inverse_depth, -1, axis=1)) / tolerance.uv_error
    worst = np.arange(len(corners)), errors.argmax(axis=1)
    middle = corners[worst] + edges[worst] / 2
    centroid = corners[:, 0] + (edges[:, 0] - edges[:, 2]) / 3
    middle, centroid = (xy[:, 1].astype(int) * free.shape[1] + xy[:, 0].astype(int) for xy in (middle, centroid))
    pixel = np.where(free.take(middle), middle, centroid)
    return errors[worst] * free.take(pixel), pixel


def _without_rivals(
    faces: Faces, face: np.ndarray, pixel: np.ndarray, need: np.ndarray, area: np.ndarray, stride: int
) -> np.ndarray:
    """Non-maximum suppression: of two faces that ask for nearly the same point, the needier gets it."""
    needs, pixels = np.zeros(len(faces.points), np.float32), np.zeros(len(faces.points), np.int64)
    needs[face], pixels[face] = need, pixel
    rivals = faces.neighbours[face]
    across = pixels[rivals] % stride - (pixel % stride)[:, None]
    down = pixels[rivals] // stride - (pixel // stride)[:, None]
    is_close = across**2 + down**2 < area[:, None] / 2
    wins = ~(is_close & (needs[rivals] > needs[face, None])).any(axis=1)
    return pixel[wins][np.argsort(-needs[face[wins]])]
