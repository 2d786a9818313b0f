"""The steps of an export.

The exporters work on a temporary scene of plain copies, since no one material or modifier suits every format, and into
a temporary folder, so that a failure leaves neither the artist's scene nor their files changed.
"""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy

from ..backend import scratch
from ..backend.jobs import JobError, Status, Steps
from ..background.launching import BLEND, report, second_blender
from ..photo import edits, photos, roles, splats
from . import camera, delivering, files, geometry, writing
from .export_scene import ExportScene

WITH_CAMERA = {"GLB", "FBX", "USDZ"}
MILLIMETRES = 1000  # in a metre: a selection's STL is for printing
CONVERTED = {"HTML": ".html", "SPLATS": ".ply"}  # by the backend, from a GLB


@dataclass
class Written:
    notes: list[str] = field(default_factory=list)  # for the artist
    attributes: str = ""  # with which <model-viewer> opens a GLB as the photo
    facts: dict[str, Any] = field(default_factory=dict)  # for converting one


@dataclass(frozen=True)
class Extent:
    """What is written, and how large."""

    is_table_top: bool = False
    is_selection: bool = False
    height: float = 0  # of a selection, in metres; 0 for its own


WHOLE = Extent()


def export(
    context: bpy.types.Context,
    photo: bpy.types.Collection,
    path: Path,
    file_format: str,
    in_background: bool,
    extent: Extent = WHOLE,
) -> Steps[Written]:
    """In metres, with the photo's root at the origin, unless `extent` stands it there.

    Baking and exporting hold up a Blender. `in_background` leaves them to a second one, which must first start.
    """
    if file_format == "STL" and photos.part(photo, roles.POINTS):
        raise JobError("An STL holds only faces, and this photo is points. Rebuild it as a mesh, or export a PLY")
    if file_format in CONVERTED and photos.part(photo, roles.POINTS):
        raise JobError("A web page and splats are made of faces, and this photo is points. Rebuild it as a mesh")
    if splats.edited(photo):
        raise JobError("You have edited the splats, and an export would lack that. Build as Mesh, and edit the mesh")
    if file_format == "USDZ" and not bpy.app.build_options.usd:
        raise JobError("This build of Blender has no USD. Use one from blender.org, or export a GLB")
    if path.is_dir():
        raise JobError(f"Cannot write {path}: it is a folder")
    context.view_layer.update()
    with scratch.writing(path), scratch.private_folder(tempfile.gettempdir()) as folder:
        scratch.check_writable(path.parent)
        # Blender takes a backslash for a separator on every system, so it never sees the artist's path.
        draft = folder / "draft" / files.draft_name(path, "GLB" if file_format in CONVERTED else file_format)
        draft.parent.mkdir()
        try:
            written = yield from _write_draft(context, photo, draft, file_format, in_background, extent)
        except RuntimeError as error:  # an exporter's own report
            raise JobError(f"Blender could not write {path.name}: {str(error).strip().splitlines()[-1]}") from error
        if file_format in CONVERTED:
            draft = yield from delivering.converted(draft, written.facts, CONVERTED[file_format])
        scratch.refuse_if_full(folder)
        with scratch.scratch_folder(path.parent) as nearby:
            files.publish(draft, path, nearby)
    return written


def _write_draft(
    context: bpy.types.Context,
    photo: bpy.types.Collection,
    draft: Path,
    file_format: str,
    in_background: bool,
    extent: Extent,
) -> Steps[Written]:
    folder, written = draft.parents[1], Written()
    with ExportScene(context, photo, draft.stem) as stage:
        items, is_whole = _copied_in(stage, file_format, extent)
        has_camera = file_format in WITH_CAMERA and not extent.is_selection
        is_animated, written.notes = camera.add(stage, file_format) if has_camera else (False, [])
        if file_format == "GLB" and has_camera:
            written.attributes = delivering.model_viewer_attributes(stage)
        elif file_format in CONVERTED:
            written.facts, file_format = delivering.facts_of(stage), "GLB"
        if not in_background or any(image.is_dirty for image in bpy.data.images):  # no file holds those strokes
            writing.make_portable(stage, items, draft, file_format, is_whole)
            items = []
        if in_background:
            job = writing.job_for(stage, items, draft, file_format, is_whole, is_animated)
            bpy.data.libraries.write(str(folder / BLEND), {stage.scene}, path_remap="ABSOLUTE")
        else:
            writing.write(stage, draft, file_format, is_animated)
    if in_background:
        yield from _in_second_blender(folder, job, Status(f"Writing the {file_format}", 0.5))
    return written


def _copied_in(stage: ExportScene, file_format: str, extent: Extent) -> tuple[list[geometry.Item], bool]:
    """With whether they are all of the photo."""
    if extent.is_selection:
        return _selection_copied_in(stage, file_format, extent), False
    things = geometry.rendered_objects(stage.context.view_layer, stage.photo)
    has_sky = file_format not in writing.WITHOUT_TEXTURES  # with no picture on it, a sky only dwarfs the rest
    wanted = [thing for thing in things if has_sky or photos.role_of(stage.photo, thing) != roles.SKY]
    items = geometry.evaluate(stage, wanted)
    if not items:
        raise JobError("Every part of the photo is disabled in renders, so there is nothing to export")
    if file_format in writing.WITHOUT_TEXTURES:
        geometry.drop_rims_of_solids(items)
    if extent.is_table_top:
        geometry.stand_on_table(stage, items)
    geometry.link(stage, items, file_format)
    return items, _is_whole(stage.photo, things)


def _selection_copied_in(stage: ExportScene, file_format: str, extent: Extent) -> list[geometry.Item]:
    items = geometry.evaluate(stage, list(stage.context.view_layer.objects.selected))
    if not items:
        raise JobError("Select the objects to export first")
    geometry.drop_rims_of_solids(items)
    if extent.is_table_top:
        geometry.stand_on_table(stage, items)
    geometry.stand_on_origin(stage, items, extent.height, MILLIMETRES if file_format == "STL" else 1)
    geometry.link(stage, items, file_format)
    return items


def _in_second_blender(folder: Path, job: dict[str, Any], status: Status) -> Steps[None]:
    with second_blender("export.writing", folder, job, factory=True) as process:
        while process.exit_code is None:
            yield status
        if process.exit_code != 0:
            raise RuntimeError(report(folder, "error") or f"it ended with status {process.exit_code}")


def _is_whole(photo: bpy.types.Collection, rendered: list[bpy.types.Object]) -> bool:
    """False if the artist may have deleted, hidden or cut away any of what was built."""
    for record in photo.unflat.parts:
        part = record.object
        is_unbuilt = part is not None and part.type == "MESH" and not part.data.vertices and part not in rendered
        if record.name in (roles.ROOT, roles.CAMERA, roles.SHELL) or is_unbuilt:
            continue
        own_modifiers = record.name in (roles.DISPLACED, roles.POINTS)
        if part is None or part not in rendered or len(part.modifiers) > own_modifiers:
            return False
    return not edits.edited_parts(photo)
