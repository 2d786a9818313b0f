"""Scenes and pictures that were made from inside a border, as the camera of the whole file sees them."""

from dataclasses import replace

import numpy as np
from unflat_models.estimate import Estimate
from unflat_models.imaging import Size, fit_size, resize_linear

from unflat.geometry.camera import Camera
from unflat.geometry.scene import Layer, Role, Scene
from unflat.geometry.strokes import RADIUS_RANGE, Dabs, Stroke
from unflat.options import Options
from unflat.photo import Photo
from unflat.photo.pixels import MAX_TEXTURE_SIDE
from unflat.photo.window import WHOLE, Window
from unflat.textures import Texture, encoded

CORNERS = np.array([(0, 1), (0, 0), (1, 0), (1, 1), (0, 1)], float)  # the left, top, right and bottom side in turn


def off_centre(estimate: Estimate, window: Window, size: Size) -> Estimate:
    """The view axis goes through the middle of the file, since an exported camera cannot have a shifted lens."""
    if window == WHOLE:
        return estimate
    estimate = replace(estimate, principal_point=window.to_inside(0.5, 0.5))
    middle = Camera.of(estimate, size).rays(np.array([0.5, 0.5]))
    up = estimate.up + np.array([0, 0, estimate.up[:2] @ middle[:2]], np.float32)  # the horizon stays where it is
    axes = None if estimate.axes is None else estimate.axes - np.outer(estimate.axes[:, 2], middle) * (1, 1, 0)
    return replace(estimate, up=up / np.linalg.norm(up), axes=axes)


def options_inside(options: Options, window: Window) -> Options:
    options = replace(options, strokes=tuple(_stroke_inside(stroke, window) for stroke in options.strokes))
    if not options.known_distance:
        return options
    u1, v1, u2, v2, metres = options.known_distance
    first, second = (window.place_inside("An end of the known distance", *end) for end in ((u1, v1), (u2, v2)))
    return replace(options, known_distance=(*first, *second, metres))


def _stroke_inside(stroke: Stroke, window: Window) -> Stroke:
    def inside(dabs: Dabs) -> Dabs:
        return tuple((u, v) for u, v in np.clip([window.to_inside(*dab) for dab in dabs], 0, 1))

    radius = min(stroke.radius / window.extent[0], RADIUS_RANGE[1])
    return Stroke(stroke.remedy, radius, inside(stroke.shown), inside(stroke.hidden))


def whole_scene(scene: Scene, window: Window, size: Size) -> Scene:
    """Nothing invented takes the border's place."""
    if window == WHOLE:
        return scene
    layers = [_clipped(layer, scene.camera) if layer.role in (Role.FILL, Role.SKY) else layer for layer in scene.layers]
    kept = tuple(layer for layer in layers if len(layer.faces))
    camera = Camera(size[0], size[1], window.fov_of_whole(scene.camera.fov_x_degrees), scene.camera.to_world)
    points = scene.points and replace(scene.points, uv=whole_uv(scene.points.uv, window))
    return replace(scene, camera=camera, points=points, layers=kept, margin=0, window=window)


def whole_picture(inside: Photo, window: Window, size: Size) -> Texture:
    """With a transparent border, so that nothing of a page round the picture is passed on."""
    if window == WHOLE:
        return inside.texture()
    alpha = window.surround(np.full((inside.height, inside.width), 255, np.uint8), size)
    picture = np.dstack([window.surround(inside.rgb(), size, "edge"), alpha])
    return encoded(resize_linear(picture, fit_size(size, MAX_TEXTURE_SIDE)))


def whole_uv(uv: np.ndarray, window: Window) -> np.ndarray:
    """From a texture of the inside to one of the whole file; v is up."""
    return uv if window == WHOLE else (uv * window.extent + (window.left, 1 - window.bottom)).astype(np.float32)


def _clipped(layer: Layer, camera: Camera) -> Layer:
    from trimesh.intersections import slice_faces_plane

    corners = camera.rays(CORNERS) @ camera.to_world[:3, :3].T
    vertices, faces, uv = layer.vertices, layer.faces, layer.uv
    for inwards in np.cross(corners[:-1], corners[1:]):
        if len(faces):
            vertices, faces, uv = slice_faces_plane(vertices, faces, inwards, camera.to_world[:3, 3], uv)
    if not len(faces):
        return replace(layer, faces=layer.faces[:0])
    return replace(layer, vertices=vertices.astype(np.float32), faces=faces.astype(np.int32), uv=uv.astype(np.float32))
