"""Building a photo again from what the .blend holds."""

from collections.abc import Callable

import bpy
import numpy as np

from ..backend.client import Backend
from ..backend.jobs import JobError, Steps
from ..backend.results import Layer, SceneResult
from . import building, canvases, edits, estimates, kinds, photos, requests, roles, staging, textures
from .options import Values


def edited_names(photo: bpy.types.Collection) -> str:
    """The parts whose edits a rebuild would lose, for a message. Leaves Edit Mode, which holds them back."""
    staging.leave_edit_mode(bpy.context)
    edits.migrate(photo)  # for one that was appended
    return ", ".join(f"“{part.name}”" for part in edits.edited_parts(photo).values())


def rebuild(
    backend: Backend,
    photo: bpy.types.Collection,
    changes: Values,
    replace_edited: bool,
    wait: Callable[[], Steps[None]],
    model_fields: Values,
) -> Steps[list[str]]:
    """Returns notes for the artist. `changes` to the photo's settings are kept only if the rebuild succeeds.

    `wait` runs before the scene is changed. `photo` may be stale afterwards: use photos.find_again.
    `model_fields` name this computer's model and device, and are sent only if the quality was raised.
    """
    _refuse_to_lose_edits(photo, replace_edited)
    uid, signature, painting = photo.session_uid, requests.signature(photo), textures.painting_of(photo)
    changes = {**_current_units(photo, changes), **changes}
    request = requests.rebuild_request(photo, changes) | {"name": photo.name}
    arrays, is_too_coarse = _arrays(photo, changes, painting), estimates.is_too_coarse(photo, changes)
    renews = is_too_coarse and not arrays.keys() & canvases.PAINTED_ARRAYS
    result = yield from backend.build_scene(
        {**request, **model_fields, "renew_estimate": True} if renews else request, arrays
    )
    yield from wait()

    photo = photos.find_again(uid)
    if requests.signature(photo) != signature:
        raise JobError("The settings changed during the rebuild. Press Rebuild again")
    _refuse_to_lose_edits(photo, replace_edited)
    for name, value in changes.items():
        setattr(photo.unflat, name, value)
    _store_sources(photo, result, painting)
    photo.unflat.estimated_at = estimates.quality_of(photo)
    if renews and not canvases.corrections(photo, {}):  # or the artist has begun to paint meanwhile
        estimates.store(photo, result)
    notes = building.build(photo, result, new_fill="clean_plate" in changes)
    notes += [estimates.PAINTED_NOTE] * (is_too_coarse and not renews)
    bpy.context.view_layer.update()
    if photo.unflat.mode == kinds.POINTS.id:
        staging.show_colours(bpy.context, photo)
    return notes


def catch_up_with_painting(
    backend: Callable[[], Backend], photo: bpy.types.Collection, wait: Callable[[], Steps[None]]
) -> Steps[list[str]]:
    """Makes anew all that was copied from the picture before the artist painted on it. Changes no setting or edit."""
    copied = {role for role, _ in photos.members(photo)} - set(roles.WITH_PICTURE)
    if not copied or (painting := textures.painting_of(photo)) == photo.unflat.built_painting:
        return []
    request = requests.built_request(photo)
    if request is None or photos.why_locked(photo) or roles.POINTS in edits.edited_parts(photo):
        raise JobError("The photo was painted after it was built, and parts still show it unpainted. Rebuild it first")
    uid, built = photo.session_uid, photo.unflat.built_request
    result = yield from backend().build_scene(request | {"name": photo.name}, _arrays(photo, {}, painting))
    yield from wait()

    photo = photos.find_again(uid)
    if photo.unflat.built_request != built or textures.painting_of(photo) != painting:
        raise JobError("The photo changed meanwhile. Try again")
    staging.leave_edit_mode(bpy.context)
    _store_sources(photo, result, painting)
    return building.refresh(photo, result)


def relief(backend: Backend, photo: bpy.types.Collection, width_mm: float, strength: float) -> Steps[Layer]:
    """A closed plaque of the photo as it is painted now, in millimetres. It changes nothing."""
    request = requests.rebuild_request(photo, {"mode": kinds.MESH.id, "depth_strength": strength})
    request |= {"kind": "relief", "name": photo.name, "relief_width_mm": width_mm}
    result = yield from backend.build_scene(request, _arrays(photo, {}, textures.painting_of(photo)))
    return result.layers[0]


def _current_units(photo: bpy.types.Collection, changes: Values) -> Values:
    """A real size is typed in the scene's units, which may not be those of the import any more."""
    if changes.get("size_from", photo.unflat.size_from) == "AUTO":
        return {}
    return {"units_per_metre": building.units_per_metre(bpy.context.scene)}


def _store_sources(photo: bpy.types.Collection, result: SceneResult, painting: str) -> None:
    """Both come back without metadata, and the picture without what was painted out."""
    settings = photo.unflat
    if painting != settings.built_painting:
        settings.picture, settings.built_painting = result.picture.data, painting
        canvases.renew_backdrop(photo)
    settings.clean_plate = result.clean_plate


def _arrays(photo: bpy.types.Collection, changes: Values, painting: str) -> dict[str, np.ndarray | bytes]:
    settings, picture = photo.unflat, textures.picture_file(photo, painting)
    arrays = {"photo": picture, "estimate": settings.estimate, **canvases.corrections(photo, changes)}
    if clean_plate := changes.get("clean_plate", settings.clean_plate):
        arrays["clean_plate"] = clean_plate
    return arrays


def _refuse_to_lose_edits(photo: bpy.types.Collection, replace_edited: bool) -> None:
    edited = edited_names(photo)
    if edited and not replace_edited:
        raise JobError(f"You have edited {edited}, so nothing was rebuilt. Allow Replace Edited Meshes to go on")
