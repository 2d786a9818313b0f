"""What the artist has picked in a photo: its objects, and the mends to its sky. The .blend keeps each one's outline."""

from dataclasses import replace

import bpy

from ..backend.jobs import JobError
from ..backend.picks import OBJECT, SETTINGS, Pick
from . import materials, migrations, photos, roles

STORED = (*SETTINGS, "coverage")


def stored(photo: bpy.types.Collection) -> list[Pick]:
    found = [Pick(**{name: getattr(each, name) for name in STORED}) for each in photo.unflat.picks]
    return found or migrations.first_picks(photo)


def store(photo: bpy.types.Collection, picks: list[Pick]) -> None:
    settings = photo.unflat
    settings.picks.clear()
    for pick in picks:
        record = settings.picks.add()
        for name in STORED:
            setattr(record, name, getattr(pick, name))
    settings.use_subject = any(pick.use == OBJECT for pick in picks)


def free_number(photo: bpy.types.Collection) -> int:
    """No part has had it, so that a new object starts with none of another's moves or materials."""
    taken = {pick.number for pick in stored(photo)}
    return next(n for n in range(1, 1 << 30) if n not in taken and roles.subject(n) not in photo.unflat.parts)


def part_of(photo: bpy.types.Collection, pick: Pick) -> bpy.types.Object | None:
    return photos.part(photo, roles.subject(pick.number))


def is_unpicked_cut_out(photo: bpy.types.Collection) -> bool:
    """Whether its transparency can stand for a pick."""
    surface = photos.part(photo, roles.SURFACE)
    own = filter(materials.is_ours, surface.data.materials if surface else ())
    return any(map(materials.has_alpha, own)) and not photo.unflat.use_subject


def selected(context: bpy.types.Context, photo: bpy.types.Collection) -> Pick | None:
    """The object that is active, or else the only one."""
    objects, active = [pick for pick in stored(photo) if pick.use == OBJECT], context.view_layer.objects.active
    role = active and photos.owns(photo, active) and photos.role_of(photo, active)
    found = [pick for pick in objects if roles.subject(pick.number) == role] or objects
    return found[0] if len(found) == 1 else None


def chosen(context: bpy.types.Context, photo: bpy.types.Collection, number: int) -> Pick:
    """By its number, or with 0 the selected one."""
    pick = next((each for each in stored(photo) if each.number == number), None) if number else selected(context, photo)
    if pick is None:
        raise JobError(f"This photo has no object number {number}" if number else "Select a picked object first")
    return pick


def with_changed(photo: bpy.types.Collection, pick: Pick, **settings: object) -> list[Pick]:
    return [replace(each, **settings) if each == pick else each for each in stored(photo)]  # type: ignore[arg-type]
