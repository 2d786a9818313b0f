"""PLY and STL, which hold one object and no texture. Both keep Z up."""

from typing import TYPE_CHECKING

import numpy as np

from unflat.geometry.scene import Layer, Scene, Splats
from unflat.textures import decoded

if TYPE_CHECKING:
    from trimesh import Trimesh

SPLAT_PROPERTIES = "x y z f_dc_0 f_dc_1 f_dc_2 opacity scale_0 scale_1 scale_2 rot_0 rot_1 rot_2 rot_3"
HARMONIC = 0.28209479  # the constant spherical harmonic
UNTURNED = np.array([1, 0, 0, 0], np.float32)
OPACITIES = (0.002, 0.998)  # a logit cannot hold 0 or 1


def stl_bytes(scene: Scene) -> bytes:
    return _exported(_joined(scene.layers), "stl")


def ply_bytes(scene: Scene) -> bytes:
    if scene.points is None:
        mesh = _joined(scene.layers, vertex_colors=np.concatenate([_colours(layer) for layer in scene.layers]))
        return _exported(mesh, "ply")
    # trimesh's point clouds have no normals.
    fields = [("float", "x y z"), ("float", "nx ny nz"), ("uchar", "red green blue")]
    properties = "".join(f"property {kind} {name}\n" for kind, names in fields for name in names.split())
    rows = np.empty(len(scene.points.positions), [("position", "<f4", 3), ("normal", "<f4", 3), ("colour", "u1", 3)])
    rows["position"] = scene.points.positions
    rows["normal"] = scene.points.normals
    rows["colour"] = scene.points.colours
    return _vertices_file(properties, rows)


def splat_bytes(splats: Splats) -> bytes:
    """The PLY of Kerbl et al. 2023, with colours that are the same from every side."""
    colours, opacity = (splats.colours[:, :3] - 0.5) / HARMONIC, splats.colours[:, 3:].clip(*OPACITIES)
    scales, unturned = np.log(splats.deviations)[:, None].repeat(3, 1), np.broadcast_to(UNTURNED, (len(colours), 4))
    columns = [splats.positions, colours, np.log(opacity / (1 - opacity)), scales, unturned]
    properties = "".join(f"property float {name}\n" for name in SPLAT_PROPERTIES.split())
    return _vertices_file(properties, np.hstack(columns, dtype="<f4"))


def _vertices_file(properties: str, rows: np.ndarray) -> bytes:
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(rows)}\n{properties}end_header\n"
    return header.encode() + rows.tobytes()


def _joined(layers: tuple[Layer, ...], vertex_colors: np.ndarray | None = None) -> "Trimesh":
    import trimesh  # slow to import

    starts = np.cumsum([0] + [len(layer.vertices) for layer in layers])
    vertices = np.concatenate([layer.vertices for layer in layers])
    faces = np.concatenate([layer.faces + start for layer, start in zip(layers, starts, strict=False)])
    return trimesh.Trimesh(vertices, faces, vertex_colors=vertex_colors, process=False)


def _exported(mesh: "Trimesh", file_type: str) -> bytes:
    data = mesh.export(file_type=file_type)
    assert isinstance(data, bytes)
    return data


def _colours(layer: Layer) -> np.ndarray:
    """uint8 (n, 3): the texture at each vertex."""
    picture = decoded(layer.texture)
    height, width = picture.shape[:2]
    # A vertex on a cut lies on the very outline, so look a little way into one of its own faces.
    inside = layer.uv.copy()
    inside[layer.faces] = 0.75 * layer.uv[layer.faces] + 0.25 * layer.uv[layer.faces].mean(axis=1, keepdims=True)
    columns = np.clip((inside[:, 0] * width).astype(int), 0, width - 1)
    rows = np.clip(((1 - inside[:, 1]) * height).astype(int), 0, height - 1)
    return picture[rows, columns]
