"""What happens as a .blend is opened and saved."""

import bpy

from . import connection
from .photo import migrations, photos


@bpy.app.handlers.persistent
def _before_saving(*_: object) -> None:
    has_images = any(photos.ORIGINAL_IMAGE in image for image in bpy.data.images)
    if photos.every_photo() or has_images or any(photos.ROLE in thing for thing in bpy.data.objects):
        from .building import saving

        _tell(saving.prepare(connection.backend))


def _tell(notes: list[str]) -> None:
    def draw(menu: bpy.types.Menu, context: bpy.types.Context) -> None:
        for note in notes:
            menu.layout.label(text=note, translate=False)

    if notes and bpy.app.background:
        print("\n".join(notes))
    elif notes:
        bpy.context.window_manager.popup_menu(draw, title="Unflat", icon="ERROR")


@bpy.app.handlers.persistent
def _remember_pages(*_: object) -> None:
    for photo in photos.every_photo():
        from .pictures import owner

        owner.remember_pages(photo)


@bpy.app.handlers.persistent
def _after_opening(*_: object) -> None:
    migrations.note_released_images()
    for photo in photos.every_photo():
        migrations.upgrade(photo)
    _remember_pages()


HANDLERS = {
    "save_pre": _before_saving,
    "save_post": _remember_pages,
    "save_post_fail": _remember_pages,
    "load_post": _after_opening,
} | ({"blend_import_post": _remember_pages} if bpy.app.version >= (4, 3) else {})  # after Append


def register() -> None:
    for name, handler in HANDLERS.items():
        getattr(bpy.app.handlers, name).append(handler)


def unregister() -> None:
    for name, handler in HANDLERS.items():
        getattr(bpy.app.handlers, name).remove(handler)
