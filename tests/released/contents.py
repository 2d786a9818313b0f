"""What an open .blend holds, as plain data. It reads stored names only, and nothing of the add-on's code."""

import zlib

import bpy
import numpy as np
import pytest

CAMERA = ("lens", "sensor_width", "sensor_fit", "shift_x", "shift_y", "clip_start", "clip_end")


def checksum(data):
    return f"{len(data)} bytes, crc {zlib.crc32(data):08x}"


def plain(value):
    if isinstance(value, bpy.types.ID):
        return value.name
    if isinstance(value, bpy.types.PropertyGroup):
        names = [item.identifier for item in value.bl_rna.properties if item.identifier != "rna_type"]
        return {name: plain(getattr(value, name)) for name in names}
    if isinstance(value, bpy.types.bpy_prop_collection):
        return {item.name or str(index): plain(item) for index, item in enumerate(value)}
    if isinstance(value, bytes):
        return checksum(value)
    if value is None or isinstance(value, (str, int, float)):
        return value
    return np.array(value, float).ravel().tolist()


def array_checksum(collection, field, width, dtype):
    values = np.empty(len(collection) * width, dtype)
    collection.foreach_get(field, values)
    return checksum(values.tobytes())


def mesh_contents(mesh):
    return {
        "vertices": array_checksum(mesh.vertices, "co", 3, np.float32),
        "corners": array_checksum(mesh.loops, "vertex_index", 1, np.int32),
        "uv": {layer.name: array_checksum(layer.uv, "vector", 2, np.float32) for layer in mesh.uv_layers},
        "materials": [material.name for material in mesh.materials],
    }


def keys(owner):
    if owner.animation_data is None:
        return {}
    action = owner.animation_data.action
    curves = action.fcurves if hasattr(action, "fcurves") else action.layers[0].strips[0].channelbags[0].fcurves
    return {
        f"{curve.data_path}[{curve.array_index}]": [
            number for key in curve.keyframe_points for number in (*key.co, *key.handle_left, *key.handle_right)
        ]
        for curve in curves
    }


def object_contents(thing):
    found = {"parent": plain(thing.parent), "modifiers": thing.modifiers.keys(), "keys": keys(thing)}
    if not found["keys"]:
        found["matrix"] = plain(thing.matrix_basis)
    if thing.type == "MESH":
        found["mesh"] = mesh_contents(thing.data)
    if thing.type == "CAMERA":
        found["camera"] = {name: getattr(thing.data, name) for name in CAMERA} | {"keys": keys(thing.data)}
    if thing.type == "LIGHT":
        found["light"] = {"energy": thing.data.energy, "color": plain(thing.data.color)}
    if thing.type == "FONT":
        found["text"] = thing.data.body
    return found


def scene_contents(scene):
    editor = scene.sequence_editor
    strips = (editor.strips if hasattr(editor, "strips") else editor.sequences) if editor else ()
    return {
        "camera": plain(scene.camera),
        "frames": [scene.frame_start, scene.frame_end],
        "world": plain(scene.world),
        "markers": {str(marker.frame): plain(marker.camera) for marker in scene.timeline_markers},
        "strips": {strip.name: plain(getattr(strip, "scene_camera", None)) for strip in strips},
    }


def contents():
    return {
        "photos": {
            photo.name: {"unflat": plain(photo.unflat), "unflat_shot": plain(photo.unflat_shot)}
            for photo in bpy.data.collections
        },
        "objects": {thing.name: object_contents(thing) for thing in bpy.data.objects},
        "images": {image.name: checksum(image.packed_file.data) for image in bpy.data.images if image.packed_file},
        "scenes": {scene.name: scene_contents(scene) for scene in bpy.data.scenes},
    }


def assert_holds(found, stored, path="file"):
    """Later releases may add settings, but lose or change none."""
    if isinstance(stored, dict):
        for name, value in stored.items():
            assert name in found, f"{path} lacks {name}"
            assert_holds(found[name], value, f"{path} > {name}")
    elif np.asarray(stored).dtype != float:
        assert found == stored, path
    else:
        assert found == pytest.approx(stored, rel=1e-5, abs=1e-6), path
