"""Just before a .blend is saved: nothing stays in it of what was painted out, removed or deleted."""

from collections.abc import Callable

import bpy

from ..backend.client import Backend
from ..backend.jobs import Job, JobError
from ..photo import migrations, photos
from ..pictures import made, owner, purging, textures, worlds
from . import rebuilding


def prepare(backend: Callable[[], Backend]) -> list[str]:
    """Waits for the backend if a picture was painted on since its build. Returns notes for the artist."""
    bpy.context.view_layer.update()  # after a script's deletion, a slideshow lets go of the photo only now
    for photo in photos.every_photo():
        migrations.upgrade(photo)
    purging.drop_deleted()
    active = bpy.context.view_layer.objects.active
    mode = active.mode if active else "OBJECT"
    try:
        notes = [note for photo in photos.every_photo() for note in _catch_up(backend, photo)]
    finally:
        owner.keep_painting()
    if active and active.mode != mode:
        bpy.ops.object.mode_set(mode=mode)
    purging.drop_outdated_orphans()
    worlds.fade_orphaned_light()
    for image in bpy.data.images:
        if made.UNPAINTED in image and not made.is_painted(image):
            del image[made.UNPAINTED]  # it would be in the file twice
    return notes


def _catch_up(backend: Callable[[], Backend], photo: bpy.types.Collection) -> list[str]:
    picture = textures.image_to_show(photo)
    if picture is None or photos.why_locked(photo) or migrations.is_as_released(picture):
        return []
    try:
        Job(rebuilding.catch_up(backend, photo, lambda: (None for _ in ()))).result()
    except JobError as error:
        return [f"The background of “{photo.name}” is only a stand-in until it is rebuilt. {error}"]
    finally:
        rebuilding.stand_in(photo)  # however it failed
    return []
