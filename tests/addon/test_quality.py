"""Quality can be changed after the import."""

import bpy
import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def draft(work, scene, sample_photo, tmp_path):
    """From the built-in model, with a lens that only the file states."""
    exif = Image.Exif()
    exif[0x8769] = {0xA405: 35}
    Image.open(sample_photo).resize((256, 144)).save(tmp_path / "otter.png", exif=exif)
    bpy.ops.unflat.import_photo(filepath=str(tmp_path / "otter.png"), quality="DRAFT", mode="DISPLACED")
    return work


def test_a_higher_quality_gives_what_importing_at_it_gives_and_a_lower_keeps_that(draft, tmp_path):
    settings = draft.photo.unflat
    first = settings.estimate
    settings.property_unset("estimated_at")  # as 0.1.0 left it
    raised, better = draft.rebuild(quality="STANDARD").positions(draft.part("CAMERA")), settings.estimate
    assert better != first and settings.lens_from == "exif"
    assert draft.rebuild(quality="DRAFT").rebuild(quality="STANDARD") and settings.estimate == better
    bpy.ops.unflat.import_photo(filepath=str(tmp_path / "otter.png"), quality="STANDARD", mode="DISPLACED")
    assert np.allclose(draft.positions(draft.part("CAMERA")), raised, rtol=1e-3, atol=1e-2)


def test_painted_depth_is_kept_until_it_is_discarded(draft):
    first = draft.photo.unflat.estimate
    bpy.ops.unflat.paint(canvas="DEPTH")
    draft.paint(draft.photo.unflat.depth_canvas, slice(0, 20), slice(0, 20), 0.9)
    assert draft.rebuild(quality="STANDARD").photo.unflat.estimate == first
    bpy.ops.unflat.discard_painting(canvas="DEPTH")
    assert draft.photo.unflat.estimate != first


def test_the_artists_own_depth_is_never_replaced(work):
    first = work.start(mode="DISPLACED").positions()
    work.photo.unflat.property_unset("estimated_at")
    assert np.array_equal(work.rebuild(quality="STANDARD").positions(), first)


def test_a_depth_strength_that_was_changed_reaches_a_grid_that_was_built_before(work):
    def strength():
        return work.addon("blender.nodes").get_input(work.main().modifiers[0], "Depth Strength")

    work.start(mode="DISPLACED").rebuild(mode="MESH", depth_strength=2).rebuild(mode="DISPLACED")
    assert strength() == 2
    work.addon("blender.nodes").set_input(work.main().modifiers[0], "Depth Strength", 0.5)
    assert work.rebuild() and strength() == 0.5
