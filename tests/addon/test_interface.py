"""Runs every panel's draw and every operator's invoke and modal. A new one is found here by itself."""

import runpy
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import bpy
import pytest
from bpy_extras import view3d_utils
from mathutils import Vector

stand_ins = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("stand_ins.py"))))
Instance, Overlay, event = stand_ins.Instance, stand_ins.Overlay, stand_ins.event
LONGEST_JOB_SECONDS = 120

# The bpy module has numpy loaded already, but Blender itself has not.
LIST_HEAVY_MODULES = """
import os, sys, addon
addon.register()
print([name for name, module in sys.modules.items() if name.startswith("addon") and hasattr(module, "np")], flush=True)
os._exit(0)
"""


@pytest.fixture
def classes(addon):
    package = sys.modules[addon("connection").__name__.rpartition(".")[0]]
    registered = [cls for module in package._modules() for cls in package._classes(module)]
    return lambda *bases: [cls for cls in registered if issubclass(cls, bases)]


@pytest.fixture
def viewport(addon):
    """The context of a button in the sidebar."""

    def enter():
        area = addon("blender.editors").main_viewport(bpy.context)
        return bpy.context.temp_override(area=area, region=next(each for each in area.regions if each.type == "UI"))

    return enter


@pytest.fixture
def drawn(classes, viewport):
    """The properties, operators and texts of all panels and menus that show now."""

    def draw():
        found = []
        with viewport():
            for cls in classes(bpy.types.Panel, bpy.types.Menu):
                if not hasattr(cls, "poll") or cls.poll(bpy.context):
                    panel = Instance(cls)
                    panel.draw(bpy.context)
                    found += [cls.__name__, *panel.layout.drawn]
        return set(found)

    return draw


def test_enabling_the_addon_imports_no_numpy(request):
    command = [sys.executable, "-c", LIST_HEAVY_MODULES]
    output = subprocess.check_output(command, cwd=request.config.rootpath, text=True, timeout=LONGEST_JOB_SECONDS)
    assert output.splitlines()[-1] == "[]"


def test_a_panoramas_panels_hide_what_cannot_apply(drawn, scene, panorama_room, tmp_path):
    path = panorama_room.write_sphere(tmp_path, width=256)
    known = {"depth_path": str(path.with_suffix(".npy")), "depth_kind": "METRES", "quality": "DRAFT"}
    bpy.ops.unflat.import_photo(filepath=str(path), faces=4000, **known)
    bpy.ops.unflat.add_camera_move(preset="LOOK_AROUND")
    assert {"A panorama of 360°", "unflat.match_light", "unflat.export", "seconds"} <= drawn()
    assert not {"focal_length", "use_fit", "unflat.pick_subject", "unflat.add_title", "unflat.add_relief"} & drawn()


def test_every_panel_draws_what_applies(classes, drawn, scene, work):
    assert {"unflat.import_photo", "Or drop one into the viewport"} <= drawn()
    assert not {"mode", "unflat.restore_scene"} & drawn()
    settings = work.start().photo.unflat
    seen = drawn()
    assert {"faces", "depth_strength", "unflat.rebuild", "unflat.export", "unflat.restore_scene", "Rebuild"} <= seen
    settings.size_from, settings.look = "HEIGHT", "CATCHER"
    work.grade(work.main())
    assert {"camera_height", "Apply Changes", "unflat.match_light", "unflat.share_grade"} <= drawn()
    bpy.ops.unflat.add_camera_move(preset="ORBIT")
    work.photo.unflat_shot.use_blur = True
    bpy.ops.unflat.paint(canvas="DEPTH")
    assert {"seconds", "blur", "unflat.render_video", "unflat.discard_painting"} <= drawn()
    for mode, shown in (("DISPLACED", "Edge Cutting"), ("POINTS", "Point Size")):
        work.rebuild(mode=mode, size_from="DISTANCE")
        assert shown in drawn() and "faces" not in drawn()
        seen |= drawn()
    assert {cls.__name__ for cls in classes(bpy.types.Panel, bpy.types.Menu)} <= seen
    settings.format_version += 1
    assert "unflat.export" in drawn() and "mode" not in drawn()


def test_a_control_that_cannot_act_says_why(addon, drawn, work):
    def says(words):
        return any(words in text for text in drawn())

    shot = work.start().photo.unflat_shot
    assert says("Choose a camera")
    bpy.ops.unflat.add_camera_move(preset="LOOP")
    bpy.ops.unflat.add_atmosphere(use_dust=True)
    assert says("A loop has no") and says("Tick Depth") and not says("Choose a camera") and not says("You have edited")
    assert {"Haze Strength", "Dust Motes", "unflat.remove_atmosphere"} <= drawn()
    shot.camera.data.dof.keyframe_insert("focus_distance")
    assert says("The focus follows") and not says("You have edited")
    shot.camera.keyframe_insert("location", frame=7)
    assert says("You have edited")


def test_the_preferences_and_set_up_draw(addon, scene, viewport, drawn, monkeypatch, tmp_path):
    def preferences():
        real = addon("setup.operators").preferences()
        with viewport():
            page = Instance(type(real), device=real.device, python=real.python)
            page.draw(bpy.context)
        return page.layout.drawn

    bpy.ops.unflat.list_models()
    assert "unflat.choose_model" in preferences()
    monkeypatch.delenv("UNFLAT_EXECUTABLE")
    monkeypatch.setenv("UNFLAT_HOME", str(tmp_path))
    monkeypatch.setattr(addon("setup.setup_task").state, "error", "The disk is full")
    assert {"unflat.set_up", "python", "The disk is full"} <= set(preferences())
    assert "unflat.set_up" in drawn() and "unflat.import_photo" not in drawn()


def test_the_entries_in_blenders_own_menus_draw(addon, work):
    work.start()
    bpy.ops.unflat.paint(canvas="SKY")
    context = Overlay(bpy.context, space_data=SimpleNamespace(image=work.photo.unflat.sky_canvas))
    menu = SimpleNamespace(layout=stand_ins.Layout())
    for name in ("TOPBAR_MT_file_import", "IMAGE_MT_image", "IMAGE_MT_editor_menus"):
        for draw in getattr(bpy.types, name).draw._draw_funcs:
            if "unflat" in draw.__module__:
                draw(menu, context)
    assert {"unflat.import_photo", "unflat.import_image", "unflat.finish_painting"} <= set(menu.layout.drawn)


class Press:
    """An operator as its button starts it."""

    def __init__(self, cls, **properties):
        self.opened, self.operator = [], Instance(cls, **properties)
        self.context = stand_ins.window_context(self.opened)
        self.result = self.operator.invoke(self.context, event("LEFTMOUSE"))

    def send(self, *arguments):
        self.result = self.operator.modal(self.context, event(*arguments))
        return self.result

    def wait(self):
        deadline = time.monotonic() + LONGEST_JOB_SECONDS
        while not self.send("TIMER") & {"FINISHED", "CANCELLED"}:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return self.result


@pytest.fixture
def press(addon, classes, monkeypatch):
    module = addon("controls.bases")
    monkeypatch.setattr(module, "bpy", Overlay(bpy, app=Overlay(bpy.app, background=False)))
    by_name = {cls.bl_idname.removeprefix("unflat."): cls for cls in classes(bpy.types.Operator)}
    yield lambda name, **properties: Press(by_name[name], **properties)
    addon("controls.progress").unregister()  # the bpy module fires none, so a warm-up would never end


def test_every_operator_can_be_started_and_left_and_changes_nothing(classes, work, press, viewport):
    work.start()
    bpy.ops.unflat.add_camera_move(preset="ORBIT")
    before = set(bpy.data.user_map())
    interactive = [cls for cls in classes(bpy.types.Operator) if hasattr(cls, "invoke") or hasattr(cls, "modal")]
    assert len(interactive) >= 19
    for cls in interactive:
        with viewport():
            pressed = press(cls.bl_idname.removeprefix("unflat."))
            if "modal_handler_add" in pressed.opened:
                assert not pressed.send("MOUSEMOVE", "NOTHING") & {"FINISHED", "CANCELLED"}, cls
                assert pressed.send("ESC") == {"CANCELLED"}, cls
            elif pressed.opened:
                assert pressed.result == {"RUNNING_MODAL"}, cls
                for step in ("check", "draw", "cancel"):
                    if hasattr(cls, step):
                        getattr(pressed.operator, step)(pressed.context)
            else:
                assert pressed.result == {"CANCELLED"} and pressed.operator.reports, f"{cls} does not say why it ends"
        assert set(bpy.data.user_map()) == before, cls
        assert not work.addon("controls.progress").is_busy(), cls


def test_the_model_is_loaded_while_the_file_browser_is_open(addon, scene, press):
    assert press("import_photo").opened == ["fileselect_add"]
    [warming] = addon("controls.progress")._ticks
    assert warming.result() is None and not addon("controls.progress").is_busy()
    assert addon("connection").backend().server.is_running


def test_a_dropped_photo_is_imported_under_a_progress_bar(scene, make_photo, press, drawn):
    path = make_photo()
    pressed = press("import_photo", filepath=str(path), depth_path=str(path.with_suffix(".npy")), quality="DRAFT")
    assert "unflat.cancel_job" in drawn()
    assert pressed.send("G") == {"PASS_THROUGH"}
    assert pressed.wait() == {"FINISHED"}
    assert scene.camera.name == "room Camera" and "unflat.cancel_job" not in drawn()


def test_the_question_about_edits_comes_before_the_rebuild(work, press):
    work.start().main().data.edges[0].use_seam = True
    pressed = press("rebuild")
    assert pressed.opened == ["invoke_confirm"] and work.main().data.edges[0].use_seam
    pressed.operator.execute(pressed.context)  # as on a yes
    assert pressed.wait() == {"FINISHED"}
    assert not any(edge.use_seam for edge in work.main().data.edges)


@pytest.mark.parametrize("name", ["set_real_size", "set_clean_plate"])
def test_a_dialog_asks_about_edits_itself(work, press, name):
    work.start().main().data.edges[0].use_seam = True
    pressed = press(name)
    pressed.operator.draw(pressed.context)
    assert "replace_edited" in pressed.operator.layout.drawn


def test_the_file_browser_follows_the_export_format(work, press, tmp_path):
    work.start().photo.unflat.export_format = "PLY"
    pressed = press("export")
    assert pressed.operator.filepath == "room.ply"
    pressed.operator.filepath, pressed.operator.file_format = str(tmp_path / "room.ply"), "STL"
    assert pressed.operator.check(pressed.context)
    assert pressed.operator.execute(pressed.context) == {"RUNNING_MODAL"} and pressed.wait() == {"FINISHED"}
    assert [path.name for path in tmp_path.iterdir()] == ["room.stl"]


def test_a_click_picks_what_is_under_it_and_a_miss_asks_again(work, press, viewport, monkeypatch):
    camera = work.start(sky=True).part("CAMERA").matrix_world
    bpy.ops.unflat.add_camera_move(preset="ORBIT")
    ray = Vector((0, 0.3, -1))
    monkeypatch.setattr(view3d_utils, "region_2d_to_origin_3d", lambda *_: camera.translation)
    monkeypatch.setattr(view3d_utils, "region_2d_to_vector_3d", lambda *_: camera.to_3x3() @ ray)
    with viewport():
        pressed = press("pick_shot_point", purpose="PIVOT")
        assert pressed.send("WHEELUPMOUSE") == {"PASS_THROUGH"}
        assert pressed.send("LEFTMOUSE") == {"RUNNING_MODAL"}  # on the sky
        ray.y = 0
        assert pressed.send("LEFTMOUSE") == {"FINISHED"}
    assert work.photo.unflat_shot.pivot[:] == pytest.approx((0.5, 0.5), abs=0.01)


def test_clicks_shape_a_mask_that_is_shown_and_only_enter_makes_the_object(work, press, viewport, drawn, monkeypatch):
    def click(across, down, **keys):
        ray[:] = work.addon("photo.surface").ray_at(work.photo, (across, down))
        pressed.operator.modal(pressed.context, Overlay(event("LEFTMOUSE"), **keys))

    def shown():
        deadline = time.monotonic() + LONGEST_JOB_SECONDS
        while pressed.send("TIMER") == {"PASS_THROUGH"} and pressed.operator._job is not None:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return pressed.operator._overlay._colours[..., 3] > 0

    camera, ray = work.start().part("CAMERA").matrix_world, Vector()
    monkeypatch.setattr(view3d_utils, "region_2d_to_origin_3d", lambda *_: camera.translation)
    monkeypatch.setattr(view3d_utils, "region_2d_to_vector_3d", lambda *_: ray)
    with viewport():
        pressed = press("pick_subject")
        click(0.5, 0.6)
        first = shown()
        assert first[34, 45] and not first[5, 5] and work.part("SUBJECT") is None
        click(0.1, 0.1, ctrl=True)
        assert [adds for *_, adds in pressed.operator._clicks] == [True, False]
        pressed.send("BACK_SPACE")
        assert (shown() == first).all()
        assert pressed.send("RET") == {"FINISHED"}
    assert bpy.context.active_object == work.part("SUBJECT") is not None
    assert {"room Subject", "unflat.remove_object", "unflat.mend_sky"} <= drawn()
