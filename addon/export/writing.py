"""The slow half of an export, which a second Blender can do: the colours and textures, and then the file."""

from pathlib import Path
from typing import Any

import bpy

from ..blender.scratch_scene import ScratchScene
from .colours import vertex_colours
from .colours.portable_materials import PortableMaterials
from .exporters import run_exporter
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
        run_exporter(str(draft), file_format, is_animated)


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
