"""What happens as a .blend is opened and saved."""

import bpy

from .photo import migrations, photos


@bpy.app.handlers.persistent
def _before_saving(*_: object) -> None:
    if photos.every_photo() or any(photos.ORIGINAL_IMAGE in image for image in bpy.data.images):
        from .pictures import owner

        owner.before_saving()


@bpy.app.handlers.persistent
def _after_opening(*_: object) -> None:
    for photo in photos.every_photo():
        migrations.upgrade(photo)


def register() -> None:
    bpy.app.handlers.save_pre.append(_before_saving)
    bpy.app.handlers.load_post.append(_after_opening)


def unregister() -> None:
    bpy.app.handlers.load_post.remove(_after_opening)
    bpy.app.handlers.save_pre.remove(_before_saving)
