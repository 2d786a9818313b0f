"""Building a photo again from what the .blend holds."""

from collections.abc import Callable

import bpy
import numpy as np

from ..backend.client import Backend
from ..backend.jobs import JobError, Steps
from . import building, canvases, edits, kinds, photos, requests, staging
from .options import Values


def edited_names(photo: bpy.types.Collection) -> str:
    """The parts whose edits a rebuild would lose, for a message. Leaves Edit Mode, which holds them back."""
    staging.leave_edit_mode(bpy.context)
    return ", ".join(f"“{part.name}”" for part in edits.edited_parts(photo).values())


def rebuild(
    backend: Backend,
    photo: bpy.types.Collection,
    changes: Values,
    replace_edited: bool,
    wait: Callable[[], Steps[None]],
) -> Steps[list[str]]:
    """Returns notes for the artist. `changes` to the photo's settings are kept only if the rebuild succeeds.

    `wait` runs before the scene is changed. `photo` may be stale afterwards: use photos.find_again.
    """
    _refuse_to_lose_edits(photo, replace_edited)
    uid, signature = photo.session_uid, requests.signature(photo)
    request = requests.rebuild_request(photo, changes) | {"name": photo.name}
    result = yield from backend.build_scene(request, _arrays(photo, changes))
    yield from wait()

    photo = photos.find_again(uid)
    if requests.signature(photo) != signature:
        raise JobError("The settings changed during the rebuild. Press Rebuild again")
    _refuse_to_lose_edits(photo, replace_edited)
    for name, value in changes.items():
        setattr(photo.unflat, name, value)
    notes = building.build(photo, result, new_fill="clean_plate" in changes)
    bpy.context.view_layer.update()
    if photo.unflat.mode == kinds.POINTS.id:
        staging.show_colours(bpy.context, photo)
    return notes


def _arrays(photo: bpy.types.Collection, changes: Values) -> dict[str, np.ndarray | bytes]:
    settings = photo.unflat
    arrays = {"photo": settings.picture, "estimate": settings.estimate, **canvases.corrections(photo, changes)}
    if clean_plate := changes.get("clean_plate", settings.clean_plate):
        arrays["clean_plate"] = clean_plate
    return arrays


def _refuse_to_lose_edits(photo: bpy.types.Collection, replace_edited: bool) -> None:
    edited = edited_names(photo)
    if edited and not replace_edited:
        raise JobError(f"You have edited {edited}, so nothing was rebuilt. Allow Replace Edited Meshes to go on")
