"""Where the artist has put a photo. Its built space is the backend's world, in the scene's units.

The root alone does not tell, since Apply Transforms resets it and leaves everything else in place.
"""

import bpy
import numpy as np
from mathutils import Matrix

from . import edits, photos, roles

TOLERANCE = 1e-3  # of the size of a matrix's entries
VOTERS = (roles.SURFACE, roles.DISPLACED, roles.POINTS, roles.FILL, roles.CAMERA, roles.ROOT)  # a tie goes to the first


def part_to_world(photo: bpy.types.Collection, role: str) -> Matrix:
    """From the built space to the world, going by this one part."""
    record = photo.unflat.parts[role]
    applied = edits.applied_transform(record.object.data) if record.object.type == "MESH" else Matrix()
    return world_matrix(record.object) @ applied @ record.built_matrix.inverted_safe()


def built_to_world(photo: bpy.types.Collection) -> Matrix:
    """What most parts agree on, so that one that was moved by itself does not count."""
    votes = {role: part_to_world(photo, role) for role in photos.parts(photo, VOTERS)}
    agreed = max(
        votes.values(), key=lambda vote: sum(is_same(vote, other) for other in votes.values()), default=Matrix()
    )
    return votes[roles.ROOT] if roles.ROOT in votes and is_same(votes[roles.ROOT], agreed) else agreed


def is_same(first: Matrix, second: Matrix) -> bool:
    size = max(first.median_scale, second.median_scale)
    reach = max(size, first.translation.length)
    difference = np.abs(np.array(first) - np.array(second))
    return bool(difference[:3, :3].max() <= TOLERANCE * size and difference[:3, 3].max() <= TOLERANCE * reach)


def world_matrix(part: bpy.types.Object | None) -> Matrix:
    """From its chain of parents, for an object that Blender has not evaluated yet."""
    if part is None:
        return Matrix()
    if part.constraints or part.parent_type != "OBJECT":
        return part.matrix_world.copy()
    return world_matrix(part.parent) @ (part.matrix_parent_inverse if part.parent else Matrix()) @ part.matrix_basis


def put(part: bpy.types.Object, matrix_world: Matrix) -> None:
    """As parenting does, it leaves a child's own location, rotation and scale alone."""
    if is_same(world_matrix(part), matrix_world):
        return
    if part.parent is None:
        part.matrix_basis = matrix_world
    else:
        in_parent = world_matrix(part.parent).inverted_safe() @ matrix_world
        part.matrix_parent_inverse = in_parent @ part.matrix_basis.inverted_safe()
