"""Where an object stands in the world, and putting it there."""

import bpy
import numpy as np
from mathutils import Matrix, Vector

TOLERANCE = 1e-3  # of the size of a matrix's entries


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


def location_space(part: bpy.types.Object) -> Matrix:
    """From the space that its Location is in to the world."""
    if part.parent is None:
        return Matrix()
    if part.parent_type != "OBJECT":
        return part.matrix_world @ part.matrix_basis.inverted_safe()
    return world_matrix(part.parent) @ part.matrix_parent_inverse


def corners_of(things: list[bpy.types.Object]) -> np.ndarray:
    """(8·n, 3), of their bounding boxes in the world, with modifiers."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    evaluated = [thing.evaluated_get(depsgraph) for thing in things]
    return np.array([each.matrix_world @ Vector(corner) for each in evaluated for corner in each.bound_box])


def units_per_metre(scene: bpy.types.Scene) -> float:
    units = scene.unit_settings
    return 1.0 if units.system == "NONE" else 1 / units.scale_length
