"""Building a photo again from what the .blend holds."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from .. import staging
from ..backend.client import Backend
from ..backend.jobs import JobError, Steps
from ..backend.picks import OBJECT, REMOVE, as_arrays, as_fields
from ..backend.results import Layer, SceneResult
from ..blender import editors, transforms
from ..lighting import matching
from ..photo import edits, kinds, migrations, photos, picks, requests, roles, sharing, splats
from ..photo.options import QUALITY_RANKS, Values
from ..pictures import canvases, owner, retouching, settling, textures
from ..pictures.mending import Change
from . import builder, picked_objects, plaques, turning
from .plaques import Carving

BackendJob = tuple[dict[str, Any], dict[str, np.ndarray | bytes]]  # a request and its arrays

PAINTED_NOTE = "The depth was not estimated again, as you have painted on it. Discard the painting for that"


def edited_names(photo: bpy.types.Collection) -> str:
    """The parts whose edits a rebuild would lose, for a message. Leaves Edit Mode, which holds them back."""
    editors.leave_edit_mode(bpy.context)
    migrations.upgrade(photo)
    return ", ".join(f"“{part.name}”" for part in [*edits.edited_parts(photo).values(), *splats.edited(photo)])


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
    request, arrays = job_of(photo, requests.rebuild_request(photo, changes), changes, painting)
    if "picks" in changes:
        request["device"] = model_fields["device"]
    # A lower quality keeps the better estimate, and only makes a lighter scene of it.
    rank = QUALITY_RANKS[changes.get("quality", photo.unflat.quality)]
    is_too_coarse = rank > QUALITY_RANKS.get(photo.unflat.estimated_at, rank)
    renews = is_too_coarse and not arrays.keys() & canvases.PAINTED_ARRAYS
    request |= {**model_fields, "renew_estimate": True} if renews else {}
    result, reliefs = yield from _build(backend, photo, (request, arrays), changes, painting)
    yield from wait()

    photo = photos.find_again(uid)
    if requests.signature(photo) != signature or picks.stored(photo) != picked:
        raise JobError("The settings changed during the rebuild. Press Rebuild again")
    if changes.get("shell") and roles.SHELL not in [layer.role for layer in result.layers]:
        raise JobError(result.notes[-1])
    _refuse_to_lose_edits(photo, replace_edited)
    wanted = changes.pop("picks", None)
    for name, value in changes.items():
        setattr(photo.unflat, name, value)
    source, old_camera = photos.source_of(photo), photo.unflat.parts[roles.CAMERA].built_matrix.copy()
    has_shell = (requests.built_request(photo) or {}).get("shell")
    owner.store_rebuild(photo, result, painting, wanted, renews)
    picked_objects.delete_dropped(photo, picked, picks.stored(photo))
    notes = builder.Builder(photo, result, new_fill="clean_plate" in changes).build()
    notes += _renew_the_rest(photo, Change.of(photo, result), source, reliefs)
    if has_shell or photos.part(photo, roles.SHELL):
        turning.follow(photo, old_camera)
    notes += [PAINTED_NOTE] * (is_too_coarse and not renews)
    bpy.context.view_layer.update()
    if photo.unflat.mode in (kinds.POINTS.id, kinds.SPLATS.id):
        staging.show_colours(bpy.context, photo)
    return notes


def catch_up_with_painting(
    backend: Callable[[], Backend], photo: bpy.types.Collection, wait: Callable[[], Steps[None]]
) -> Steps[list[str]]:
    """For an export, which needs no backend if it has nothing but the picture."""
    copied = {role for role, _ in photos.members(photo)} - set(roles.WITH_PICTURE)
    return (yield from catch_up(backend, photo, wait)) if copied else []


def catch_up(
    backend: Callable[[], Backend], photo: bpy.types.Collection, wait: Callable[[], Steps[None]]
) -> Steps[list[str]]:
    """Makes anew all that was copied from the picture before the artist painted on it. Changes no setting or edit."""
    if not textures.is_behind(photo, painting := textures.painting_of(photo)):
        return []
    migrations.upgrade(photo)
    request = requests.built_request(photo)
    if request is None or photos.why_locked(photo):
        raise JobError("The photo was painted after it was built, and parts still show it unpainted. Rebuild it first")
    uid, built = photo.session_uid, photo.unflat.built_request
    result, reliefs = yield from _build(backend(), photo, job_of(photo, request, {}, painting), {}, painting)
    yield from wait()

    photo = photos.find_again(uid)
    if photo.unflat.built_request != built or textures.painting_of(photo) != painting:
        raise JobError("The photo changed meanwhile. Try again")
    editors.leave_edit_mode(bpy.context)
    source = photos.source_of(photo)
    owner.store_rebuild(photo, result, painting, wanted=None, is_renewed=False)
    notes = builder.Builder(photo, result).refresh()
    return notes + _renew_the_rest(photo, Change.of(photo, result), source, reliefs)


def stand_in(photo: bpy.types.Collection) -> None:
    """The same without the backend, and roughly. The next build makes it good."""
    if (painting := textures.painting_of(photo)) == photo.unflat.built_painting:
        return
    editors.leave_edit_mode(bpy.context)
    sharing.make_single_user(photo)
    source, unedited = photos.source_of(photo), photos.parts(photo).keys() - edits.edited_parts(photo)
    _renew_the_rest(photo, owner.store_painting(photo, painting), source, {})
    for role in unedited:
        edits.record_build(photo.unflat.parts[role])


def _renew_the_rest(
    photo: bpy.types.Collection, change: Change | None, earlier_source: str, reliefs: dict[Carving, Layer]
) -> list[str]:
    matching.renew(photo, earlier_source)
    notes = settling.settle(photo, change, earlier_source)
    owner.remember_pages(photo)
    return notes if change is None else notes + plaques.renew(change, earlier_source, reliefs)


def relief_job(photo: bpy.types.Collection, carving: Carving, changes: Values, painting: str) -> BackendJob:
    carved = {"mode": kinds.MESH.id, "depth_strength": carving[1], "shell": False}
    request = requests.rebuild_request(photo, {**changes, **carved})
    if number := plaques.object_of(carving):
        wanted = changes.get("picks", picks.stored(photo))
        changes = {**changes, "picks": [pick for pick in wanted if pick.number == number or pick.use != OBJECT]}
        request["objects_only"] = True
    return job_of(photo, request | {"kind": "relief", "relief_width_mm": carving[0]}, changes, painting)


def _build(
    backend: Backend, photo: bpy.types.Collection, job: BackendJob, changes: Values, painting: str
) -> Steps[tuple[SceneResult, dict[Carving, Layer]]]:
    """With a relief for each of its plaques, if the picture changes. `photo` is read before the first wait."""
    is_changed = textures.is_behind(photo, painting) or REMOVE in [pick.use for pick in changes.get("picks", ())]
    carvings = set(plaques.of(photo, photos.source_of(photo)).values() if is_changed else ())
    numbers = {0, *(pick.number for pick in changes.get("picks", picks.stored(photo)) if pick.use == OBJECT)}
    carvings, reliefs = {carving for carving in carvings if plaques.object_of(carving) in numbers}, {}
    for carving, each in [(carving, relief_job(photo, carving, changes, painting)) for carving in carvings]:
        reliefs[carving] = (yield from backend.build_scene(*each)).layers[0]
    return (yield from backend.build_scene(*job)), reliefs


def _current_units(photo: bpy.types.Collection, changes: Values) -> Values:
    """A real size is typed in the scene's units, which may not be those of the import any more."""
    if changes.get("size_from", photo.unflat.size_from) == "AUTO":
        return {}
    return {"units_per_metre": transforms.units_per_metre(bpy.context.scene)}


def job_of(photo: bpy.types.Collection, request: dict[str, Any], changes: Values, painting: str) -> BackendJob:
    """The request with the photo's picks, and its arrays."""
    wanted = [migrations.with_outline(photo, pick) for pick in changes.get("picks", picks.stored(photo))]
    if request["kind"] not in ("mesh", "splats") and "picks" not in changes:  # an old click can wait
        wanted = [pick for pick in wanted if not pick.clicks]
    settings, picture = photo.unflat, textures.picture_file(photo, painting)
    arrays = {"photo": picture, "estimate": settings.estimate, **canvases.corrections(photo, changes)}
    if textures.is_behind(photo, painting):
        arrays["earlier_photo"] = retouching.earlier_picture(photo)
    if clean_plate := changes.get("clean_plate", settings.clean_plate):
        arrays["clean_plate"] = clean_plate
    return request | {"name": photo.name} | as_fields(wanted), arrays | as_arrays(wanted)


def _refuse_to_lose_edits(photo: bpy.types.Collection, replace_edited: bool) -> None:
    edited = edited_names(photo)
    if edited and not replace_edited:
        raise JobError(f"You have edited {edited}, so nothing was rebuilt. Allow Replace Edited Meshes to go on")
