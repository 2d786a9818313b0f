"""Copies a result of the backend into a photo's objects. Importing and rebuilding are the same steps."""

import math
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..backend.results import Layer, SceneResult, Texture
from . import displaced, edits, images, kinds, looks, materials, meshes, photos, points, requests, roles

FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
NEAR_CLIP = 0.05  # of the distance to the nearest thing
FAR_CLIP = 4.0  # times the distance to the farthest
ROOT_SIZE_METRES = 0.25


def new_photo(scene: bpy.types.Scene, name: str) -> bpy.types.Collection:
    photo = bpy.data.collections.new(name)
    scene.collection.children.link(photo)
    photo.unflat.format_version = photos.FORMAT_VERSION
    photo.unflat.units_per_metre = units_per_metre(scene)
    return photo


def units_per_metre(scene: bpy.types.Scene) -> float:
    units = scene.unit_settings
    return 1.0 if units.system == "NONE" else 1 / units.scale_length


def build(photo: bpy.types.Collection, result: SceneResult, *, new_fill: bool = False) -> list[str]:
    """Returns notes for the artist. `new_fill` replaces the hidden layer's texture even if it was painted."""
    return _Builder(photo, result, new_fill).run()


class _Builder:
    def __init__(self, photo: bpy.types.Collection, result: SceneResult, new_fill: bool) -> None:
        self.photo, self.settings = photo, photo.unflat
        self.result, self.new_fill = result, new_fill
        self.scale = self.settings.units_per_metre
        self.camera_matrix = Matrix(result.camera.to_world)
        self.camera_matrix.translation *= self.scale
        self.built_roles: set[str] = set()
        self.notes: list[str] = list(result.notes)

    def run(self) -> list[str]:
        self._record_lens()
        self.settings.covered_move = self.result.covered_move * self.scale
        self._part(roles.ROOT, Matrix(), lambda name: None).empty_display_size = ROOT_SIZE_METRES * self.scale
        builders = {kinds.MESH: self._layers, kinds.POINTS: self._points, kinds.DISPLACED: self._displaced}
        self._camera(distances=builders[kinds.named(self.result.kind)]())
        for role, part in photos.parts(self.photo).items():
            if role not in self.built_roles:
                _unlink(part)
        self.settings.built_request = requests.signature(self.photo)
        return self.notes

    def _record_lens(self) -> None:
        settings, camera = self.settings, self.result.camera
        settings.width, settings.height = camera.width, camera.height
        settings.fov_x_degrees = camera.fov_x_degrees
        settings.lens_from = self.result.fov_from
        settings.focal_length = self.result.focal_35mm
        settings.use_focal_length = settings.lens_from == "user"

    def _name(self, role: str) -> str:
        return self.photo.name if role == roles.ROOT else f"{self.photo.name} {role.title()}"

    def _part(self, role: str, matrix: Matrix, new_data: Callable[[str], Any]) -> bpy.types.Object:
        """The object of a role, made if need be, and put at `matrix` plus whatever the artist has moved it by."""
        if role not in self.settings.parts:
            self.settings.parts.add().name = role
        record = self.settings.parts[role]
        if record.object is None:
            record.object = bpy.data.objects.new(self._name(role), new_data(self._name(role)))
            record.object.parent = self._parent(role)
            record.object.visible_shadow = role not in roles.BACKGROUND
            record.object.matrix_basis = matrix
        elif not np.allclose(record.built_matrix, matrix, rtol=0, atol=1e-6):
            record.object.matrix_basis = record.object.matrix_basis @ record.built_matrix.inverted_safe() @ matrix
        record.built_matrix = matrix
        if not record.object.users_collection:
            self.photo.objects.link(record.object)
        self.built_roles.add(role)
        return record.object

    def _parent(self, role: str) -> bpy.types.Object | None:
        parent = roles.PARENTS.get(role, roles.ROOT)
        return parent and (photos.part(self.photo, parent) or photos.part(self.photo, roles.ROOT))

    def _mesh_part(
        self, role: str, mesh: bpy.types.Mesh, matrix: Matrix, initialise: Callable[[bpy.types.Object], None]
    ) -> bpy.types.Object:
        """`initialise` gives a new object its material and modifier; an old one keeps its own."""
        was_in_scene = photos.part(self.photo, role) is not None
        part = self._part(role, matrix, lambda name: mesh)
        if part.data == mesh:
            initialise(part)
        else:
            _replace_mesh(part, mesh)
        if not was_in_scene:
            looks.apply_to_part(part, role, self.settings.look)
        edits.record_build(self.settings.parts[role])
        return part

    def _image(self, role: str, texture: Texture) -> bpy.types.Image:
        if texture.is_picture:  # parts share it, painting included
            for part in photos.parts(self.photo, roles.WITH_PICTURE).values():
                for node in looks.texture_nodes_of(part):
                    if node.image is not None and images.started_as(node.image, texture.data):
                        return node.image
        return images.from_file_bytes(self.photo.name if texture.is_picture else self._name(role), texture.data)

    def _material(self, role: str, texture: Texture) -> bpy.types.Material:
        image = self._image(role, texture)
        return materials.textured(
            self._name(role), image, has_alpha=texture.has_alpha, projected=role == roles.DISPLACED
        )

    def _layers(self) -> np.ndarray:
        layers = sorted(self.result.layers, key=lambda layer: layer.name.upper() in roles.PARENTS)  # parents first
        return np.concatenate([self._layer(layer) for layer in layers])

    def _layer(self, layer: Layer) -> np.ndarray:
        role, texture = layer.name.upper(), layer.texture
        vertices = layer.vertices * self.scale
        mesh = meshes.from_faces(self._name(role), vertices, layer.faces, layer.uv)
        part = self._mesh_part(role, mesh, Matrix(), lambda new: mesh.materials.append(self._material(role, texture)))
        if not texture.is_picture:  # the photo itself never changes
            for node in looks.texture_nodes_of(part):
                self._renew_texture(node, role, texture)
        return self._distances(vertices)

    def _renew_texture(self, node: bpy.types.Node, role: str, texture: Texture) -> None:
        old = node.image
        if old is not None and images.started_as(old, texture.data):
            return
        new = self._image(role, texture)
        if old is not None and images.is_painted(old):
            # A texture of another shape is laid out differently, and the painting would land in the wrong places.
            if images.have_same_aspect(old, new) and not (self.new_fill and role == roles.FILL):
                bpy.data.images.remove(new)
                return
            self.notes.append(f"{self._name(role)} has a new texture. Your painted one is kept as “{old.name}”")
        node.image = new
        images.release(old, node.image)

    def _points(self) -> np.ndarray:
        cloud, name = self.result.points, self._name(roles.POINTS)
        assert cloud is not None
        positions = cloud.positions * self.scale
        mesh = meshes.from_points(name, positions, cloud.colours, cloud.normals, cloud.radii * self.scale)

        def initialise(part: bpy.types.Object) -> None:
            mesh.materials.append(materials.for_points(name))
            points.add_modifier(part, mesh.materials[0])

        self._mesh_part(roles.POINTS, mesh, Matrix(), initialise)
        return self._distances(positions)

    def _displaced(self) -> np.ndarray:
        assert self.result.depth is not None
        depth = self.result.depth * self.scale
        frame = displaced.frame_of(self.settings.width, self.settings.height, self.result.camera.fov_x_degrees)
        mesh = displaced.flat_picture(self._name(roles.DISPLACED), frame)

        def initialise(grid: bpy.types.Object) -> None:
            mesh.materials.append(self._material(roles.DISPLACED, self.result.picture))
            displaced.add_modifier(grid, mesh.materials[0], depth.shape)

        displaced.set_depth(self._mesh_part(roles.DISPLACED, mesh, self.camera_matrix, initialise), depth, frame)
        solid = depth[np.isfinite(depth) & (depth > 0)]
        nearest, middle, farthest = solid.min(), np.median(solid), solid.max() * displaced.SKY_DISTANCE
        return middle * (np.array([nearest, farthest]) / middle) ** 2  # room for twice the Depth Strength

    def _distances(self, positions: np.ndarray) -> np.ndarray:
        """Along the view axis."""
        matrix = np.array(self.camera_matrix, np.float32)
        return (matrix[:3, 3] - positions) @ matrix[:3, 2]

    def _camera(self, distances: np.ndarray) -> None:
        """Its sensor has the photo's shape and a full frame's diagonal, so its lens reads as the panel's does."""
        lens = self._part(roles.CAMERA, self.camera_matrix, _new_camera).data
        width, height = self.settings.width, self.settings.height
        millimetres_per_pixel = FULL_FRAME_DIAGONAL_MM / math.hypot(width, height)
        lens.sensor_fit = "HORIZONTAL"
        lens.sensor_width, lens.sensor_height = width * millimetres_per_pixel, height * millimetres_per_pixel
        lens.angle_x = math.radians(self.result.camera.fov_x_degrees)
        lens.clip_start = min(NEAR_CLIP * float(distances.min()), 0.1 * self.scale)
        lens.clip_end = max(FAR_CLIP * float(distances.max()), 100 * self.scale)
        lens.display_size = ROOT_SIZE_METRES * self.scale


def _new_camera(name: str) -> bpy.types.Camera:
    camera = bpy.data.cameras.new(name)
    camera.passepartout_alpha = 0.9  # what lies past the frame is invented
    return camera


def _replace_mesh(part: bpy.types.Object, mesh: bpy.types.Mesh) -> None:
    old, name = part.data, part.data.name
    for material in old.materials:
        mesh.materials.append(material)
    part.data = mesh
    if not old.users:
        bpy.data.meshes.remove(old)
        mesh.name = name


def _unlink(part: bpy.types.Object) -> None:
    """Takes a part that this build lacks out of the scene. It comes back with its material and modifiers."""
    _replace_mesh(part, bpy.data.meshes.new(part.data.name))
    for collection in part.users_collection:
        collection.objects.unlink(part)
