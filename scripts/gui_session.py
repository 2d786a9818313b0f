"""The half of gui_run.py that runs inside Blender. A timer steps a story, which yields to let Blender run."""

import importlib
import json
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import bpy

PACKAGE = "bl_ext.user_default.unflat"
ORDER = json.loads(os.environ["UNFLAT_GUI_ORDER"])
FOLDER = Path(ORDER["folder"])
PHOTO = Path(__file__).resolve().parents[1] / "samples" / "otter.jpg"
BEAT_SECONDS = 0.02
LONGEST_FREEZE_SECONDS = 0.3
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


def press(operator: Any, **properties: object) -> None:
    """As a button in the main area does."""
    before = time.monotonic()
    with bpy.context.temp_override(window=window(), area=main_area(), region=region("WINDOW")):
        assert "CANCELLED" not in operator("INVOKE_DEFAULT", True, **properties)
    record(f"pressing {operator.idname_py()}", time.monotonic() - before)


def tap(key: str, across: float = 0.5, up: float = 0.5, **held: bool) -> Story:
    view = region("WINDOW")
    place = {"x": round(view.x + across * view.width), "y": round(view.y + up * view.height)}
    for kind, value in (("MOUSEMOVE", "NOTHING"), (key, "PRESS"), (key, "RELEASE")):
        window().event_simulate(kind, value, **place, **held)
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
    return addon("ui.progress").is_busy()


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
    return lambda: addon("ui.progress")._bars[0].job.progress > share


def photo() -> bpy.types.Collection:
    return addon("scene.photos").photos_in(window().scene)[-1]


def install() -> Story:
    with bpy.context.temp_override(window=window()):
        bpy.ops.extensions.package_install_files(filepath=ORDER["zip"], repo="user_default", enable_on_install=True)
    main_area().spaces.active.show_region_ui = True
    yield from settle()
    region("UI").active_panel_category = "Unflat"
    region("UI").tag_redraw()


def show_preferences(name: str) -> Story:
    main_area().type = "PREFERENCES"
    yield from settle()
    bpy.context.preferences.active_section = "ADDONS"
    bpy.context.window_manager.addon_search = "Unflat"
    yield from settle()
    with bpy.context.temp_override(window=window(), area=main_area()):
        bpy.ops.preferences.addon_expand(module=PACKAGE)
    main_area().tag_redraw()
    yield from screenshot(name)
    main_area().type = "VIEW_3D"
    yield from settle()


def set_up() -> Story:
    bpy.context.preferences.system.use_online_access = True
    bpy.context.preferences.addons[PACKAGE].preferences.python = ORDER["python"]
    yield from screenshot("01-fresh")
    with bpy.context.temp_override(window=window(), area=main_area(), region=region("WINDOW")):
        bpy.ops.unflat.import_photo("INVOKE_DEFAULT", filepath=str(PHOTO))  # as a drop does
    yield from screenshot("01-set-up-offered")
    yield from tap("RET")
    assert is_busy(), "the offer did not start the set-up"
    yield from watch("set-up", until=progress_is_past(0.1))
    yield from screenshot("02-setting-up")
    press(bpy.ops.unflat.cancel_job)
    yield from screenshot("03-set-up-cancelled")
    assert not addon("connection").is_set_up()
    press(bpy.ops.unflat.set_up)
    yield from watch("set-up")
    yield from screenshot("04-set-up-done")
    assert addon("connection").is_set_up(), addon("ui.setup_task").state.error
    yield from show_preferences("05-preferences")
    press(bpy.ops.unflat.dismiss_notes)


def rebuild_under_a_grab() -> Story:
    press(bpy.ops.unflat.rebuild)
    press(bpy.ops.transform.translate)
    yield from watch("rebuild", until=progress_is_past(0.999))
    yield from settle()
    assert is_busy(), "the rebuild ended in the middle of a Grab"
    yield from tap("ESC")
    yield from watch("rebuild")
    freezes.pop("during rebuild", None)  # on a virtual screen, drawing a Grab takes over the limit with no job at all


def ordinary_work() -> Story:
    """The question about edits, a graded export through the file browser, and the button that restores the scene."""
    surface = addon("scene.photos").part(photo(), "SURFACE")
    surface.data.edges[0].use_seam = True
    press(bpy.ops.unflat.rebuild)
    yield from screenshot("11-question")
    assert surface.data.edges[0].use_seam
    yield from confirm()
    yield from watch("confirmed rebuild")
    assert not surface.data.edges[0].use_seam

    tree = surface.active_material.node_tree
    graph, reroute = addon("scene.nodes").Graph(tree), tree.nodes["Unflat Colour"].inputs[0]
    graph.feed(reroute, graph.output("ShaderNodeGamma", {0: reroute.links[0].from_socket, 1: 1.5}))
    model = FOLDER / "scene.glb"
    model.unlink(missing_ok=True)
    press(bpy.ops.unflat.export)
    yield from choose_file(model)
    yield from screenshot("12-exported")
    assert model.exists() and len(bpy.data.scenes) == 1

    press(bpy.ops.unflat.restore_scene)
    yield from screenshot("13-restored")
    assert (window().scene.camera.name, window().scene.frame_end) == ("Camera", 250)


def slideshow() -> Story:
    """For a scene with one photo, which has a move."""
    main_area().spaces.active.region_3d.view_perspective = "PERSP"
    yield from settle()
    press(bpy.ops.unflat.set_shot_end, end="LAST")
    assert not addon("shots.camera").is_untouched(photo())
    press(bpy.ops.unflat.import_photo, filepath=str(PHOTO), quality="DRAFT")
    yield from watch("second import")
    press(bpy.ops.unflat.add_slideshow, seconds=1)
    window().scene.frame_set(window().scene.frame_end)
    yield from screenshot("11-slideshow")
    assert window().scene.camera == photo().unflat_shot.camera
    press(bpy.ops.unflat.remove_slideshow)
    assert not window().scene.timeline_markers


def first_session() -> Story:
    yield from install()
    if not addon("connection").is_set_up():
        yield from set_up()

    press(bpy.ops.unflat.import_photo, filepath=str(PHOTO))
    yield from watch("import", until=progress_is_past(0.1))
    yield from screenshot("06-importing")
    yield from watch("import")
    yield from screenshot("07-imported")
    assert window().scene.camera.name in photo().objects

    objects = set(bpy.data.objects)
    press(bpy.ops.unflat.import_photo, filepath=str(PHOTO), quality="BEST")
    yield from watch("cancelled import", until=progress_is_past(0))
    yield from tap("ESC")
    yield from watch("cancelled import")
    assert set(bpy.data.objects) == objects

    yield from rebuild_under_a_grab()

    press(bpy.ops.unflat.add_camera_move, preset="ORBIT", seconds=0.125)
    yield from settle()
    press(bpy.ops.unflat.pick_shot_point, purpose="PIVOT")
    yield from tap("LEFTMOUSE", across=0.35)  # on the otter, clear of the Fill beside its outline
    yield from screenshot("08-camera-move")
    assert photo().unflat_shot.use_pivot

    video = FOLDER / "shot.mp4"
    video.unlink(missing_ok=True)
    press(bpy.ops.unflat.render_video, size="480")
    yield from choose_file(video)
    yield from watch("video", until=progress_is_past(0))
    assert not window().modal_operators, "a modal operator would turn autosave off"
    yield from tap("ESC")  # which must not end the render
    yield from screenshot("09-rendering")
    yield from watch("video")
    yield from screenshot("10-done")
    assert bpy.data.movieclips.load(str(video)).frame_duration == window().scene.frame_end
    yield from slideshow()

    yield from ordinary_work()

    for phase, seconds in freezes.items():
        print(f"Longest freeze, {phase}: {seconds:.3f} s")
    longest = max(seconds for phase, seconds in freezes.items() if phase.startswith("during"))
    assert longest <= LONGEST_FREEZE_SECONDS, f"Blender stood still for {longest:.2f} s during a job"


def panel() -> Story:
    """The README's screenshot."""
    yield from install()
    press(bpy.ops.unflat.import_photo, filepath=str(PHOTO))
    yield from watch("import")
    press(bpy.ops.unflat.add_camera_move, preset="ORBIT")
    with bpy.context.temp_override(window=window(), area=main_area(), region=region("WINDOW")):
        bpy.ops.screen.screen_full_area()
    yield from screenshot("panel")


def own_things() -> Story:
    """Painting over the photo, a sun from two clicks, a title and a relief."""
    yield from install()
    press(bpy.ops.unflat.import_photo, filepath=str(PHOTO), quality="DRAFT")
    yield from watch("import")
    press(bpy.ops.unflat.paint, canvas="DEPTH")
    yield from screenshot("paint-depth")
    press(bpy.ops.unflat.finish_painting)
    yield from watch("rebuild")

    press(bpy.ops.unflat.add_title)
    yield from confirm()
    assert "Title" in photo().objects
    yield from screenshot("title")
    press(bpy.ops.unflat.add_relief)
    yield from confirm()
    yield from watch("relief")
    yield from screenshot("relief")

    press(bpy.ops.unflat.show_photo)
    press(bpy.ops.unflat.pick_sun)
    yield from tap("LEFTMOUSE", across=0.3, up=0.6)
    yield from tap("LEFTMOUSE", across=0.5, up=0.33)
    yield from screenshot("sun")


def objects() -> Story:
    """Picking with the mask shown, mending, moving, removing, Undo and Export Layers."""
    yield from install()
    press(bpy.ops.unflat.import_photo, filepath=str(PHOTO))
    yield from watch("import")
    press(bpy.ops.unflat.pick_subject)
    yield from watch("encoding")
    for name, keys, place in (("first", {}, (0.45, 0.5)), ("second", {"ctrl": True}, (0.3, 0.3))):
        yield from tap("LEFTMOUSE", *place, **keys)
        yield from settle()
        yield from watch("click")
        yield from screenshot(f"{name}-click")
    yield from tap("RET")
    yield from watch("object")
    picked = bpy.context.view_layer.objects.active
    assert picked.name.endswith("Subject")
    for operator, properties in ((bpy.ops.unflat.move_object, {"factor": 0.9}), (bpy.ops.unflat.flatten_object, {})):
        press(operator, **properties)
        yield from watch("mend")
    picked.location.z += 0.3 * picked.dimensions.z
    yield from screenshot("moved")

    press(bpy.ops.unflat.export_layers)
    yield from choose_file(FOLDER)
    yield from watch("layers")
    assert list(FOLDER.glob("*_layers/Subject.png"))
    press(bpy.ops.unflat.remove_object)
    yield from watch("removal")
    yield from screenshot("removed")
    yield from tap("Z", ctrl=True)
    yield from screenshot("undone")
    assert len(photo().unflat.picks) == 1

    press(bpy.ops.unflat.pick_sky)
    yield from tap("LEFTMOUSE", 0.3, 0.7)
    yield from tap("RET")
    yield from watch("sky")
    yield from screenshot("sky")
    assert [pick.use for pick in photo().unflat.picks] == ["object", "sky"]
    for phase, seconds in freezes.items():
        print(f"Longest freeze, {phase}: {seconds:.3f} s")


def leave(status: int) -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # as abrupt as a crash, which the backend must notice by itself


def beat() -> float:
    try:
        next(STORY)
    except StopIteration:
        leave(0)
    except Exception:
        traceback.print_exc()
        leave(1)
    return BEAT_SECONDS


STORY = {"first_session": first_session, "panel": panel, "own_things": own_things, "objects": objects}[ORDER["story"]]()
bpy.app.timers.register(beat, first_interval=1, persistent=True)
