"""A USDZ for phones and headsets, read by the USD library that comes with Blender."""

import bpy
import numpy as np
import pytest

if hasattr(bpy.utils, "expose_bundled_modules"):
    bpy.utils.expose_bundled_modules()
Usd, UsdGeom, UsdUtils = (pytest.importorskip(f"pxr.{name}") for name in ("Usd", "UsdGeom", "UsdUtils"))


def surfaces(stage):
    return [prim for prim in stage.Traverse() if prim.GetAttribute("info:id").Get() == "UsdPreviewSurface"]


@pytest.mark.usefixtures("either_exporter")
def test_it_is_unlit_and_y_up(work, render, tmp_path):
    work.start(sky=True)
    bpy.ops.unflat.add_title()
    seen = render()[..., :3].astype(float)
    stage = Usd.Stage.Open(str(path := work.export(tmp_path / "room.usdz")))
    assert UsdGeom.GetStageUpAxis(stage) == "Y"
    assert len(surfaces(stage)) == len(work.geometry()) + 1
    assert {tuple(each.GetAttribute("inputs:diffuseColor").Get()) for each in surfaces(stage)} == {(0, 0, 0)}
    with work.imported(path):
        bpy.ops.object.light_add(type="SUN", rotation=(1, 0, 0))
        assert np.abs(render()[..., :3] - seen).mean() < 1


def test_a_lit_look_stays_lit(work, tmp_path):
    work.start().photo.unflat.look = "LIT"
    stage = Usd.Stage.Open(str(work.export(tmp_path / "room.usdz")))
    assert {bool(each.GetAttribute("inputs:diffuseColor").GetConnections()) for each in surfaces(stage)} == {True}


@pytest.mark.skipif(not hasattr(UsdUtils, "ComplianceChecker"), reason="this USD has no checks for ARKit")
def test_it_passes_the_checks_for_arkit(work, tmp_path):
    work.start(sky=True)
    bpy.ops.unflat.add_camera_move(seconds=0.2)
    checker = UsdUtils.ComplianceChecker(arkit=True)
    checker.CheckCompliance(str(work.export(tmp_path / "room.usdz")))
    assert checker.GetErrors() + checker.GetFailedChecks() == []


@pytest.mark.parametrize("unit", [1, 0.01])
def test_a_table_top_stands_on_the_origin_and_its_camera_sees_the_same(work, render, tmp_path, unit):
    work.start(sky=True, unit=unit)
    seen, path = render()[..., :3].astype(float), tmp_path / "room.usdz"
    assert bpy.ops.unflat.export(filepath=str(path), use_table_top=True) == {"FINISHED"}
    stage = Usd.Stage.Open(str(path))
    box = UsdGeom.BBoxCache(Usd.TimeCode.Default(), ["default"]).ComputeWorldBound(stage.GetPseudoRoot())
    box = box.ComputeAlignedRange()
    assert max(box.GetSize()) * UsdGeom.GetStageMetersPerUnit(stage) == pytest.approx(0.5, abs=1e-4)
    assert (box.GetMidpoint()[0], box.GetMin()[1], box.GetMidpoint()[2]) == pytest.approx((0, 0, 0), abs=1e-4)
    with work.imported(path):
        assert np.abs(render()[..., :3] - seen).mean() < 1


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="this Blender has one working space")
@pytest.mark.usefixtures("either_exporter")
def test_its_colours_are_tagged_as_srgb_from_any_working_space(work, tmp_path):
    work.start()
    bpy.ops.wm.set_working_color_space(working_space="ACEScg", convert_colors=True)
    stage = Usd.Stage.Open(str(work.export(tmp_path / "room.usdz")))
    assert stage.GetDefaultPrim().GetAttribute("colorSpace:name").Get() == "lin_rec709_scene"
