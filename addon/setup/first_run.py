"""Until the backend is set up: a button in the 3D Viewport's header, and the offer that a photo meets."""

from typing import Any

import bpy

from .. import connection
from ..backend.jobs import Steps
from ..backend.results import ModelReport
from . import operators, setup_task

DIALOG_WIDTH = 380

_waiting: dict[str, Any] = {}  # the properties of the import that was asked for, if any


def offer(import_properties: dict[str, Any]) -> set[str]:
    """In place of an import, which follows the set-up if it names a photo."""
    _waiting.clear()
    _waiting.update(import_properties)
    bpy.ops.unflat.offer_set_up("INVOKE_DEFAULT")
    return {"CANCELLED"}


def is_due() -> bool:
    """A script gets the import's own error instead."""
    return not bpy.app.background and not connection.is_set_up()


def _must_stay_offline() -> bool:
    return bpy.app.online_access_override and not bpy.app.online_access


def _set_up_and_import(steps: Steps[ModelReport | None], scene_uid: int) -> Steps[ModelReport | None]:
    report = yield from steps
    properties = dict(_waiting)
    _waiting.clear()
    windows = [window for window in bpy.context.window_manager.windows if window.scene.session_uid == scene_uid]
    if properties and windows:
        with bpy.context.temp_override(window=windows[0]):
            bpy.ops.unflat.import_photo("INVOKE_DEFAULT", True, **properties)
    return report


class UNFLAT_OT_offer_set_up(bpy.types.Operator):
    """Unflat turns photos into 3D on this computer, and needs a one-time download first"""

    bl_idname = "unflat.offer_set_up"
    bl_label = "Set Up Unflat"
    bl_options = {"INTERNAL"}

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if setup_task.is_running() or _must_stay_offline():  # there is nothing to agree to
            return context.window_manager.invoke_popup(self, width=DIALOG_WIDTH)
        button = "Set Up" if bpy.app.online_access else "Go Online and Set Up"
        return context.window_manager.invoke_props_dialog(self, width=DIALOG_WIDTH, confirm_text=button)

    def draw(self, context: bpy.types.Context) -> None:
        column = self.layout.column(align=True)
        if setup_task.is_running():
            column.label(text="Unflat is being set up. The status bar shows how far it is.")
            return
        if _must_stay_offline():
            column.label(text="Unflat needs a one-time download, but Blender was started", icon="ERROR")
            column.label(text="in offline mode. Start it normally to set up.", icon="BLANK1")
            return
        column.label(text="Unflat runs on this computer and needs a one-time set-up:")
        column.label(text=f"{operators.size_text()}. You can keep working.")
        if not bpy.app.online_access:
            column.label(text="This turns on Allow Online Access in Blender's preferences.")
        if _waiting:
            column.label(text="Your photo is imported when it is done.")

    def cancel(self, context: bpy.types.Context) -> None:
        _waiting.clear()

    def execute(self, context: bpy.types.Context) -> set[str]:
        if not self.options.is_invoke or bpy.app.background:  # nobody was asked, so it goes by the preferences
            return bpy.ops.unflat.set_up()
        if setup_task.is_running() or _must_stay_offline():
            return {"CANCELLED"}
        if not bpy.app.online_access:
            context.preferences.system.use_online_access = True
        setup_task.start(_set_up_and_import(operators.set_up(), context.scene.session_uid))
        return {"FINISHED"}


def _draw_button(menu: bpy.types.Menu, context: bpy.types.Context) -> None:
    if is_due() and not setup_task.is_running():
        menu.layout.separator()
        row = menu.layout.row()
        row.emboss = "NORMAL"
        row.operator(UNFLAT_OT_offer_set_up.bl_idname, icon="IMPORT", depress=True)


def register() -> None:
    bpy.types.VIEW3D_MT_editor_menus.append(_draw_button)


def unregister() -> None:
    bpy.types.VIEW3D_MT_editor_menus.remove(_draw_button)
