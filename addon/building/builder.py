"""Copies a result of the backend into a photo's objects. Importing and rebuilding are the same steps."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import bpy
import numpy as np
from mathutils import Matrix

from ..backend.results import Layer, SceneResult, Texture
from ..blender import meshes, nodes, slots, transforms
from ..looks import grades, looks, normals
from ..photo import edits, kinds, materials, optics, panoramas, photos, requests, roles, sharing, shells, splats
from ..pictures import charts, made, solid_view, textures, worlds
from . import displaced, picked_objects, points
from .parts import Parts

FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
ROOT_SIZE_METRES = 0.25


def new_photo(scene: bpy.types.Scene, name: str) -> bpy.types.Collection:
    photo = bpy.data.collections.new(name)
    scene.collection.children.link(photo)
    photo.unflat.format_version = photos.FORMAT_VERSION
    photo.unflat.units_per_metre = transforms.units_per_metre(scene)
    photo.unflat.camera_height *= photo.unflat.units_per_metre
    return photo


class Builder:
    def __init__(self, photo: bpy.types.Collection, result: SceneResult, *, new_fill: bool = False) -> None:
        """`new_fill` replaces the Fill's texture even if it was painted."""
        sharing.make_single_user(photo)
        self.photo, self.settings, self.parts = photo, photo.unflat, Parts(photo)
        self.result, self.new_fill = result, new_fill
        self.scale = self.settings.units_per_metre
        self.camera_matrix = Matrix(result.camera.to_world)
        self.camera_matrix.translation *= self.scale
        self.picture, self.grade = textures.image_to_show(photo), grades.of_photo(photo)
        self.built_roles: set[str] = set()
        self.notes: list[str] = list(result.notes)

    def build(self) -> list[str]:
        """Returns notes for the artist."""
        has_new_lens = not math.isclose(self.settings.fov_x_degrees, self.result.camera.fov_x_degrees, rel_tol=1e-6)
        self._record_lens()
        self.settings.covered_move = self.result.covered_move * self.scale
        self.settings.risks = self.result.risks
        self.parts.ensure(roles.ROOT, Matrix(), lambda name: None).empty_display_size = ROOT_SIZE_METRES * self.scale
        builders = {kinds.POINTS: self._points, kinds.DISPLACED: self._displaced}
        self._camera(builders.get(kinds.named(self.result.kind), self._layers)(), has_new_lens)
        for role, part in photos.parts(self.photo).items():
            if role not in self.built_roles:
                self.settings.parts[role].has_own_grade = grades.of_part(part) != self.grade
                self.parts.unlink(role)
        self.parts.unlink_emptied()
        shells.show(self.photo)
        self._splats()
        worlds.build(self.photo, self.result.light)
        normals.smooth_if_lit(self.photo)
        self.settings.built_request = requests.signature(self.photo)
        return self.notes

    def refresh(self) -> list[str]:
        """Renews only the parts that are in the scene, and of those that were edited or deleted only the texture."""
        present, edited = photos.parts(self.photo), edits.edited_parts(self.photo)
        for role, layers in self._layers_by_role().items():
            if role in present.keys() - edited:
                self._part_of(role, layers)
            elif role in self.settings.parts and self.settings.parts[role].object:  # it may live on in pieces
                for layer in layers:
                    self._renew_texture(role, layer)
        if roles.POINTS in present.keys() - edited:
            self._points()
        if splats.cloud_of(self.photo) and not splats.edited(self.photo):
            self._splats()
        normals.smooth_if_lit(self.photo)
        return self.notes

    def _record_lens(self) -> None:
        settings, camera = self.settings, self.result.camera
        settings.width, settings.height = camera.width, camera.height
        settings.window = self.result.window
        settings.fov_x_degrees = camera.fov_x_degrees
        settings.lens_from = self.result.fov_from
        settings.focal_length = self.result.focal_35mm
        settings.use_focal_length = settings.lens_from == "user" and not self.result.panorama
        panoramas.record(self.photo, self.result.panorama)

    def _mesh_part(
        self, role: str, mesh: bpy.types.Mesh, matrix: Matrix, new_material: Callable[[], bpy.types.Material]
    ) -> bpy.types.Object:
        """A part that was there before keeps its material. One that comes into the scene takes the photo's look."""
        record, was_in_scene = self.settings.parts.get(role), photos.part(self.photo, role) is not None
        old = record and record.object
        part = self.parts.ensure_mesh(role, matrix, mesh)
        charts.stamp(self.photo, mesh, matrix, self.camera_matrix)
        if part != old:
            mesh.materials.append(new_material())
        if not was_in_scene:
            if not self.settings.parts[role].has_own_grade or part != old or self._is_ungraded_main(role, part):
                grades.give(part, self.grade)
            if roles.shows_picture(role) and self.picture is not None:
                textures.show_picture(self.photo, part, self.picture)
            looks.apply_to_part(self.photo, part, role)
        self.settings.parts[role].property_unset("has_own_grade")
        self.built_roles.add(role)
        return part

    def _is_ungraded_main(self, role: str, part: bpy.types.Object) -> bool:
        """The photo's grade is read from its main part, so that one must not come back without it."""
        return role == kinds.named(self.result.kind).role and grades.of_part(part) == grades.PLAIN

    def _material(self, role: str, texture: Texture, suffix: str = "") -> bpy.types.Material:
        name = self.parts.name(role + suffix)
        if texture.is_picture:  # parts share it, painting included
            image = self.picture = self.picture or made.from_file_bytes(self.photo, self.photo.name, texture.data)
        else:
            image = made.from_file_bytes(self.photo, name, texture.data)
        material = materials.textured(name, image, has_alpha=texture.has_alpha, projected=role == roles.DISPLACED)
        material[photos.ROLE] = role
        return material

    def _layers(self) -> np.ndarray:
        return np.concatenate([self._part_of(role, layers) for role, layers in self._layers_by_role().items()])

    def _layers_by_role(self) -> dict[str, list[Layer]]:
        """Parents come first, and an object's rim after it."""
        found: dict[str, list[Layer]] = {}
        for layer in sorted(self.result.layers, key=lambda layer: layer.role == roles.WISPS):
            found.setdefault(roles.subject(layer.number) if layer.number else layer.role, []).append(layer)
        return found

    def _part_of(self, role: str, layers: list[Layer]) -> np.ndarray:
        if role == roles.SHELL:
            return self._shell(layers[0])
        return self._subject(role, layers) if roles.is_subject(role) else self._layer(layers[0])

    def _subject(self, role: str, layers: list[Layer]) -> np.ndarray:
        vertices = np.concatenate([layer.vertices for layer in layers]) * self.scale
        foot = picked_objects.foot(self.photo, role, vertices)
        mesh = picked_objects.joined_mesh(self.parts.name(role), layers, vertices - np.array(foot.translation))
        picture = replace(self.result.picture, has_alpha=layers[0].texture.is_picture and layers[0].texture.has_alpha)
        part = self._mesh_part(role, mesh, foot, lambda: self._material(role, picture))
        if picked_objects.fit_materials(mesh, layers, lambda each: self._material(role, each.texture, f" {each.role}")):
            grades.give(part, grades.of_part(part))
            looks.apply_to_part(self.photo, part, role)
        edits.record_build(self.settings.parts[role])
        for layer in layers:
            self._renew_texture(role, layer)
        return self._distances(vertices)

    def _layer(self, layer: Layer) -> np.ndarray:
        role, vertices = layer.role, layer.vertices * self.scale
        mesh = meshes.from_faces(self.parts.name(role), vertices, layer.faces, layer.uv)
        self._mesh_part(role, mesh, Matrix(), lambda: self._material(role, layer.texture))
        self._renew_texture(role, layer)
        return self._distances(vertices)

    def _shell(self, layer: Layer) -> np.ndarray:
        """It gives no distances, as it may go on behind the camera."""
        role, is_new = layer.role, photos.part(self.photo, layer.role) is None
        mesh = shells.mesh_of(self.parts.name(role), layer.vertices * self.scale, layer.uv)
        shell = self._mesh_part(role, mesh, Matrix(), lambda: self._material(role, layer.texture))
        shells.add_groups(shell, layer.vertices)
        self._renew_texture(role, layer)
        if is_new:
            shells.set_up(shell)
        return np.empty(0)

    def _renew_texture(self, role: str, layer: Layer) -> None:
        texture, is_back = layer.texture, layer.role == roles.BACK
        name = self.parts.name(f"{role} {roles.BACK}" if is_back else role)
        if not texture.is_picture:
            replace_painted = self.new_fill and role == roles.FILL
            self.notes += textures.renew(self.photo, role, name, texture, replace_painted, is_back)
        if texture.unblended:
            solid_view.show(self.photo, role, name, texture.unblended)

    def _points(self) -> np.ndarray:
        cloud, name = self.result.points, self.parts.name(roles.POINTS)
        assert cloud is not None
        mesh = points.mesh_of(name, cloud, self.scale)
        part = self._mesh_part(roles.POINTS, mesh, Matrix(), lambda: materials.for_points(name))
        points.ensure_modifier(part, _first_material(part))
        return cloud.depths * self.scale

    def _splats(self) -> None:
        splats.build(self.photo, self.result.splats)
        if cloud := splats.cloud_of(self.photo):
            charts.stamp(self.photo, cloud.data, Matrix(), self.camera_matrix)

    def _displaced(self) -> np.ndarray:
        assert self.result.depth is not None
        depth, subject = self.result.depth * self.scale, self.result.subject_distance * self.scale
        extent = optics.extent_of(self.photo)
        mesh = displaced.flat_picture(self.parts.name(roles.DISPLACED), extent)
        material = partial(self._material, roles.DISPLACED, self.result.picture)
        grid = self._mesh_part(roles.DISPLACED, mesh, self.camera_matrix, material)
        if displaced.modifier_of(grid) is None:  # it is new, or the artist has applied it
            displaced.add_modifier(grid, _first_material(grid), depth.shape)
            nodes.set_input(displaced.modifier_of(grid), "Depth Strength", self.settings.depth_strength)
        displaced.set_depth(self.photo, grid, depth, extent, subject)
        solid = depth[np.isfinite(depth) & (depth > 0)]
        extremes = np.array([solid.min(), solid.max() * displaced.GRID_SKY_RATIO])
        return subject * (extremes / subject) ** 2  # room for twice the Depth Strength

    def _distances(self, positions: np.ndarray) -> np.ndarray:
        """Along the view axis; in a panorama, whichever way the camera is turned."""
        matrix = np.array(self.camera_matrix, np.float32)
        if self.result.panorama:
            return np.linalg.norm(positions - matrix[:3, 3], axis=1)
        return (matrix[:3, 3] - positions) @ matrix[:3, 2]

    def _camera(self, distances: np.ndarray, has_new_lens: bool) -> None:
        """Its sensor has the photo's shape and a full-frame sensor's diagonal, so its lens reads as the panel's does.

        What the artist has set on it stays, unless the photo's lens has changed or something would be clipped.
        """
        record = self.settings.parts.get(roles.CAMERA)
        is_new = record is None or record.object is None
        lens = self.parts.ensure(roles.CAMERA, self.camera_matrix, _new_camera).data
        if is_new or has_new_lens:
            width, height = self.settings.width, self.settings.height
            millimetres_per_pixel = FULL_FRAME_DIAGONAL_MM / math.hypot(width, height)
            lens.sensor_fit = "HORIZONTAL"
            lens.sensor_width, lens.sensor_height = width * millimetres_per_pixel, height * millimetres_per_pixel
            lens.angle_x = math.radians(self.result.camera.fov_x_degrees)
        near = min(optics.NEAR_CLIP * float(distances.min()), 0.1 * self.scale)
        far = max(optics.FAR_CLIP * float(distances.max()), 100 * self.scale)
        if is_new:
            lens.clip_start, lens.clip_end, lens.display_size = near, far, ROOT_SIZE_METRES * self.scale
        lens.clip_start, lens.clip_end = min(lens.clip_start, near), max(lens.clip_end, far)


def _new_camera(name: str) -> bpy.types.Camera:
    camera = bpy.data.cameras.new(name)
    camera.passepartout_alpha = 0.9  # what lies past the edge is invented
    return camera


def _first_material(part: bpy.types.Object) -> bpy.types.Material | None:
    return next(iter(slots.materials_of(part)), None)
