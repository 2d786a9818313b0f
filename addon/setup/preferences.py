"""The add-on's preferences, and the set-up box that the sidebar shares with them."""

import bpy

from .. import connection
from ..backend.installation import State
from ..backend.results import Model
from ..blender.layouts import draw_paragraph
from ..controls import panels, progress
from . import operators, setup_task

MEGABYTE = 1e6


def request_defaults() -> dict[str, str]:
    """The fields of a request that belong to this computer, and so never come from a .blend file."""
    return {"model": operators.preferences().model, "device": operators.preferences().device}


def draw_setup(layout: bpy.types.UILayout) -> bool:
    """Draws what set-up has to say. True if there is no backend yet, so that nothing else can work."""
    is_needed = not connection.is_set_up()
    if is_needed and setup_task.is_running():
        draw_paragraph(layout, "You can keep working meanwhile.")
        progress.draw(layout)
    elif is_needed:
        _draw_set_up_button(layout)
    panels.draw_outcome(layout, setup_task.state.error, setup_task.state.notes)
    return is_needed


def _draw_set_up_button(layout: bpy.types.UILayout) -> None:
    draw_paragraph(layout, f"Unflat runs on this computer and needs a one-time set-up: {operators.size_text()}.")
    if not bpy.app.online_access:
        if bpy.app.online_access_override:
            draw_paragraph(layout, "Blender was started in offline mode. Start it normally to set up.")
        else:
            layout.prop(bpy.context.preferences.system, "use_online_access", text="Allow Online Access")
    is_unfinished = connection.installation().state() is State.UNFINISHED
    row = layout.row()
    row.scale_y = 1.5
    row.operator("unflat.set_up", text="Resume Set-Up" if is_unfinished else "Set Up Unflat", icon="IMPORT")


def _draw_choice(layout: bpy.types.UILayout, name: str, title: str, can_be_used: bool = True) -> None:
    row = layout.row()
    row.alignment = "LEFT"
    row.enabled = can_be_used
    icon = "RADIOBUT_ON" if operators.preferences().model == name else "RADIOBUT_OFF"
    row.operator("unflat.choose_model", text=title, icon=icon, emboss=False).model = name


def _draw_model(layout: bpy.types.UILayout, model: Model) -> None:
    columns = layout.split(factor=0.45)
    _draw_choice(columns, model.name, model.title, model.installed and not model.problem)
    columns = columns.split(factor=0.22)
    columns.label(text=f"{model.size_bytes / MEGABYTE:,.0f} MB")
    columns = columns.split(factor=0.55)
    columns.label(text=model.licence)
    if not model.installed:
        columns.operator("unflat.download_model", icon="IMPORT").model = model.name
    elif model.removable:
        columns.operator("unflat.remove_model", text="Remove", icon="TRASH").model = model.name
    else:
        columns.label(text="Installed", icon="CHECKMARK")
    if model.problem:
        draw_paragraph(layout, model.problem)
        layout.operator("unflat.test_model", icon="FILE_REFRESH").model = model.name


def _check_device(settings: bpy.types.AddonPreferences | None = None, context: bpy.types.Context | None = None) -> None:
    if connection.is_set_up() and not progress.is_busy() and not bpy.app.background:
        setup_task.start(operators.ask_backend("models"))


class UnflatPreferences(bpy.types.AddonPreferences):
    bl_idname = operators.ADDON

    python: bpy.props.StringProperty(
        name="Use This Python",
        description="Optional: a Python 3.11 to 3.13 to make the backend's environment from, where set-up cannot "
        "download its own. Nothing is installed into it. Takes effect at the next Set Up or Repair",
        subtype="FILE_PATH",
    )
    device: bpy.props.EnumProperty(
        name="Run On",
        items=[
            ("auto", "Fastest Device", "The graphics card if it can be used, else the processor", 0),
            ("cpu", "Processor Only", "Slower, but leaves all of the graphics card's memory to Blender", 1),
        ],
        update=_check_device,
    )
    model: bpy.props.StringProperty(default="auto", options={"HIDDEN"})

    def draw(self, context: bpy.types.Context) -> None:
        if not draw_setup(self.layout):
            is_first_look = setup_task.state.job is None
            if is_first_look and not bpy.app.timers.is_registered(_check_device):
                bpy.app.timers.register(_check_device)  # drawing may not start anything itself
            progress.draw(self.layout)
            self._draw_device_and_models(self.layout)
        self._draw_backend(self.layout.box())

    def _draw_device_and_models(self, layout: bpy.types.UILayout) -> None:
        report = setup_task.state.report
        row = layout.row()
        row.label(text=f"Device in use: {report.device if report else 'not checked yet'}", icon="MEMORY")
        row = row.row(align=True)
        row.alignment = "RIGHT"
        row.prop(self, "device", text="")
        row.operator("unflat.list_models", text="", icon="FILE_REFRESH")
        if report:
            box = layout.box()
            box.label(text="Depth model")
            _draw_choice(box, "auto", "Automatic: the best one installed")
            for model in report.models:
                _draw_model(box, model)

    def _draw_backend(self, layout: bpy.types.UILayout) -> None:
        if connection.own_executable():
            layout.label(text=f"Backend from UNFLAT_EXECUTABLE: {connection.own_executable()}", translate=False)
            layout.operator("unflat.open_log", icon="TEXT")
            return
        installed = connection.installation()
        layout.label(text=f"Backend folder: {installed.home}", translate=False)
        layout.prop(self, "python")
        row = layout.row()
        if installed.state() is not State.MISSING:
            row.operator("unflat.repair", icon="TOOL_SETTINGS")
            row.operator("unflat.remove_backend", icon="TRASH")
        row.operator("unflat.open_log", icon="TEXT")
