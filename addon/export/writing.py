"""The slow half of an export, which a second Blender can do: the colours and textures, and then the file."""

from pathlib import Path
from typing import Any

import bpy

from ..blender.scratch_scene import ScratchScene
from . import usd
from .colours import vertex_colours
from .colours.portable_materials import PortableMaterials
from .geometry import Item

WITHOUT_TEXTURES = {"PLY", "STL"}


def make_portable(stage: ScratchScene, items: list[Item], draft: Path, file_format: str, is_whole: bool) -> None:
    if file_format != "STL":
        vertex_colours.apply(stage, items, is_ply=file_format == "PLY")
    if file_format not in WITHOUT_TEXTURES:
        PortableMaterials(stage, draft, file_format, is_whole).apply(items)


def write(stage: ScratchScene, draft: Path, file_format: str, is_animated: bool) -> None:
    stage.scene.frame_set(stage.scene.frame_start)
    stage.depsgraph()  # exporters read a still camera's matrix as it was last evaluated
    with stage.as_context():
        _run_exporter(str(draft), file_format, is_animated)


def job_for(
    stage: ScratchScene, items: list[Item], draft: Path, file_format: str, is_whole: bool, is_animated: bool
) -> dict[str, Any]:
    """What `work` needs. The `items` are those that are not portable yet."""
    return {
        "scene": stage.scene.name,
        "frame": stage.frame,
        "items": [(item.name, item.role, item.mesh.name) for item in items],
        "draft": str(draft),
        "file_format": file_format,
        "is_whole": is_whole,
        "is_animated": is_animated,
    }


def work(folder: Path, job: dict[str, Any]) -> None:
    """In the second Blender."""
    stage, draft = ScratchScene(bpy.context, bpy.data.scenes[job["scene"]], job["frame"]), Path(job["draft"])
    items = [Item(name, role, bpy.data.meshes[mesh]) for name, role, mesh in job["items"]]
    make_portable(stage, items, draft, job["file_format"], job["is_whole"])
    write(stage, draft, job["file_format"], job["is_animated"])


def _run_exporter(path: str, file_format: str, is_animated: bool) -> None:
    """Blender's own, which writes the context's scene."""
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
        usd.write(path, is_animated)
    elif file_format == "OBJ":
        bpy.ops.wm.obj_export(filepath=path, path_mode="STRIP", export_colors=True)
    elif file_format == "PLY":
        bpy.ops.wm.ply_export(filepath=path, export_uv=False)
    else:
        bpy.ops.wm.stl_export(filepath=path)
