"""What every operator on an imported photo shares."""

import bpy

from ..backend.jobs import JobError
from ..photo import panoramas, photos


def photo_of(context: bpy.types.Context) -> bpy.types.Collection:
    photo = photos.active_photo(context)
    if photo is None:
        raise JobError("Import a photo first")
    return photo


class NeedsPhoto:
    changes_photo = True
    suits_panorama = True

    @classmethod
    def poll(cls: type[bpy.types.Operator], context: bpy.types.Context) -> bool:
        photo = photos.active_photo(context)
        reason = "Import a photo first" if photo is None else cls.changes_photo and photos.why_locked(photo)
        if not reason and not cls.suits_panorama and panoramas.is_panorama(photo):
            reason = "This can be done only with an ordinary photo, not with a panorama"
        if reason:
            cls.poll_message_set(reason)
        return not reason
