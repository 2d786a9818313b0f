"""A photo's objects through a rebuild: made, given new meshes, taken out of the scene and brought back."""

from collections.abc import Callable

import bpy
import numpy as np
from mathutils import Matrix

from ..blender import meshes, rigs, transforms
from ..photo import edits, migrations, photos, placement, roles, sharing

# Custom property of an absent part's empty mesh, and of the one that its linked duplicates go on showing: its state.
LEFT_BEHIND = "unflat_left_behind"


class Parts:
    """Make one before anything changes, since it notes where the photo stands."""

    def __init__(self, photo: bpy.types.Collection) -> None:
        self.photo, self.records = photo, photo.unflat.parts
        self._built_to_world = placement.built_to_world(photo)
        main = photos.main_role(photo)
        is_known = main is not None and edits.has_built_positions(self.records[main].object.data)
        # What comes into the scene must line up with the geometry that is there, wherever that was moved.
        self._geometry_to_world = placement.part_to_world(photo, main) if main and is_known else self._built_to_world

    def name(self, role: str) -> str:
        return self.photo.name if role == roles.ROOT else f"{self.photo.name} {role.title()}"

    def ensure(self, role: str, matrix: Matrix, new_data: Callable[[str], bpy.types.ID | None]) -> bpy.types.Object:
        """The root or the camera, at `matrix` plus whatever the artist has moved it by."""
        record = self._record(role)
        is_absent = photos.part(self.photo, role) is None
        if record.object is None:
            self._create(record, matrix, new_data(self.name(role)))
        self._rebase(record, matrix, Matrix())
        if is_absent:
            self._link(record, self._built_to_world @ matrix)
        return record.object

    def ensure_mesh(self, role: str, matrix: Matrix, mesh: bpy.types.Mesh) -> bpy.types.Object:
        """The same for geometry. `mesh` is in the space of `matrix`, and takes on whatever was applied to the last."""
        record = self._record(role)
        is_absent, is_resting = photos.part(self.photo, role) is None, record.rest_matrix[3][3] != 0
        edits.mark_built_positions(mesh)
        if record.object is None or record.object.type != "MESH":
            applied, is_resting = Matrix(), False
            self._create(record, matrix, mesh)
        else:
            applied = record.applied_matrix.copy() if is_absent and is_resting else self._applied(record, mesh)
            self._relink_duplicates(record.object)
            if _has_moved(record, matrix) and self._keeps_its_origin(record):
                applied, record.built_matrix = applied @ record.built_matrix.inverted_safe() @ matrix, matrix
            meshes.transform(mesh, applied)
            replace_mesh(record.object, mesh, sharing.with_linked_duplicates(self.photo, record.object))
        self._rebase(record, matrix, applied)
        if is_absent:
            rest = record.rest_matrix.copy() if is_resting else matrix @ applied.inverted_safe()
            self._link(record, self._anchor(role, is_resting) @ rest)
        record.object[photos.ROLE] = role
        edits.record_build(record)
        return record.object

    def unlink(self, role: str) -> None:
        """Takes a part that this build lacks out of the scene. It comes back with its material and modifiers."""
        record = self.records[role]
        part = record.object
        record.rest_matrix = self._geometry_to_world.inverted_safe() @ transforms.world_matrix(part)
        record.rest_collections = "\n".join(collection.name for collection in part.users_collection)
        record.applied_matrix = edits.applied_transform(part.data)
        if part.data.users > 1:
            part.data[LEFT_BEHIND] = edits.state_of(part.data)
        replace_mesh(part, bpy.data.meshes.new(part.data.name), [part])
        _unlink(part)

    def unlink_emptied(self) -> None:
        for record in self.records:
            if record.object is not None and record.object.type == "MESH" and not record.object.data.vertices:
                _unlink(record.object)

    def _record(self, role: str) -> bpy.types.PropertyGroup:
        if role not in self.records:
            self.records.add().name = role
        return self.records[role]

    def _create(self, record: bpy.types.PropertyGroup, matrix: Matrix, data: bpy.types.ID | None) -> None:
        record.object = bpy.data.objects.new(self.name(record.name), data)
        record.object.parent = self._parent(record.name)
        record.object.visible_shadow = record.name not in roles.BACKGROUND
        record.object.matrix_basis = record.built_matrix = matrix

    def _parent(self, role: str) -> bpy.types.Object | None:
        parent = roles.PARENTS.get(role, roles.ROOT)
        return parent and (photos.part(self.photo, parent) or photos.part(self.photo, roles.ROOT))

    def _anchor(self, role: str, is_resting: bool) -> Matrix:
        """New Wisps line up with what they are the rim of."""
        parent = roles.PARENTS.get(role)
        if parent and photos.part(self.photo, parent) and not is_resting:
            return placement.part_to_world(self.photo, parent)
        return self._geometry_to_world

    def _relink_duplicates(self, part: bpy.types.Object) -> None:
        """Those of a part that comes back, unless they were worked on meanwhile."""
        if (state := part.data.pop(LEFT_BEHIND, None)) is None:
            return
        left = (mesh for mesh in bpy.data.meshes if mesh.get(LEFT_BEHIND) == state)
        mesh = next((mesh for mesh in left if sharing.users_of(self.photo, mesh)), None)  # copies of it sort later
        if mesh is None or edits.state_of(mesh) != state:
            return
        duplicates = sharing.users_of(self.photo, mesh)
        if not any(map(edits.has_work_on_its_vertices, duplicates)):
            for duplicate in duplicates:
                duplicate.data = part.data
        if not mesh.users:
            name = mesh.name
            bpy.data.meshes.remove(mesh)
            part.data.name = name

    def _keeps_its_origin(self, record: bpy.types.PropertyGroup) -> bool:
        """Whether the mesh must take a move in the object's place. Only a picked object needs its origin with it."""
        if roles.is_subject(record.name):
            return rigs.is_pinned(record.object)
        return rigs.is_rigged(record.object) or record.object.data.users > 1

    def _rebase(self, record: bpy.types.PropertyGroup, matrix: Matrix, applied: Matrix) -> None:
        """Moves the object from where it was last built to `matrix`."""
        part, built, has_moved = record.object, record.built_matrix.copy(), _has_moved(record, matrix)
        record.built_matrix = matrix
        if not has_moved:
            return
        to_own = applied @ built.inverted_safe()
        if not roles.is_subject(record.name) and not rigs.is_rigged(part):  # it takes the photo wherever it was put
            move = to_own @ matrix @ applied.inverted_safe()
            part.matrix_basis, record.rest_matrix = part.matrix_basis @ move, record.rest_matrix @ move
            return
        # It moves with the photo, however it is posed at this frame.
        axes, offset = self._built_axes(part, to_own), matrix.translation - built.translation
        rigs.shift(part, axes @ offset)
        record.rest_matrix = Matrix.Translation(offset) @ record.rest_matrix
        if record.name == roles.CAMERA:
            rigs.turn(part, axes @ (matrix @ built.inverted_safe()).to_3x3() @ axes.inverted_safe())

    def _built_axes(self, part: bpy.types.Object, to_own: Matrix) -> Matrix:
        """From the built space to that of its Location. A parent of the artist's may have carried it off."""
        if not self._follows_photo(part) and not rigs.changes_pose(part):
            return (part.matrix_basis @ to_own).to_3x3()
        return (transforms.location_space(part).inverted_safe() @ self._built_to_world).to_3x3()

    def _follows_photo(self, part: bpy.types.Object) -> bool:
        return part.parent is None or any(other.object == part.parent for other in self.records)

    def _link(self, record: bpy.types.PropertyGroup, matrix_world: Matrix) -> None:
        part = record.object
        is_set_free = part.parent is None and rigs.is_rigged(part)  # a parent would move its keys
        if not is_set_free and (part.parent is None or not part.parent.users_collection):
            part.parent = self._parent(record.name)
        holds_parts = record.name == roles.ROOT and part.children  # which would move with it
        if self._follows_photo(part) and not (holds_parts or part.constraints or part.animation_data):
            transforms.put(part, matrix_world)
        record.property_unset("rest_matrix")
        _unlink(part)
        for collection in self._former_collections(record) or [self.photo]:
            collection.objects.link(part)

    def _former_collections(self, record: bpy.types.PropertyGroup) -> list[bpy.types.Collection]:
        names = record.rest_collections.splitlines()
        record.property_unset("rest_collections")
        trees = [scene.collection.children_recursive for scene in bpy.data.scenes]
        nearby = {collection for tree in trees if self.photo in tree for collection in tree}
        return [collection for collection in nearby if collection.name in names and collection.library is None]

    def _applied(self, record: bpy.types.PropertyGroup, new_mesh: bpy.types.Mesh) -> Matrix:
        if edits.has_built_positions(record.object.data):
            return edits.applied_transform(record.object.data)
        return migrations.applied_to_unmarked(self.photo, record.name, new_mesh)


def _has_moved(record: bpy.types.PropertyGroup, matrix: Matrix) -> bool:
    return not np.allclose(record.built_matrix, matrix, rtol=0, atol=1e-6)


def _unlink(part: bpy.types.Object) -> None:
    for collection in part.users_collection:
        collection.objects.unlink(part)


def replace_mesh(part: bpy.types.Object, mesh: bpy.types.Mesh, takers: list[bpy.types.Object]) -> None:
    old, name = part.data, part.data.name
    for material in old.materials:
        mesh.materials.append(material)
    for key, value in old.items():
        mesh[key] = value
    if meshes.is_flat_shaded(old):
        mesh.shade_flat()
    for thing in takers:
        thing.data = mesh
    if not old.users:
        bpy.data.meshes.remove(old)
        mesh.name = name
