"""Unflat: one photo to a 3D scene that a camera can move through."""

import importlib
from types import ModuleType

import bpy

from . import connection

# In order of registration, with a panel after its parent. Each may have a register() and an unregister() of its own.
# They import numpy only inside functions, so that enabling the add-on is instant.
MODULES = {
    "": ("properties", "handlers", "sidebar"),
    "controls": ("progress",),
    "setup": ("operators", "preferences", "first_run"),
    "importing": ("operators",),
    "building": ("operators", "panel"),
    "looks": ("panel",),
    "objects": ("operators", "mask_picking", "panel"),
    "touch_up": ("painting", "clean_plate", "panel"),
    "lighting": ("operators",),
    "shots": ("shot_properties", "following", "operators", "panel", "finishing"),
    "mending": ("operators", "brush", "panel"),
    "video": ("operators", "command_line"),
    "export": ("operators", "panel"),
    "relief": ("operators",),
}


def _modules() -> list[ModuleType]:
    paths = [f"{package}.{name}".lstrip(".") for package, names in MODULES.items() for name in names]
    return [importlib.import_module(f".{path}", __package__) for path in paths]


def _classes(module: ModuleType) -> list[type]:
    """Those to register: the module's own whose names start with Unflat's, in the order in which it defines them."""
    named = [value for name, value in vars(module).items() if name.startswith(("UNFLAT_", "Unflat"))]
    return [cls for cls in named if isinstance(cls, type) and cls.__module__ == module.__name__]


def register() -> None:
    for module in _modules():
        for cls in _classes(module):
            bpy.utils.register_class(cls)
        if hasattr(module, "register"):
            module.register()


def unregister() -> None:
    for module in reversed(_modules()):
        if hasattr(module, "unregister"):
            module.unregister()
        for cls in reversed(_classes(module)):
            bpy.utils.unregister_class(cls)
    connection.shutdown()
