"""A shell turns its scene. What was matched to the photo turns with it."""

import bpy
from mathutils import Matrix, Vector

from ..lighting import matching
from ..photo import materials, placement, roles
from ..pictures import made, worlds


def follow(photo: bpy.types.Collection, old_camera: Matrix) -> None:
    """`old_camera` is its camera's built matrix before this build."""
    turn = photo.unflat.parts[roles.CAMERA].built_matrix.to_quaternion() @ old_camera.to_quaternion().conjugated()
    photo.unflat_shot.heading = turn @ Vector(photo.unflat_shot.heading)
    scene, to_world = bpy.context.scene, placement.built_to_world(photo).to_quaternion()
    maps = [node.image for node in materials.matched_light_nodes(scene.world)]
    if not maps or made.is_outdated(photo, maps[0]):  # its light is not the scene's
        return
    in_world = to_world @ turn @ to_world.conjugated()
    if mapping := scene.world.node_tree.nodes.get(worlds.TURN):
        mapping.inputs["Rotation"].default_value.rotate(in_world)
    for sun in (thing for thing in scene.objects if matching.MATCHED in thing):
        sun.rotation_euler.rotate(in_world)
