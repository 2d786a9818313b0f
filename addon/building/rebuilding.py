"""Building a photo again from what the .blend holds."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from .. import staging
from ..backend.client import Backend
from ..backend.jobs import Job, JobError, Steps
from ..backend.picks import as_arrays, as_fields
from ..backend.results import SceneResult
from ..blender import editors, transforms
from ..lighting import matching
from ..photo import edits, kinds, migrations, photos, picks, requests, roles, splats
from ..photo.options import QUALITY_RANKS, Values
from ..pictures import canvases, owner, textures
from . import builder, picked_objects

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
    source = photos.source_of(photo)
    owner.store_rebuild(photo, result, painting, wanted, renews)
    picked_objects.delete_dropped(photo, picked, picks.stored(photo))
    notes = builder.Builder(photo, result, new_fill="clean_plate" in changes).build()
    notes += _renew_the_rest(photo, result, source)
    notes += [PAINTED_NOTE] * (is_too_coarse and not renews)
    bpy.context.view_layer.update()
    if photo.unflat.mode in (kinds.POINTS.id, kinds.SPLATS.id):
        staging.show_colours(bpy.context, photo)
    return notes


def catch_up_with_painting(
    backend: Callable[[], Backend], photo: bpy.types.Collection, wait: Callable[[], Steps[None]]
) -> Steps[list[str]]:
    """Makes anew all that was copied from the picture before the artist painted on it. Changes no setting or edit."""
    copied = {role for role, _ in photos.members(photo)} - set(roles.WITH_PICTURE)
    return (yield from _catch_up(backend, photo, wait)) if copied else []


def catch_up_to_save(backend: Callable[[], Backend]) -> list[str]:
    """The same for every photo, and for all that only the .blend holds. It waits, and returns any failures."""
    active, failures = bpy.context.view_layer.objects.active, []
    mode = active.mode if active else "OBJECT"
    for photo in photos.every_photo():
        picture = textures.image_to_show(photo)
        if picture is None or photos.why_locked(photo) or migrations.is_as_released(picture):
            continue
        try:
            Job(_catch_up(backend, photo, lambda: (None for _ in ()))).result()
        except JobError as error:
            failures.append(f"What you painted out of “{photo.name}” is still in the file. {error}")
    if active and active.mode != mode:
        bpy.ops.object.mode_set(mode=mode)
    return failures


def _catch_up(
    backend: Callable[[], Backend], photo: bpy.types.Collection, wait: Callable[[], Steps[None]]
) -> Steps[list[str]]:
    if (painting := textures.painting_of(photo)) == photo.unflat.built_painting:
        return []
    migrations.upgrade(photo)
    request = requests.built_request(photo)
    if request is None or photos.why_locked(photo) or splats.edited(photo):
        raise JobError("The photo was painted after it was built, and parts still show it unpainted. Rebuild it first")
    uid, built = photo.session_uid, photo.unflat.built_request
    result = yield from backend().build_scene(*job_of(photo, request, {}, painting))
    yield from wait()

    photo = photos.find_again(uid)
    if photo.unflat.built_request != built or textures.painting_of(photo) != painting:
        raise JobError("The photo changed meanwhile. Try again")
    editors.leave_edit_mode(bpy.context)
    source = photos.source_of(photo)
    owner.store_rebuild(photo, result, painting, wanted=None, is_renewed=False)
    notes = builder.Builder(photo, result).refresh()
    return notes + _renew_the_rest(photo, result, source)


def _renew_the_rest(photo: bpy.types.Collection, result: SceneResult, earlier_source: str) -> list[str]:
    matching.renew(photo, earlier_source)
    return owner.settle(photo, result, earlier_source)


def _current_units(photo: bpy.types.Collection, changes: Values) -> Values:
    """A real size is typed in the scene's units, which may not be those of the import any more."""
    if changes.get("size_from", photo.unflat.size_from) == "AUTO":
        return {}
    return {"units_per_metre": transforms.units_per_metre(bpy.context.scene)}


def job_of(
    photo: bpy.types.Collection, request: dict[str, Any], changes: Values, painting: str
) -> tuple[dict[str, Any], dict[str, np.ndarray | bytes]]:
    """The request with the photo's picks, and its arrays."""
    wanted = [migrations.with_outline(photo, pick) for pick in changes.get("picks", picks.stored(photo))]
    if request["kind"] not in ("mesh", "splats"):  # what is known only by a click can wait
        wanted = [pick for pick in wanted if not pick.clicks]
    settings, picture = photo.unflat, textures.picture_file(photo, painting)
    arrays = {"photo": picture, "estimate": settings.estimate, **canvases.corrections(photo, changes)}
    if painting != settings.built_painting:
        arrays["earlier_photo"] = settings.picture
    if clean_plate := changes.get("clean_plate", settings.clean_plate):
        arrays["clean_plate"] = clean_plate
    return request | {"name": photo.name} | as_fields(wanted), arrays | as_arrays(wanted)


def _refuse_to_lose_edits(photo: bpy.types.Collection, replace_edited: bool) -> None:
    edited = edited_names(photo)
    if edited and not replace_edited:
        raise JobError(f"You have edited {edited}, so nothing was rebuilt. Allow Replace Edited Meshes to go on")
