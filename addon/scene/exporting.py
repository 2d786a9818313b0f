"""Writes a photo through Blender's own exporters.

They work on a temporary scene of plain copies, since no one material or modifier suits every format, and into a
temporary folder, so that a failure leaves neither the artist's scene nor their files changed.
"""

import re
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..backend.files import scratch_folder
from ..backend.jobs import JobError
from . import images, materials, meshes, photos, roles

WITH_CAMERA = {"GLB", "FBX", "USDZ"}
# Wisps are nothing without transparency, and a backdrop would dwarf a print.
LEFT_OUT = {"PLY": roles.SEE_THROUGH, "STL": (*roles.SEE_THROUGH, roles.SKY)}
VERTEX_COLOUR_SAMPLING = 2048  # pixels along the longer side of the texture


def _write(file_format: str, path: str, is_animated: bool) -> None:
    if file_format == "GLB":
        contents = {"export_cameras": True, "use_mesh_vertices": True, "export_vertex_color": "ACTIVE"}
        move = {"export_animations": is_animated, "export_animation_mode": "SCENE"}
        move |= {"export_anim_scene_split_object": False, "export_pointer_animation": True}  # for a dolly zoom's lens
        bpy.ops.export_scene.gltf(filepath=path, export_format="GLB", use_active_scene=True, **contents, **move)
    elif file_format == "FBX":
        one_take = {"bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False}
        move = {"bake_anim": is_animated, "bake_anim_simplify_factor": 0, **one_take}
        bpy.ops.export_scene.fbx(filepath=path, path_mode="COPY", embed_textures=True, **move)
    elif file_format == "USDZ":
        bpy.ops.wm.usd_export(filepath=path, export_animation=is_animated, convert_world_material=False)
    elif file_format == "OBJ":
        bpy.ops.wm.obj_export(filepath=path, path_mode="STRIP", export_colors=True)
    elif file_format == "PLY":
        bpy.ops.wm.ply_export(filepath=path, export_uv=False)
    else:
        bpy.ops.wm.stl_export(filepath=path)


def export(context: bpy.types.Context, photo: bpy.types.Collection, path: Path, file_format: str) -> None:
    """In metres, with the photo's root at the origin. An OBJ gets its .mtl and textures beside it."""
    if file_format == "STL" and photos.part(photo, roles.POINTS):
        raise JobError("An STL holds only faces, and this photo is points. Rebuild it as a mesh, or export a PLY")
    if file_format == "USDZ" and not bpy.app.build_options.usd:
        raise JobError("This build of Blender has no USD. Use one from blender.org, or export a GLB")
    context.view_layer.update()
    try:
        with scratch_folder(path.parent) as scratch:
            draft = scratch / path.name
            _ExportScene(context, photo, draft, file_format).write()
            companions = [file for file in draft.parent.iterdir() if file != draft] if file_format == "OBJ" else []
            for file in [*companions, draft]:
                file.replace(path.with_name(file.name))
    except OSError as error:
        raise JobError(f"Cannot write {path}: {error.strerror}") from error
    except RuntimeError as error:  # an exporter's own report
        raise JobError(f"Blender could not write {path.name}: {str(error).strip().splitlines()[-1]}") from error


def _plain(name: str) -> str:
    return re.sub(r"\s+", "_", name)


class _ExportScene:
    def __init__(self, context: bpy.types.Context, photo: bpy.types.Collection, path: Path, file_format: str) -> None:
        self.context, self.photo, self.path, self.format = context, photo, path, file_format
        self.source = context.scene
        self.made: list[bpy.types.ID] = []
        self.materials: dict[bpy.types.Image, bpy.types.Material] = {}
        self.scene = self._own(bpy.data.scenes.new(_plain(path.stem)))
        self.root = photos.part(photo, roles.ROOT)
        self.root_turn = self._root_matrix().to_3x3().to_4x4()

    def write(self) -> None:
        window = self.context.window
        view_layer = self.context.view_layer
        try:
            for role, part in photos.parts(self.photo).items():
                if not part.hide_render and role not in LEFT_OUT.get(self.format, ()):
                    self._add_part(role, part)
            if not self.scene.objects:
                raise JobError("Every part of the photo is disabled in renders, so there is nothing to export")
            is_animated = self.format in WITH_CAMERA and self._add_camera()
            with self.context.temp_override(scene=self.scene, view_layer=self.scene.view_layers[0]):
                _write(self.format, str(self.path), is_animated)
        finally:
            if window is not None and window.scene != self.source:  # the glTF exporter switches it
                window.scene, window.view_layer = self.source, view_layer
            bpy.data.batch_remove(self.made)

    def _own(self, block: Any) -> Any:
        self.made.append(block)
        return block

    def _root_matrix(self) -> Matrix:
        return self.root.matrix_world if self.root is not None else Matrix()

    def _in_file(self, matrix_world: Matrix) -> Matrix:
        to_metres = Matrix.Scale(1 / self.photo.unflat.units_per_metre, 4)
        return to_metres @ self.root_turn @ self._root_matrix().inverted_safe() @ matrix_world

    def _link(self, original: bpy.types.Object, data: bpy.types.ID) -> bpy.types.Object:
        copy = self._own(bpy.data.objects.new(_plain(original.name), data))
        data.name = copy.name
        self.scene.collection.objects.link(copy)
        return copy

    def _add_part(self, role: str, part: bpy.types.Object) -> None:
        if role == roles.POINTS:  # exporters drop a point cloud, but keep loose vertices
            mesh = self._own(part.data.copy())
            mesh.materials.clear()
        else:
            depsgraph = self.context.evaluated_depsgraph_get()
            mesh = self._own(bpy.data.meshes.new_from_object(part.evaluated_get(depsgraph)))
            self._colour(role, mesh)
        mesh.transform(self._in_file(part.matrix_world))
        self._link(part, mesh)

    def _colour(self, role: str, mesh: bpy.types.Mesh) -> None:
        for index, material in enumerate(mesh.materials):
            texture = materials.texture_node(material)
            if texture is None or texture.image is None or self.format == "STL":
                continue
            if self.format == "PLY":
                _colour_vertices(mesh, texture.image)
                return
            if texture.image not in self.materials:
                self.materials[texture.image] = self._material(role, texture.image, materials.has_alpha(material))
            mesh.materials[index] = self.materials[texture.image]

    def _material(self, role: str, image: bpy.types.Image, has_alpha: bool) -> bpy.types.Material:
        name = _plain(f"{self.path.stem} {role.lower()}")
        data = images.file_bytes(image)
        if suffix := images.suffix_of(data):  # most exporters pass over a packed image
            file = self.path.with_name(name + suffix)
            file.write_bytes(data)
            image = self._own(bpy.data.images.load(str(file)))
        material, graph = materials.new_graph(name)
        texture = graph.add("ShaderNodeTexImage", image=image, extension="EXTEND")
        alpha = texture.outputs["Alpha"] if has_alpha else None
        if self.format == "GLB" and (self.photo.unflat.look != "LIT" or role == roles.SKY):  # only glTF knows unlit
            materials.add_output(graph, texture.outputs["Color"], alpha)
        else:
            shader = materials.lit_shader(graph, texture.outputs["Color"])
            if alpha is not None:
                graph.feed(shader.inputs["Alpha"], alpha)
            materials.add_output(graph, shader.outputs[0], None)
        return self._own(material)

    def _add_camera(self) -> bool:
        """The shot's camera if the scene looks through one, else the photo's. True if it moves."""
        camera = self.source.camera
        if camera is None or self.photo not in camera.users_collection:
            camera = photos.part(self.photo, roles.CAMERA)
        if camera is None:
            return False
        for name in ("fps", "fps_base", "resolution_x", "resolution_y"):
            setattr(self.scene.render, name, getattr(self.source.render, name))
        if camera != self.source.camera:
            self.scene.render.resolution_x = self.photo.unflat.width
            self.scene.render.resolution_y = self.photo.unflat.height
        self.scene.frame_start, self.scene.frame_end = self.source.frame_start, self.source.frame_end
        copy = self.scene.camera = self._link(camera, self._own(camera.data.copy()))
        copy.data.animation_data_clear()
        copy.data.dof.focus_object = None
        copy.data.clip_start /= self.photo.unflat.units_per_metre
        copy.data.clip_end /= self.photo.unflat.units_per_metre
        poses = self._poses(camera)
        is_animated = any(pose != poses[0] for pose in poses)
        for frame, (matrix, lens) in enumerate(poses if is_animated else poses[:1], self.source.frame_start):
            copy.location, copy.data.lens = matrix.translation, lens
            copy.rotation_euler = matrix.normalized().to_euler("XYZ", copy.rotation_euler)
            if is_animated:
                copy.keyframe_insert("location", frame=frame)
                copy.keyframe_insert("rotation_euler", frame=frame)
                copy.data.keyframe_insert("lens", frame=frame)
        if is_animated:
            self.made += {copy.animation_data.action, copy.data.animation_data.action}
        self.scene.frame_set(self.source.frame_start)
        return is_animated

    def _poses(self, camera: bpy.types.Object) -> list[tuple[Matrix, float]]:
        """At every frame, so that parents, constraints and drivers are all in it."""
        scene, poses = self.source, []
        if not _may_move(camera):
            return [(self._in_file(camera.matrix_world), camera.data.lens)]
        current = scene.frame_current
        try:
            for frame in range(scene.frame_start, scene.frame_end + 1):
                scene.frame_set(frame)
                poses.append((self._in_file(camera.matrix_world), camera.data.lens))
        finally:
            scene.frame_set(current)
        return poses


def _may_move(camera: bpy.types.Object | None) -> bool:
    if camera is None:
        return False
    is_driven = camera.animation_data or camera.constraints or getattr(camera.data, "animation_data", None)
    return bool(is_driven) or _may_move(camera.parent)


def _colour_vertices(mesh: bpy.types.Mesh, image: bpy.types.Image) -> None:
    shrink = min(1, VERTEX_COLOUR_SAMPLING / max(*image.size, 1))
    width, height = (max(1, round(side * shrink)) for side in image.size)
    pixels = images.scaled_pixels(images.file_bytes(image), width, height)
    uv = np.zeros((len(mesh.vertices), 2), np.float32)
    uv[meshes.corners_of(mesh)] = meshes.read(mesh, materials.UV_MAP, "vector", 2)
    columns = (uv[:, 0] * width).astype(int).clip(0, width - 1)
    rows = ((1 - uv[:, 1]) * height).astype(int).clip(0, height - 1)
    meshes.set_colours(mesh, np.rint(pixels[rows, columns].clip(0, 1) * 255).astype(np.uint8))
