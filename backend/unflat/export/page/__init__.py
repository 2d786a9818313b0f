"""A scene as one web page, which holds its geometry, its textures, three.js and viewer.js."""

import base64
import html
import io
import json
import zlib
from dataclasses import asdict
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from PIL import Image
from unflat_models.imaging import dilate, fit_size, nearest_fill, resize_area, size_of

from unflat.failures import printable
from unflat.geometry.camera import Camera, PanoramaCamera
from unflat.geometry.peeling import Peel, Peeler
from unflat.geometry.scene import EDGE_MARGIN, Layer, Role, Scene
from unflat.photo.window import Window
from unflat.textures import Texture

MOST_BYTES = 5_000_000
GEOMETRY_BYTES = 2_500_000  # of those; a heavier mesh makes the page larger, and not its textures blurred
# The longest side of a photo's textures and their quality, in the order in which they are tried.
TEXTURE_STEPS = ((3072, 90), (2560, 85), (2048, 85), (2048, 75), (1536, 75), (1024, 75))
SMALL_TEXTURE_BYTES = 300_000  # one up to here goes in as it is
STILL_SIDE, STILL_QUALITY, SURVEY_SIDE = 1280, 85, 100
DROPPED_BITS = 7  # of a float32's 23, which leaves a sixteenth of a pixel in 4,096


def page_bytes(scene: Scene, title: str, shot: dict[str, Any] | None = None) -> bytes:
    """`shot` is a camera move as viewer.js reads it. Without one the page has a gentle move of its own."""
    camera, peeler = scene.camera, Peeler(scene.layers)
    front = peeler.peel(camera.view.through(scene.window, fit_size(camera.view.size, STILL_SIDE)[0]))
    layers = [_layer(layer, camera, list(peeler.textures).index(layer.texture)) for layer in scene.layers]
    data = _range(scene, front, peeler) | {"layers": layers, "shot": shot}
    parts = {name: files(__name__).joinpath(f"{name}.js").read_text("utf-8") for name in ("three", "viewer")}
    parts |= {"title": html.escape(printable(title)), "still": _picture_url(_still(front, peeler), STILL_QUALITY)}
    template = Template(files(__name__).joinpath("page.html").read_text("utf-8"))
    allowed = MOST_BYTES + max(len(json.dumps(layers)) - GEOMETRY_BYTES, 0)
    for side, quality in TEXTURE_STEPS:
        longest = round(side * min(camera.size_factor, 4 / 3))  # some phones take no more than 4,096
        data["textures"] = [_texture_url(*each, longest, quality) for each in peeler.textures.items()]
        page = template.substitute(parts, data=json.dumps(data, separators=(",", ":"))).encode()
        if len(page) <= allowed:
            break
    return page


def _range(scene: Scene, front: Peel, peeler: Peeler) -> dict[str, Any]:
    """What the photo's camera takes in, and how far the page's can leave it. viewer.js explains each entry."""
    camera, view, nearness = scene.camera, front.camera, front.inverse_depth
    (left, top, _), (right, bottom, _) = view.rays(np.array([(0.0, 0.0), (1.0, 1.0)])).tolist()
    longer_side = max(right - left, top - bottom)
    edges = np.concatenate([nearness[0], nearness[-1], nearness[:, 0], nearness[:, -1]])
    margin = EDGE_MARGIN / 2 * longer_side  # the nearer half looks more like the photo
    across, down = margin / (right - left), margin / (top - bottom)
    survey = peeler.peel(view.through(Window(-across, -down, 1 + across, 1 + down), SURVEY_SIDE))
    distances = np.concatenate([camera.depth_of(camera.from_world(layer.vertices)) for layer in scene.layers])
    return {
        "frame": [(left + right) / 2, (top + bottom) / 2, (right - left) / 2, (top - bottom) / 2],
        "pivot": float(scene.subject_distance),
        "reach": front.reach(scene.covered_move),
        "drift": float(np.abs(edges[edges > 0] - 1 / scene.subject_distance).max(initial=0)),
        "margin": margin if survey.inverse_depth.all() else 0,
        "clip": [float(np.abs(distances).min()) / 4, float(distances.max()) * 4],
        "up": camera.to_world[2, :3].tolist(),
        "panorama": asdict(camera.panorama) if isinstance(camera, PanoramaCamera) else None,
    }


def _still(front: Peel, peeler: Peeler) -> np.ndarray:
    behind = peeler.peel(front.camera, front.inverse_depth * (front.rgba[..., 3] < 255))
    still = np.asarray(Image.alpha_composite(Image.fromarray(behind.rgba), Image.fromarray(front.rgba)))
    is_whole = dilate(still[..., 3], 1).all()  # but for cracks between faces
    return nearest_fill(still[..., :3], still[..., 3] > 0) if is_whole else still


def _layer(layer: Layer, camera: Camera, texture: int) -> dict[str, Any]:
    """In the camera's axes, where a float is as exact as a long lens needs."""
    vertices, faces = camera.from_world(layer.vertices), layer.faces
    distances = camera.depth_of(vertices)[faces[:, 0]]
    if layer.texture.has_alpha:  # a browser blends faces in the order in which it gets them
        faces = faces[np.argsort(-distances, kind="stable")]
    words = np.hstack([vertices, layer.uv], dtype=np.float32).view(np.uint32)
    return {
        "vertices": _packed((words + (1 << DROPPED_BITS - 1)) >> DROPPED_BITS << DROPPED_BITS),
        "faces": _packed(faces.astype(np.uint32)),
        "texture": texture,
        "isBlended": layer.texture.has_alpha,
        "isRim": layer.role is Role.WISPS,
        "distance": float(np.median(distances)),
    }


def _packed(rows: np.ndarray) -> str:
    """Each row of uint32 as its bits' difference from the last, one byte plane after another, deflated."""
    changes = rows ^ np.vstack([0 * rows[:1], rows[:-1]])
    return base64.b64encode(zlib.compress(changes.astype("<u4").view(np.uint8).T.tobytes())).decode()


def _texture_url(texture: Texture, rgba: np.ndarray, longest: int, quality: int) -> str:
    if len(texture.data) <= SMALL_TEXTURE_BYTES and max(size_of(rgba)) <= longest:
        return _data_url(texture.data, texture.format)
    smaller = resize_area(rgba, fit_size(size_of(rgba), longest))
    return _picture_url(smaller if texture.has_alpha else smaller[..., :3], quality)


def _picture_url(pixels: np.ndarray, quality: int) -> str:
    file, file_format = io.BytesIO(), "webp" if pixels.shape[2] == 4 else "jpeg"
    Image.fromarray(pixels).save(file, file_format, quality=quality, optimize=True, method=1, exact=True)
    return _data_url(file.getvalue(), file_format)


def _data_url(data: bytes, file_format: str) -> str:
    return f"data:image/{file_format};base64,{base64.b64encode(data).decode()}"
