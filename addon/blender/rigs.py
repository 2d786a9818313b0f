"""Moving an object that keys, drivers or constraints may place. They would undo a change to what they set."""

import bpy
from mathutils import Matrix, Vector

from .keyframes import animated_paths

LOCATIONS = {"location", "delta_location"}
ROTATIONS = {"rotation_euler", "rotation_quaternion", "rotation_axis_angle"}
POSES = {*ROTATIONS, "delta_rotation_euler", "delta_rotation_quaternion", "scale", "delta_scale"}
KEEP_LOCATION = {  # the constraints under which an object still goes where its Location says
    *("TRACK_TO", "DAMPED_TRACK", "LOCKED_TRACK", "STRETCH_TO", "CHILD_OF"),
    *("COPY_ROTATION", "LIMIT_ROTATION", "COPY_SCALE", "LIMIT_SCALE", "MAINTAIN_VOLUME"),
}


def is_rigged(thing: bpy.types.Object) -> bool:
    return bool(thing.constraints or animated_paths(thing) & (LOCATIONS | POSES))


def is_pinned(thing: bpy.types.Object) -> bool:
    """Whether nothing is left by which to move its origin."""
    is_held = any(each.enabled and each.influence and each.type not in KEEP_LOCATION for each in thing.constraints)
    return is_held or animated_paths(thing) >= LOCATIONS


def changes_pose(thing: bpy.types.Object) -> bool:
    return bool(animated_paths(thing) & POSES)


def shift(thing: bpy.types.Object, offset: Vector) -> None:
    """At every frame."""
    if "location" in animated_paths(thing):
        thing.delta_location += offset
    else:
        thing.location += offset


def turn(thing: bpy.types.Object, rotation: Matrix) -> None:
    """About its origin, at every frame. Blender reads only the one that suits the object's rotation mode."""
    prefix = "delta_" if animated_paths(thing) & ROTATIONS else ""
    for name in ("rotation_euler", "rotation_quaternion"):
        getattr(thing, prefix + name).rotate(rotation)
