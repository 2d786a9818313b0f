"""Unflat: one photo to a 3D scene that a camera can move through."""

import importlib
from types import ModuleType

import bpy

from . import connection

# In order of registration. Each lists its CLASSES and may have a register() and an unregister() of its own.
MODULES = (
    "ui.properties",
    "ui.handlers",
    "ui.progress",
    "ui.timers",
    "ui.setup_operators",
    "ui.preferences",
    "ui.first_run",
    "ui.import_operators",
    "ui.adjust_operators",
    "ui.object_operators",
    "ui.mask_picking",
    "ui.painting",
    "ui.export_operator",
    "ui.relief_operators",
    "ui.scene_operators",
    "ui.panel",
    "ui.object_panel",
    "ui.own_things",
    "ui.shot_properties",
    "ui.shot_operators",
    "ui.video_operators",
    "ui.shot_panel",
    "ui.command_line",
)


def _modules() -> list[ModuleType]:
    return [importlib.import_module(f".{name}", __package__) for name in MODULES]


def register() -> None:
    for module in _modules():
        for cls in module.CLASSES:
            bpy.utils.register_class(cls)
        if hasattr(module, "register"):
            module.register()


def unregister() -> None:
    for module in reversed(_modules()):
        if hasattr(module, "unregister"):
            module.unregister()
        for cls in reversed(module.CLASSES):
            bpy.utils.unregister_class(cls)
    connection.shutdown()
