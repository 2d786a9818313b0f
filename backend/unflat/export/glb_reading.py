"""A GLB that Blender exported, as a scene. It has the artist's edits, grades and own objects, but no light."""

from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from unflat_models.projection import panorama_of

from unflat.export.axes import TO_Y_UP
from unflat.geometry.camera import Camera, PanoramaCamera
from unflat.geometry.scene import Layer, Role, Scene
from unflat.photo.window import Window
from unflat.srgb import codes_from_light
from unflat.textures import Texture, encoded


def scene_of(glb: Path, facts: dict[str, Any]) -> Scene:
    """The facts tell of the photo what a GLB cannot."""
    meshes = trimesh.load_scene(glb, process=False)
    placed = ((matrix, meshes.geometry[name]) for matrix, name in map(meshes.graph.get, meshes.graph.nodes_geometry))
    layers = tuple(_layer(mesh, matrix) for matrix, mesh in placed if isinstance(mesh, trimesh.Trimesh))
    lens = facts["width"], facts["height"], facts["fov_x_degrees"], np.array(facts["to_world"])
    camera = PanoramaCamera(*lens, panorama=panorama_of(*facts["panorama"])) if facts["panorama"] else Camera(*lens)
    return Scene(camera, layers, subject_distance=facts["subject_distance"], window=Window(*facts["window"]))


def _layer(mesh: trimesh.Trimesh, matrix: np.ndarray) -> Layer:
    """Only the Wisps' role matters to a page and to splats."""
    material = getattr(mesh.visual, "material", None) or trimesh.visual.material.PBRMaterial()
    vertices = (trimesh.transform_points(mesh.vertices, matrix) @ TO_Y_UP).astype(np.float32)
    uv, image = getattr(mesh.visual, "uv", None), material.baseColorTexture or material.emissiveTexture
    if image is None or uv is None:
        base = np.ones(3) if material.baseColorFactor is None else material.baseColorFactor[:3] / 255
        light = base if material.emissiveFactor is None else base + material.emissiveFactor
        texture, uv = encoded(codes_from_light(light)[None, None], lossless=True), np.zeros((len(vertices), 2))
    else:
        texture = Texture(image.fp.getvalue(), image.format.lower(), material.alphaMode in ("BLEND", "MASK"))
    role = Role.WISPS if material.alphaMode == "BLEND" else Role.SURFACE
    return Layer(role, vertices, mesh.faces.astype(np.int32), np.asarray(uv, np.float32), texture)
