"""The half of gui_run.py that runs inside Blender. A timer steps a story, which yields to let Blender run."""

import os
import sys
import traceback
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))  # Blender does not, for a script that it is given

from gui_hands import (
    BEAT_SECONDS,
    FOLDER,
    ORDER,
    PACKAGE,
    PHOTO,
    Story,
    addon,
    choose_file,
    confirm,
    drag,
    freezes,
    install,
    is_busy,
    main_area,
    photo,
    press,
    progress_is_past,
    region,
    screenshot,
    settle,
    show_only,
    tap,
    watch,
    window,
)
from gui_pictures import pictures

LONGEST_FREEZE_SECONDS = 0.3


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
    if not bpy.app.online_access:  # the preference is read-only under --online-mode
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
    assert addon("connection").is_set_up(), addon("setup.setup_task").state.error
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
    surface = addon("photo.photos").part(photo(), "SURFACE")
    surface.data.edges[0].use_seam = True
    press(bpy.ops.unflat.rebuild)
    yield from screenshot("11-question")
    assert surface.data.edges[0].use_seam
    yield from confirm()
    yield from watch("confirmed rebuild")
    assert not surface.data.edges[0].use_seam

    tree = surface.active_material.node_tree
    graph, reroute = addon("blender.nodes").Graph(tree), tree.nodes["Unflat Colour"].inputs[0]
    graph.feed(reroute, graph.output("ShaderNodeGamma", {0: reroute.links[0].from_socket, 1: 1.5}))
    model = FOLDER / "scene.glb"
    model.unlink(missing_ok=True)
    press(bpy.ops.unflat.export)
    yield from choose_file(model)
    yield from watch("export")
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


def mend() -> Story:
    """Two strokes at the worst frame, of which Undo takes one back."""
    show_only("Parallax Shot", "Mend", "Export")
    bpy.context.window_manager.unflat_show_invented = True
    press(bpy.ops.unflat.go_to_worst_frame)
    yield from screenshot("4-invented")
    bpy.context.window_manager.unflat_show_invented = False
    press(bpy.ops.unflat.mend_brush, remedy="REPAINT")
    for up in (0.62, 0.4):
        yield from drag((0.27, up), (0.29, up + 0.03), (0.3, up + 0.06))
        yield from settle()
        yield from watch("mending")
    yield from tap("Z", ctrl=True)
    yield from screenshot("5-mended")
    yield from tap("ESC")
    assert len(addon("photo.options").strokes_in(photo().unflat.strokes)) == 1


def revisions() -> Story:
    """A Push In with a title, a focus pull, haze and a mend. Then a key, two seconds more, 9:16 and the video."""
    yield from install()
    scene = window().scene
    scene.render.fps, scene.cycles.samples = 2, 8  # a short video, since no graphics card may be there
    for name in ("Cube", "Light"):
        bpy.data.objects.remove(bpy.data.objects[name])
    press(bpy.ops.unflat.import_photo, filepath=str(PHOTO))
    yield from watch("import")
    press(bpy.ops.unflat.add_camera_move, preset="PUSH_IN", shape="WIDE", seconds=2)
    yield from screenshot("1-push-in")

    show_only("Parallax Shot", "Depth of Field", "Title and Atmosphere", "Export")
    shot = photo().unflat_shot
    press(bpy.ops.unflat.add_title, text="APOLLO 11")
    yield from confirm()
    shot.use_blur = True
    for purpose, across in (("FOCUS_END", 0.38), ("FOCUS", 0.7)):
        press(bpy.ops.unflat.pick_shot_point, purpose=purpose)
        yield from tap("LEFTMOUSE", across)
    yield from screenshot("2-title-and-focus")
    assert shot.use_focus and shot.use_focus_end
    press(bpy.ops.unflat.add_atmosphere, use_dust=True)
    scene.frame_set(scene.frame_end)
    yield from screenshot("3-atmosphere")
    yield from mend()

    scene, shot = window().scene, photo().unflat_shot  # Undo has replaced both
    scene.frame_set(scene.frame_end)
    shot.camera.location.z += 0.01 * shot.camera.data.dof.focus_distance
    shot.camera.keyframe_insert("location")
    shot.seconds, shot.shape = shot.seconds + 2, "TALL"
    scene.frame_set(scene.frame_end)
    yield from screenshot("6-longer-and-upright")
    main_area().spaces.active.shading.type = "SOLID"
    video = FOLDER / "shot.mp4"
    video.unlink(missing_ok=True)
    press(bpy.ops.unflat.render_video, size="480")
    yield from choose_file(video)
    yield from watch("video")
    yield from screenshot("7-video")
    clip = bpy.data.movieclips.load(str(video))
    assert (clip.frame_duration, *clip.size) == (8, 480, 854)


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


STORY = {story.__name__: story for story in (first_session, pictures, own_things, objects, revisions)}[ORDER["story"]]()
bpy.app.timers.register(beat, first_interval=1, persistent=True)
