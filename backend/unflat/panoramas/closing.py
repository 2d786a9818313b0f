"""Fits a scene that was meshed in a panorama's flat picture to the sphere.

It is trimmed to one turn and welded at the join and the poles. A straight edge in space is a curve in the picture,
so edges are then halved until the texture lies where it belongs.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from unflat_models.base import UnflatError
from unflat_models.projection import CYLINDRICAL, Fisheye, Panorama

from unflat.geometry.camera import PanoramaCamera
from unflat.geometry.scene import Layer, Role, Scene
from unflat.geometry.surface.steps import is_step
from unflat.options import Options
from unflat.panoramas.overlap import Overlap
from unflat.panoramas.splitting import INVERSE_DEPTH, PictureMesh, U, V, at_value
from unflat.photo import Photo

Ends = tuple[np.ndarray, np.ndarray]  # a value at the start and at the end of each edge

FEWEST_FACES = 2000
MESHED_SHARE = 0.7  # of the face budget; the rest is for following the projection
WELDED_STEP = 0.05  # in log inverse depth: across a greater one, the join stays open as an outline
FILL_OVERLAP = 4 / 360  # past the join, where the two ends of the Fill were made apart and do not meet
FILL_TUCK = 0.03  # of its distance: how far it dives behind the other end meanwhile
UV_ERROR = 0.05  # pixels by which a texture may slide
SAG = 0.002  # of its distance: how far an edge may cut inside a sphere. The Fill lies only a little behind the surface.
# How much the sliding of their textures counts, above the horizon and below it.
CARE = {Role.FILL: (0.25, 0.25), Role.SKY: (0.5, 0.05)}
WORST_SHARE = 0.25  # each round halves the edges that are at least this bad, as a share of the worst


def meshing_options(options: Options) -> Options:
    if options.faces < FEWEST_FACES:
        raise UnflatError(f"A panorama needs at least {FEWEST_FACES:,} faces, not {options.faces:,}.")
    return replace(options, faces=int(MESHED_SHARE * options.faces))


def closed(scene: Scene, overlap: Overlap, photo: Photo, budget: int) -> Scene:
    """`scene` was made of the photo with this overlap."""
    panorama, roles = overlap.panorama, [layer.role for layer in scene.layers]
    groups: dict[Role, list[PictureMesh]] = {}
    for number, layer in enumerate(scene.layers):
        mesh = _picture_mesh(scene, number, overlap, shows_picture=layer.texture == photo.texture())
        groups.setdefault(layer.role if layer.role in CARE else Role.SURFACE, []).append(mesh)
    joined = {role: PictureMesh.joined(group) for role, group in groups.items()}
    meshes = [(_tucked if role is Role.FILL else _welded)(mesh, panorama) for role, mesh in joined.items()]
    care = np.array([CARE.get(role, (1, 1)) for role in roles], np.float32)
    tolerance = UV_ERROR * math.radians(panorama.degrees) / photo.width
    mesh = _followed(PictureMesh.joined(meshes), panorama, care, tolerance, budget)

    camera = PanoramaCamera(*photo.size, panorama.degrees, scene.camera.to_world, panorama=panorama)
    has_area = ~_collapsed(mesh, panorama)
    parts = (mesh.only(has_area & (mesh.layers == number)) for number in range(len(roles)))
    layers = (_layer(layer, part, camera, scene) for layer, part in zip(scene.layers, parts, strict=True))
    return replace(scene, camera=camera, layers=tuple(layer for layer in layers if len(layer.faces)))


def _picture_mesh(scene: Scene, number: int, overlap: Overlap, shows_picture: bool) -> PictureMesh:
    layer = scene.layers[number]
    assert layer.picture_uv is not None
    distance = np.linalg.norm(layer.vertices - scene.camera.to_world[:3, 3], axis=1)
    texture_uv = overlap.restored(layer.uv) if shows_picture else layer.uv
    vertices = np.column_stack([overlap.restored(layer.picture_uv), scene.subject_distance / distance, texture_uv])
    return PictureMesh(vertices, layer.faces, np.full(len(layer.faces), number))


def _layer(layer: Layer, mesh: PictureMesh, camera: PanoramaCamera, scene: Scene) -> Layer:
    uv, inverse_depth, texture_uv = np.split(mesh.vertices, [2, 3], axis=1)
    vertices = camera.world_points(uv, scene.subject_distance / inverse_depth[:, 0])
    faces = mesh.faces.astype(np.int32)
    return replace(layer, vertices=vertices, faces=faces, uv=texture_uv.astype(np.float32), picture_uv=uv)


def _trimmed(mesh: PictureMesh, panorama: Panorama, beyond: float = 0.0) -> PictureMesh:
    """Margins go on only until they would come round again, behind the camera or over a pole."""
    half_turn = 180 / panorama.degrees + beyond
    return mesh.clipped(U, 0.5 - half_turn, 0.5 + half_turn).clipped(V, *panorama.poles)


def _tucked(fill: PictureMesh, panorama: Panorama) -> PictureMesh:
    if not panorama.is_ring:
        return _trimmed(fill, panorama)
    fill = _trimmed(fill, panorama, FILL_OVERLAP).cut_along(U, 0).cut_along(U, 1)
    beyond = np.maximum(np.abs(fill.vertices[:, U] - 0.5) - 0.5, 0)
    fill.vertices[:, INVERSE_DEPTH] /= 1 + FILL_TUCK * beyond / FILL_OVERLAP
    return fill


def _welded(mesh: PictureMesh, panorama: Panorama) -> PictureMesh:
    """Both sides of the join get the same vertices, and those of one surface at one place get one depth."""
    mesh = _trimmed(mesh, panorama)
    if panorama.is_ring:
        mesh = _matched(mesh)
    u, v, inverse_depth = mesh.vertices[:, :3].T
    shared = np.flatnonzero((np.isin(u, (0, 1)) & panorama.is_ring) | np.isin(v, panorama.poles))
    if len(shared):
        shared = shared[np.lexsort((inverse_depth[shared], v[shared]))]
        depths = inverse_depth[shared]
        is_new = (np.diff(v[shared]) > 0) | is_step(depths[1:], depths[:-1], WELDED_STEP)
        surfaces = np.append(0, np.cumsum(is_new))
        inverse_depth[shared] = (np.bincount(surfaces, depths) / np.bincount(surfaces))[surfaces]
    return mesh


def _matched(mesh: PictureMesh) -> PictureMesh:
    """Splits each edge along the join wherever the other side has a vertex."""
    on_join = np.isin(mesh.vertices[:, U], (0, 1))
    mesh.vertices[on_join, V] = mesh.vertices[on_join, V].round(6)  # or rounding errors would make slivers
    places = np.unique(mesh.vertices[on_join, V])

    def between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
        ranks = np.searchsorted(places, [start[:, V], end[:, V]])
        return at_value(start, end, V, places[ranks.sum(axis=0) // 2])

    while True:
        first_u, last_u = mesh.ends(mesh.vertices[:, U])
        ranks = mesh.ends(np.searchsorted(places, mesh.vertices[:, V]))
        needs = (first_u == last_u) & np.isin(first_u, (0, 1)) & (np.abs(ranks[0] - ranks[1]) > 1)
        if not needs.any():
            return mesh
        mesh = mesh.split(needs, between)


def _followed(mesh: PictureMesh, panorama: Panorama, care: np.ndarray, tolerance: float, budget: int) -> PictureMesh:
    """Halves the worst edges first. Only its ends decide an edge's error, so both sides of a cut are split alike."""
    while True:
        errors = _errors(mesh, panorama, care[mesh.layers] / np.float32(tolerance))
        least = max(WORST_SHARE * float(errors.max()), 1)
        spare = max(budget - len(mesh.faces), 0)  # each face's share of a split edge costs one more
        is_last = np.count_nonzero(errors > least) > spare
        if is_last:
            least = float(np.partition(errors.ravel(), -spare - 1)[-spare - 1])
        if not (errors > least).any():
            return mesh
        mesh = mesh.split(errors * (errors > least), _middles)
        if is_last:
            return mesh


def _middles(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    return (start + end) / 2


def _errors(mesh: PictureMesh, panorama: Panorama, strictness: np.ndarray) -> np.ndarray:
    """(m, 3), in tolerances: how far the middle of each edge is from the middle of its line in the picture."""
    longitudes = mesh.ends(panorama.longitude(mesh.vertices[:, U]).astype(np.float32))
    latitudes = mesh.ends(panorama.latitude(mesh.vertices[:, V]).astype(np.float32))
    bends = _fisheye_bends if isinstance(panorama, Fisheye) else partial(_bends, panorama)
    slide, sag = bends(longitudes, latitudes)
    strictness = np.where(np.maximum(*latitudes) > 0, strictness[:, :1], strictness[:, 1:])
    return np.maximum(slide * strictness, sag / np.float32(SAG))


def _bends(panorama: Panorama, longitudes: Ends, latitudes: Ends) -> tuple[np.ndarray, np.ndarray]:
    """To second order: the radians by which each edge's middle slides, and the share by which it sags."""
    first, last = latitudes
    across, upwards = np.abs(longitudes[0] - longitudes[1]), np.abs(first - last)
    latitude = np.abs(first + last) / 2 + upwards / 4
    sine, cosine = np.sin(latitude), np.cos(latitude)
    northwards = sine * cosine * across * across
    if panorama.projection == CYLINDRICAL:
        northwards += 2 * sine / cosine * upwards * upwards
    slide = np.hypot(2 * sine * across * upwards, northwards) / 8
    return slide, (np.square(across * np.cos((first + last) / 2)) + upwards * upwards) / 8


def _fisheye_bends(x: Ends, y: Ends) -> tuple[np.ndarray, np.ndarray]:
    """The same, from each edge's parts outwards from the middle of the picture and round it."""
    middle_x, middle_y, step_x, step_y = (x[0] + x[1]) / 2, (y[0] + y[1]) / 2, x[1] - x[0], y[1] - y[0]
    angle = np.hypot(middle_x, middle_y).clip(0.01)
    outwards, around = (step_x * middle_x + step_y * middle_y) / angle, (step_y * middle_x - step_x * middle_y) / angle
    angle = angle.clip(max=math.pi / 2)  # or margins behind the camera would take most of the faces
    radial = (angle - np.sin(2 * angle) / 2) * np.square(around / angle)
    tangential = 2 * (1 / angle - 1 / np.tan(angle)) * outwards * around
    return np.hypot(radial, tangential) / 8, (step_x * step_x + step_y * step_y) / 8


def _collapsed(mesh: PictureMesh, panorama: Panorama) -> np.ndarray:
    """bool (m,): the faces that have two corners at one point of a pole."""
    first_v, last_v = mesh.ends(mesh.vertices[:, V])
    first, last = mesh.ends(mesh.vertices[:, INVERSE_DEPTH])
    return (np.isin(first_v, panorama.poles) & (first_v == last_v) & (first == last)).any(axis=1)
