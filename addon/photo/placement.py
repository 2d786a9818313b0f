"""Where the artist has put a photo. Its built space is the backend's world, in the scene's units.

The root alone does not tell, since Apply Transforms resets it and leaves everything else in place.
"""

import bpy
from mathutils import Matrix

from ..blender.transforms import is_same, world_matrix
from . import edits, photos, roles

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
