"""A scene as the files of each format. All of them arrive upright and equally large in Blender's own importers."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from unflat_models.base import UnflatError

from unflat.export.blanking import with_unseen_texels_blank
from unflat.export.glb import glb_bytes
from unflat.export.obj import obj_files
from unflat.export.page import page_bytes
from unflat.export.props import without_rims_of_solids
from unflat.export.untextured import ply_bytes, splat_bytes, stl_bytes
from unflat.geometry.scene import Layer, Role, Scene
from unflat.options import MESH_FORMATS, POINT_FORMATS, check_choice, check_format

# Wisps and backs go with their owner, and every object is a subject.
LAYER_CHOICES = ("surface", "subject", "fill", "sky", "shell")


def scene_files(scene: Scene, path: Path, layers: Collection[str] | None = None, title: str = "") -> dict[Path, bytes]:
    """The contents of `path`, in the format of its suffix, and of the files that belong beside it.

    `layers` names those to keep, in any case. By default only a GLB and a page keep the sky. If a chosen few
    leave without the rest, their textures hold only what they show.
    """
    if scene.splats is not None:
        return {path: splat_bytes(scene.splats)}
    suffix = path.suffix.lower()
    check_format(path, MESH_FORMATS if scene.points is None else POINT_FORMATS)
    whole, is_chosen = scene, layers is not None
    if layers is None:
        layers = [name for name in LAYER_CHOICES if name != "sky" or suffix in (".glb", ".html")]
    if scene.points is None:
        scene = _with_only(scene, {name.lower() for name in layers})
    if suffix in (".ply", ".stl"):
        scene = replace(scene, layers=without_rims_of_solids(scene.layers))
    is_part = not scene.has_camera or (is_chosen and len(scene.layers) < len(whole.layers))
    if is_part and suffix in (".glb", ".obj", ".html"):
        scene = replace(scene, layers=with_unseen_texels_blank(scene.layers))
    if suffix == ".html":
        return {path: page_bytes(scene, title)}
    if suffix == ".obj":
        return obj_files(scene, path)
    return {path: {".glb": glb_bytes, ".ply": ply_bytes, ".stl": stl_bytes}[suffix](scene)}


def _choice_of(layer: Layer) -> str:
    return Role.of_owner(layer.number) if layer.role in (Role.WISPS, Role.BACK) else layer.role


def _with_only(scene: Scene, names: set[str]) -> Scene:
    for name in sorted(names):
        check_choice("layer", name, LAYER_CHOICES)
    kept = tuple(layer for layer in scene.layers if _choice_of(layer) in names)
    if not kept:
        present = ", ".join(dict.fromkeys(map(_choice_of, scene.layers)))
        raise UnflatError(f"None of the chosen layers is in this scene, which has: {present}.")
    return replace(scene, layers=kept)
