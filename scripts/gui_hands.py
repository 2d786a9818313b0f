"""What a story of gui_session.py does in a Blender window: pressing, clicking, waiting, and timing each freeze."""

import importlib
import json
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import bpy

PACKAGE = "bl_ext.user_default.unflat"
ORDER = json.loads(os.environ["UNFLAT_GUI_ORDER"])
FOLDER = Path(ORDER["folder"])
PHOTO = Path(ORDER["photo"])
BEAT_SECONDS = 0.02
STEP_LIMIT_SECONDS = 1800

Story = Iterator[None]
freezes: dict[str, float] = {}


def addon(name: str) -> ModuleType:
    return importlib.import_module(f"{PACKAGE}.{name}")


def window() -> bpy.types.Window:
    return bpy.context.window_manager.windows[0]


def main_area() -> bpy.types.Area:
    return max(window().screen.areas, key=lambda area: area.width * area.height)


def region(kind: str) -> bpy.types.Region:
    return next(region for region in main_area().regions if region.type == kind)


def record(phase: str, seconds: float) -> None:
    freezes[phase] = max(freezes.get(phase, 0), seconds)


def press(operator: Any, how: str = "INVOKE_DEFAULT", **properties: object) -> None:
    """As a button in the main area does."""
    before = time.monotonic()
    with bpy.context.temp_override(window=window(), area=main_area(), region=region("WINDOW")):
        assert "CANCELLED" not in operator(how, True, **properties)
    record(f"pressing {operator.idname_py()}", time.monotonic() - before)


def tap(key: str, across: float = 0.5, up: float = 0.5, **held: bool) -> Story:
    view = region("WINDOW")
    place = {"x": round(view.x + across * view.width), "y": round(view.y + up * view.height)}
    for kind, value in (("MOUSEMOVE", "NOTHING"), (key, "PRESS"), (key, "RELEASE")):
        window().event_simulate(kind, value, **place, **held)
        yield


def drag(*places: tuple[float, float]) -> Story:
    """Through these places, across and up the viewport."""
    view = region("WINDOW")
    path = [{"x": round(view.x + across * view.width), "y": round(view.y + up * view.height)} for across, up in places]
    events = [("MOUSEMOVE", "NOTHING", path[0]), ("LEFTMOUSE", "PRESS", path[0])]
    events += [*(("MOUSEMOVE", "NOTHING", place) for place in path[1:]), ("LEFTMOUSE", "RELEASE", path[-1])]
    for kind, value, place in events:
        window().event_simulate(kind, value, **place)
        yield


def settle() -> Story:
    for _ in range(10):
        yield


def screenshot(name: str) -> Story:
    yield from settle()
    path = FOLDER / "screenshots" / f"{name}.png"
    print(f"SCREENSHOT {path}", flush=True)
    while not path.exists():
        yield


def choose_file(path: Path) -> Story:
    """In the file browser that has just been asked for."""
    yield from settle()
    browser = bpy.context.window_manager.windows[-1]
    area = next(area for area in browser.screen.areas if area.type == "FILE_BROWSER")
    area.spaces.active.params.directory = os.fsencode(path if path.is_dir() else path.parent)
    if not path.is_dir():
        area.spaces.active.params.filename = path.name
    yield from settle()
    with bpy.context.temp_override(window=browser, area=area):
        bpy.ops.file.execute()
    yield from settle()


def confirm() -> Story:
    """The dialog that has just been asked for."""
    yield from settle()
    for value in ("PRESS", "RELEASE"):
        window().event_simulate("RET", value)
    yield from settle()


def is_busy() -> bool:
    return addon("controls.progress").is_busy()


def watch(name: str, until: Callable[[], bool] = lambda: False) -> Story:
    """Waits on the running job and records the longest time between two beats.

    The beat in which the job ends is recorded apart: by then the backend is done and Blender is building objects.
    """
    start = time.monotonic()
    while is_busy() and not until():
        before = time.monotonic()
        assert before - start < STEP_LIMIT_SECONDS, f"{name} does not end"
        yield
        record(f"during {name}" if is_busy() else f"ending {name}", time.monotonic() - before - BEAT_SECONDS)


def progress_is_past(share: float) -> Callable[[], bool]:
    return lambda: addon("controls.progress")._bars[0].job.progress > share


def photo() -> bpy.types.Collection:
    return addon("photo.photos").photos_in(window().scene)[-1]


def show_only(*labels: str) -> None:
    """These panels, open. No operator folds one, so the others are taken away."""
    package, base = importlib.import_module(PACKAGE), addon("controls.panels").PhotoPanel
    panels = [cls for module in package._modules() for cls in package._classes(module) if issubclass(cls, base)]
    for panel in reversed(panels):
        if panel.is_registered:
            bpy.utils.unregister_class(panel)
    for panel in (panel for panel in panels if panel.bl_label in labels):
        if "DEFAULT_CLOSED" in getattr(panel, "bl_options", ()):
            panel.bl_idname, panel.bl_options = f"{panel.__name__}_open", set()  # the sidebar remembers it by name
        bpy.utils.register_class(panel)


def install() -> Story:
    with bpy.context.temp_override(window=window()):
        bpy.ops.extensions.package_install_files(filepath=ORDER["zip"], repo="user_default", enable_on_install=True)
    main_area().spaces.active.show_region_ui = True
    yield from settle()
    region("UI").active_panel_category = "Unflat"
    region("UI").tag_redraw()
