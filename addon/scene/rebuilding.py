"""Building a photo again from what the .blend holds."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from ..backend.client import Backend
from ..backend.jobs import JobError, Steps
from ..backend.picks import REMOVE, Click, Pick, as_arrays, as_fields
from ..backend.results import Layer, SceneResult
from . import (
    building,
    canvases,
    edits,
    estimates,
    kinds,
    photos,
    picks,
    requests,
    retouching,
    roles,
    staging,
    subjects,
    textures,
)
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
    picked = picks.stored(photo)
    request, arrays = _job(photo, requests.rebuild_request(photo, changes), changes, painting)
    if "picks" in changes:
        request["device"] = model_fields["device"]
    is_too_coarse = estimates.is_too_coarse(photo, changes)
    renews = is_too_coarse and not arrays.keys() & canvases.PAINTED_ARRAYS
    result = yield from backend.build_scene(
        {**request, **model_fields, "renew_estimate": True} if renews else request, arrays
    )
    yield from wait()

    photo = photos.find_again(uid)
    if requests.signature(photo) != signature or picks.stored(photo) != picked:
        raise JobError("The settings changed during the rebuild. Press Rebuild again")
    _refuse_to_lose_edits(photo, replace_edited)
    wanted = changes.pop("picks", None)
    for name, value in changes.items():
        setattr(photo.unflat, name, value)
    _store_sources(photo, result, painting)
    photo.unflat.estimated_at = estimates.quality_of(photo)
    if renews and not canvases.corrections(photo, {}):  # or the artist has begun to paint meanwhile
        estimates.store(photo, result)
    if any(pick.use == REMOVE for pick in wanted or ()):
        retouching.store(photo, result)
    if result.picks or wanted is not None:
        subjects.delete_dropped(photo, picked, result.picks)
        picks.store(photo, result.picks)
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
    result = yield from backend().build_scene(*_job(photo, request, {}, painting))
    yield from wait()

    photo = photos.find_again(uid)
    if photo.unflat.built_request != built or textures.painting_of(photo) != painting:
        raise JobError("The photo changed meanwhile. Try again")
    staging.leave_edit_mode(bpy.context)
    _store_sources(photo, result, painting)
    if result.picks:
        picks.store(photo, result.picks)
    return building.refresh(photo, result)


def relief(backend: Backend, photo: bpy.types.Collection, width_mm: float, strength: float) -> Steps[Layer]:
    """A closed plaque of the photo as it is painted now, in millimetres. It changes nothing."""
    request = requests.rebuild_request(photo, {"mode": kinds.MESH.id, "depth_strength": strength})
    request |= {"kind": "relief", "relief_width_mm": width_mm}
    result = yield from backend.build_scene(*_job(photo, request, {}, textures.painting_of(photo)))
    return result.layers[0]


def layer_files(backend: Backend, photo: bpy.types.Collection) -> Steps[dict[str, bytes]]:
    """The photo taken apart, by file name. It changes nothing."""
    request = requests.rebuild_request(photo, {"mode": kinds.MESH.id}) | {"kind": "layers"}
    manifest, arrays = yield from backend.submit(*_job(photo, request, {}, textures.painting_of(photo)))
    return {name: arrays[name].tobytes() for name in manifest["files"]}


def mask_finder(
    backend: Backend, photo: bpy.types.Collection, model_fields: Values
) -> Callable[[tuple[Click, ...]], Steps[np.ndarray]]:
    """A function from clicks to the bool mask that they pick in the photo as it is now."""
    common = {"kind": "pick", "device": model_fields["device"]}
    request, arrays = _job(photo, common, {"picks": [], "clean_plate": b""}, textures.painting_of(photo))

    def find(clicks: tuple[Click, ...]) -> Steps[np.ndarray]:
        _, members = yield from backend.submit(request | as_fields([Pick(1, clicks=clicks)]), arrays)
        return members["mask"]

    return find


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


def _job(
    photo: bpy.types.Collection, request: dict[str, Any], changes: Values, painting: str
) -> tuple[dict[str, Any], dict[str, np.ndarray | bytes]]:
    """The request with the photo's picks, and its arrays."""
    wanted = [subjects.with_outline(photo, pick) for pick in changes.get("picks", picks.stored(photo))]
    if request["kind"] != "mesh":  # what is known only by a click can wait
        wanted = [pick for pick in wanted if not pick.clicks]
    settings, picture = photo.unflat, textures.picture_file(photo, painting)
    arrays = {"photo": picture, "estimate": settings.estimate, **canvases.corrections(photo, changes)}
    if clean_plate := changes.get("clean_plate", settings.clean_plate):
        arrays["clean_plate"] = clean_plate
    return request | {"name": photo.name} | as_fields(wanted), arrays | as_arrays(wanted)


def _refuse_to_lose_edits(photo: bpy.types.Collection, replace_edited: bool) -> None:
    edited = edited_names(photo)
    if edited and not replace_edited:
        raise JobError(f"You have edited {edited}, so nothing was rebuilt. Allow Replace Edited Meshes to go on")
