"""The steps of an export.

The exporters work on a temporary scene of plain copies, since no one material or modifier suits every format, and into
a temporary folder, so that a failure leaves neither the artist's scene nor their files changed.
"""

import tempfile
from pathlib import Path

import bpy

from ..backend.files import scratch_folder
from ..backend.jobs import JobError
from ..scene import edits, photos, roles
from . import camera, files, geometry, vertex_colours
from .export_scene import ExportScene
from .portable_materials import PortableMaterials

WITH_CAMERA = {"GLB", "FBX", "USDZ"}
WITHOUT_TEXTURES = {"PLY", "STL"}  # and so without the sky, which would dwarf the rest


def export(context: bpy.types.Context, photo: bpy.types.Collection, path: Path, file_format: str) -> list[str]:
    """In metres, with the photo's root at the origin. Returns notes for the artist."""
    if file_format == "STL" and photos.part(photo, roles.POINTS):
        raise JobError("An STL holds only faces, and this photo is points. Rebuild it as a mesh, or export a PLY")
    if file_format == "USDZ" and not bpy.app.build_options.usd:
        raise JobError("This build of Blender has no USD. Use one from blender.org, or export a GLB")
    if path.is_dir():
        raise JobError(f"Cannot write {path}: it is a folder")
    context.view_layer.update()
    try:
        with scratch_folder(path.parent) as nearby, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            # Blender takes a backslash for a separator on every system, so it never sees the artist's path.
            draft = Path(folder) / f"{files.plain_name(path.stem)}.{file_format.lower()}"
            notes = _write_draft(context, photo, draft, file_format)
            files.publish(draft, path, nearby)
    except OSError as error:
        raise JobError(f"Cannot write {path}: {error.strerror}") from error
    except RuntimeError as error:  # an exporter's own report
        raise JobError(f"Blender could not write {path.name}: {str(error).strip().splitlines()[-1]}") from error
    return notes


def _write_draft(context: bpy.types.Context, photo: bpy.types.Collection, draft: Path, file_format: str) -> list[str]:
    with ExportScene(context, photo, draft.stem) as stage:
        things = geometry.rendered_objects(context.view_layer, photo)
        wanted = [thing for thing in things if file_format not in WITHOUT_TEXTURES or not _is_sky(photo, thing)]
        items = geometry.evaluate(stage, wanted)
        if not items:
            raise JobError("Every part of the photo is disabled in renders, so there is nothing to export")
        if file_format != "STL":
            vertex_colours.apply(stage, items, is_ply=file_format == "PLY")
        if file_format not in WITHOUT_TEXTURES:
            PortableMaterials(stage, draft, file_format, is_whole=_is_whole(photo, things)).apply(items)
        geometry.link(stage, items, file_format)
        shot = camera.add(stage, file_format) if file_format in WITH_CAMERA else camera.Exported()
        with stage.as_context():
            _run_exporter(file_format, str(draft), shot.is_animated)
    return shot.notes


def _is_sky(photo: bpy.types.Collection, thing: bpy.types.Object) -> bool:
    return photos.role_of(photo, thing) == roles.SKY


def _is_whole(photo: bpy.types.Collection, rendered: list[bpy.types.Object]) -> bool:
    """False if the artist may have deleted, hidden or cut away any of what was built."""
    for record in photo.unflat.parts:
        part = record.object
        is_unbuilt = part is not None and part.type == "MESH" and not part.data.vertices and part not in rendered
        if record.name in (roles.ROOT, roles.CAMERA) or is_unbuilt:
            continue
        own_modifiers = record.name in (roles.DISPLACED, roles.POINTS)
        if part is None or part not in rendered or len(part.modifiers) > own_modifiers:
            return False
    return not edits.edited_parts(photo)


def _run_exporter(file_format: str, path: str, is_animated: bool) -> None:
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
        left_out = {"convert_world_material": False, "export_custom_properties": False}
        bpy.ops.wm.usd_export(filepath=path, export_animation=is_animated, **left_out)
    elif file_format == "OBJ":
        bpy.ops.wm.obj_export(filepath=path, path_mode="STRIP", export_colors=True)
    elif file_format == "PLY":
        bpy.ops.wm.ply_export(filepath=path, export_uv=False)
    else:
        bpy.ops.wm.stl_export(filepath=path)
