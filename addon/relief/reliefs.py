"""A relief from the backend, as an object to work on or as a file to print."""

from pathlib import Path

import bpy
import numpy as np

from ..backend.results import Layer
from ..backend.scratch import scratch_folder, writing
from ..building import plaques

STL_HEADER = b"Unflat relief, in millimetres".ljust(80)


def add(
    context: bpy.types.Context, photo: bpy.types.Collection, relief: Layer, carving: plaques.Carving
) -> bpy.types.Object:
    """At its real size, on the 3D cursor."""
    name = f"{photo.name} Relief"
    thing = bpy.data.objects.new(name, plaques.mesh_of(photo, name, relief, carving))
    thing.data.shade_flat()  # as it will be printed
    thing.location = context.scene.cursor.location
    context.scene.collection.objects.link(thing)
    return thing


def write_stl(relief: Layer, path: Path) -> None:
    corners = relief.vertices[relief.faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    rows = np.zeros(len(corners), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    rows["normal"], rows["corners"] = normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-30), corners
    with writing(path), scratch_folder(path.parent) as folder:
        (folder / "relief").write_bytes(STL_HEADER + len(rows).to_bytes(4, "little") + rows.tobytes())
        (folder / "relief").replace(path)
