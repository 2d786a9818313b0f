"""Binary glTF with the camera and unlit materials.

Written here because trimesh would decode and re-encode the photo, and takes longer to import than a draft to build.
"""

import json
import struct
from collections import defaultdict
from typing import Any

import numpy as np

from unflat.export.axes import TO_Y_UP, y_up
from unflat.geometry.scene import Layer, Points, Role, Scene
from unflat.srgb import LIGHT_OF_CODE
from unflat.textures import Texture

# The specification's numbers, which are OpenGL's.
COMPONENT_TYPES = {"uint16": 5123, "uint32": 5125, "float32": 5126}
VERTEX_BUFFER, INDEX_BUFFER = 34962, 34963
POINTS_MODE = 0
LINEAR, LINEAR_MIPMAP_LINEAR, CLAMP_TO_EDGE = 9729, 9987, 33071
UNLIT = "KHR_materials_unlit"


def glb_bytes(scene: Scene) -> bytes:
    document = _Document()
    for layer in scene.layers:
        document.add_layer(layer)
    if scene.points is not None:
        document.add_points(scene.points)
    if scene.has_camera:
        document.add_camera(scene)
    return document.packed()


def _alpha_mode(layer: Layer) -> str:
    """Web viewers draw blended faces in any order, which only a thin rim can bear."""
    if layer.role is Role.WISPS:
        return "BLEND"
    return "MASK" if layer.texture.has_alpha else "OPAQUE"


class _Document:
    def __init__(self) -> None:
        self._lists: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._binary = bytearray()
        self._textures: dict[Texture, int] = {}

    def add_layer(self, layer: Layer) -> None:
        surface = {"baseColorTexture": {"index": self._texture(layer)}}
        material = self._material(layer.name, surface, _alpha_mode(layer))
        uv = layer.uv * np.array([1, -1], np.float32) + np.array([0, 1], np.float32)
        attributes = {"POSITION": self._positions(layer.vertices), "TEXCOORD_0": self._accessor(uv)}
        index_type = np.uint16 if len(layer.vertices) < 0xFFFF else np.uint32
        indices = self._accessor(layer.faces.astype(index_type).reshape(-1, 1), INDEX_BUFFER)
        self._mesh(layer.name, attributes=attributes, indices=indices, material=material)

    def add_points(self, points: Points) -> None:
        colours = np.full((len(points.colours), 4), 0xFFFF, np.uint16)
        colours[:, :3] = np.round(LIGHT_OF_CODE * 0xFFFF).astype(np.uint16)[points.colours]
        attributes = {
            "POSITION": self._positions(points.positions),
            "NORMAL": self._accessor(y_up(points.normals)),
            "COLOR_0": self._accessor(colours, normalized=True),
        }
        self._mesh("Points", attributes=attributes, mode=POINTS_MODE, material=self._material("Points", {}, "OPAQUE"))

    def add_camera(self, scene: Scene) -> None:
        camera, to_world = scene.camera.view, scene.camera.to_world
        clouds = [layer.vertices for layer in scene.layers] + ([scene.points.positions] if scene.points else [])
        depths = np.concatenate(
            [scene.camera.depth_of((cloud - to_world[:3, 3]) @ to_world[:3, :3]) for cloud in clouds]
        )
        perspective = {
            "aspectRatio": camera.width / camera.height,
            "yfov": camera.fov_y_radians,
            "znear": float(depths.min()) / 10,
            "zfar": float(depths.max()) * 4,
        }
        matrix = np.vstack([TO_Y_UP @ camera.to_world[:3], [0, 0, 0, 1]])
        index = self._add("cameras", name="Camera", type="perspective", perspective=perspective)
        self._add("nodes", name="Camera", camera=index, matrix=matrix.T.ravel().tolist())

    def packed(self) -> bytes:
        tree = {
            "asset": {"version": "2.0", "generator": "Unflat"},
            "extensionsUsed": [UNLIT],
            "scene": 0,
            "scenes": [{"nodes": list(range(len(self._lists["nodes"])))}],
            "buffers": [{"byteLength": len(self._binary)}],
            **self._lists,
        }
        text = json.dumps(tree, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = [struct.pack("<I4s", len(text), b"JSON"), text, struct.pack("<I4s", len(self._binary), b"BIN\0")]
        length = 12 + sum(map(len, chunks)) + len(self._binary)
        return b"".join([struct.pack("<4sII", b"glTF", 2, length), *chunks, self._binary])

    def _add(self, kind: str, **item: Any) -> int:
        self._lists[kind].append(item)
        return len(self._lists[kind]) - 1

    def _view(self, data: bytes, **more: Any) -> int:
        index = self._add("bufferViews", buffer=0, byteOffset=len(self._binary), byteLength=len(data), **more)
        self._binary += data + bytes(-len(data) % 4)
        return index

    def _accessor(self, rows: np.ndarray, target: int = VERTEX_BUFFER, **more: Any) -> int:
        return self._add(
            "accessors",
            bufferView=self._view(rows.tobytes(), target=target),
            componentType=COMPONENT_TYPES[rows.dtype.name],
            count=len(rows),
            type="SCALAR" if rows.shape[1] == 1 else f"VEC{rows.shape[1]}",
            **more,
        )

    def _positions(self, vertices: np.ndarray) -> int:
        turned = y_up(vertices)
        return self._accessor(turned, min=turned.min(axis=0).tolist(), max=turned.max(axis=0).tolist())

    def _texture(self, layer: Layer) -> int:
        texture = layer.texture
        if not self._textures:
            clamped = {"wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE}
            self._add("samplers", magFilter=LINEAR, minFilter=LINEAR_MIPMAP_LINEAR, **clamped)
        if texture not in self._textures:
            view = self._view(texture.data)
            image = self._add("images", name=layer.name, bufferView=view, mimeType=f"image/{texture.format}")
            self._textures[texture] = self._add("textures", sampler=0, source=image)
        return self._textures[texture]

    def _material(self, name: str, surface: dict[str, Any], alpha_mode: str) -> int:
        dull = {"metallicFactor": 0, "roughnessFactor": 1, **surface}  # for viewers that know no unlit material
        return self._add(
            "materials",
            name=name,
            pbrMetallicRoughness=dull,
            alphaMode=alpha_mode,
            doubleSided=True,
            extensions={UNLIT: {}},
        )

    def _mesh(self, name: str, **primitive: Any) -> None:
        self._add("nodes", name=name, mesh=self._add("meshes", name=name, primitives=[primitive]))
