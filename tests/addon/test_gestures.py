"""Jobs wait for a Grab or a stroke to end. The bpy module runs no modal operators, so these are stand-ins."""

from types import SimpleNamespace

import bpy
import pytest


def operator(name, *steps):
    return SimpleNamespace(bl_idname=name, macros=[SimpleNamespace(bl_idname=step) for step in steps])


def test_blender_has_what_the_stand_ins_imitate(addon, scene):
    assert "modal_operators" in bpy.types.Window.bl_rna.properties
    assert "bl_idname" in bpy.types.Operator.bl_rna.properties["macros"].fixed_type.properties
    assert not addon("controls.bases").is_mid_gesture(bpy.context.window_manager)


@pytest.mark.parametrize(
    ("running", "is_gesture"),
    [
        (operator("TRANSFORM_OT_translate"), True),
        (operator("SCULPT_OT_brush_stroke"), True),
        (operator("GIZMOGROUP_OT_gizmo_tweak"), True),
        (operator("OBJECT_OT_duplicate_move", "OBJECT_OT_duplicate", "TRANSFORM_OT_translate"), True),
        (operator("WM_OT_screencast_keys"), False),
        (operator("MESHTOOLS_OT_overlay"), False),
        (None, False),  # its add-on was disabled while it ran
    ],
)
def test_only_operators_that_hold_scene_data_count(addon, running, is_gesture):
    windows = [SimpleNamespace(modal_operators=[]), SimpleNamespace(modal_operators=[running])]
    assert addon("controls.bases").is_mid_gesture(SimpleNamespace(windows=windows)) == is_gesture


def test_a_modal_job_waits_out_a_gesture_and_a_script_does_not(addon, monkeypatch):
    module, answers = addon("controls.bases"), [False, True, True]
    monkeypatch.setattr(module, "is_mid_gesture", lambda _: answers.pop())
    assert list(module.JobOperator.wait_for_gesture(SimpleNamespace())) == []
    assert len(list(module.JobOperator.wait_for_gesture(SimpleNamespace(_timer=object())))) == 2


def test_import_and_rebuild_wait_before_they_touch_the_scene(addon, import_room, monkeypatch):
    meshes_at_each_wait = []

    def wait(self):
        meshes_at_each_wait.append({mesh.session_uid for mesh in bpy.data.meshes})
        yield None

    monkeypatch.setattr(addon("controls.bases").JobOperator, "wait_for_gesture", wait)
    import_room()
    imported = {mesh.session_uid for mesh in bpy.data.meshes}
    bpy.ops.unflat.rebuild()
    assert meshes_at_each_wait == [set(), imported]
