"""A photo's objects through a rebuild: made, given new meshes, taken out of the scene and brought back."""

from collections.abc import Callable

import bpy
import numpy as np
from mathutils import Matrix

from ..blender import meshes, transforms
from ..photo import edits, migrations, photos, placement, roles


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
            meshes.transform(mesh, applied)
            replace_mesh(self.photo, record.object, mesh)
        rebased = self._rebase(record, matrix, applied)
        if is_absent:
            rest = record.rest_matrix @ rebased if is_resting else matrix @ applied.inverted_safe()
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
        replace_mesh(self.photo, part, bpy.data.meshes.new(part.data.name), with_linked_duplicates=False)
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

    def _rebase(self, record: bpy.types.PropertyGroup, matrix: Matrix, applied: Matrix) -> Matrix:
        """Moves the object from where it was last built to `matrix`, and returns that move in its own space."""
        move = Matrix()
        if not np.allclose(record.built_matrix, matrix, rtol=0, atol=1e-6):
            move = applied @ record.built_matrix.inverted_safe() @ matrix @ applied.inverted_safe()
            record.object.matrix_basis = record.object.matrix_basis @ move
        record.built_matrix = matrix
        return move

    def _link(self, record: bpy.types.PropertyGroup, matrix_world: Matrix) -> None:
        part = record.object
        if part.parent is None or not part.parent.users_collection:
            part.parent = self._parent(record.name)
        follows_photo = part.parent is None or any(other.object == part.parent for other in self.records)
        holds_parts = record.name == roles.ROOT and part.children  # which would move with it
        if follows_photo and not (holds_parts or part.constraints or part.animation_data):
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


def _unlink(part: bpy.types.Object) -> None:
    for collection in part.users_collection:
        collection.objects.unlink(part)


def replace_mesh(
    photo: bpy.types.Collection, part: bpy.types.Object, mesh: bpy.types.Mesh, with_linked_duplicates: bool = True
) -> None:
    old, name = part.data, part.data.name
    for material in old.materials:
        mesh.materials.append(material)
    for key, value in old.items():
        mesh[key] = value
    if meshes.is_flat_shaded(old):
        mesh.shade_flat()
    sharing = [thing for thing in bpy.data.objects if thing.data == old] if old.users > 1 else [part]
    foreign = photos.objects_of_others(photo) if len(sharing) > 1 else set()
    for thing in sharing:
        if thing == part or (with_linked_duplicates and thing not in foreign and thing.library is None):
            thing.data = mesh
    if not old.users:
        bpy.data.meshes.remove(old)
        mesh.name = name
