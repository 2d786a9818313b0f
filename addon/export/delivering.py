"""What other viewers need to know of a photo besides its GLB. The backend makes a page or splats of the two."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mathutils import Matrix, Vector

from .. import connection
from ..backend.jobs import Status, Steps
from ..blender import meshes
from ..photo import optics, panoramas, photos, placement, roles
from . import camera
from .export_scene import ExportScene

COVERED_MOVE = 0.1  # of the subject's distance, as the backend builds a mesh
ORBIT_DEGREES = 4
FROM_Y_UP = Matrix.Rotation(math.pi / 2, 3, "X")


def facts_of(stage: ExportScene) -> dict[str, Any]:
    """As the backend's `convert` reads them."""
    photo, settings = stage.photo, stage.photo.unflat
    is_panorama = panoramas.is_panorama(photo)
    to_file, distance = _photos_camera(stage, settings.panorama_rotation if is_panorama else None)
    width, height = panoramas.picture_size(photo)
    return {
        "title": photo.name,
        "width": width,
        "height": height,
        "window": list(settings.window),
        "fov_x_degrees": settings.panorama_degrees[0] if is_panorama else settings.fov_x_degrees,
        "panorama": [settings.projection, *settings.panorama_degrees] if is_panorama else None,
        "to_world": [list(row) for row in to_file],
        "subject_distance": distance,
        "shot": camera.shot(stage, to_file),
        "splats": settings.splats,
    }


def converted(glb: Path, facts: Mapping[str, Any], suffix: str) -> Steps[Path]:
    facts_file, target = glb.with_suffix(".json"), glb.with_suffix(suffix)
    facts_file.write_text(json.dumps(facts))
    yield Status("Making the page" if suffix == ".html" else "Making splats", 0.7)
    yield from connection.backend().run_command("convert", str(glb), str(facts_file), str(target))
    return target


def model_viewer_attributes(stage: ExportScene) -> str:
    """The same as the backend gives with its own GLB. This export needs no backend."""
    to_file, distance = _photos_camera(stage)
    pitch, yaw, roll = (to_file.to_3x3().transposed() @ FROM_Y_UP).to_euler("ZXY")
    x, y, z = -to_file.inverted().translation - Vector((0, 0, distance))
    fov = 2 * math.degrees(math.atan(optics.extent_of(stage.photo)[1] / 2))
    least, middle, most = (f"{turn}deg {90 + turn}deg {distance:.5f}m" for turn in (-ORBIT_DEGREES, 0, ORBIT_DEGREES))
    return (
        f'orientation="{roll:.5f}rad {pitch:.5f}rad {yaw:.5f}rad" camera-target="{x:.5f}m {y:.5f}m {z:.5f}m" '
        f'camera-orbit="{middle}" min-camera-orbit="{least}" max-camera-orbit="{most}" '
        f'min-field-of-view="{fov:.3f}deg" max-field-of-view="1deg" tone-mapping="none" camera-controls disable-pan'
    )


def _photos_camera(stage: ExportScene, rotation: Any = None) -> tuple[Matrix, float]:
    """As it was built, in the file's space and with no scale; and the subject's distance there."""
    photo, built = stage.photo, stage.photo.unflat.parts[roles.CAMERA].built_matrix
    to_world = placement.built_to_world(photo) @ Matrix.LocRotScale(built.translation, rotation or built.to_3x3(), None)
    distance, depsgraph = photo.unflat.covered_move / COVERED_MOVE, stage.context.evaluated_depsgraph_get()
    if not distance:  # nothing was filled in, so the middle of its geometry will do
        part = next(thing for _, thing in photos.members(photo))
        shaped = part.evaluated_get(depsgraph).data
        middle = part.matrix_world @ meshes.centre_of(shaped if shaped.vertices else part.data)  # points leave no mesh
        distance = (to_world.inverted_safe() @ middle).length
    to_file = stage.in_file(to_world, depsgraph)
    return Matrix.LocRotScale(to_file.translation, to_file.to_quaternion(), None), distance * to_file.median_scale
