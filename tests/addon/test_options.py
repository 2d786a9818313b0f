"""The add-on's tables of options and of scene kinds, against the backend's."""

import json
from dataclasses import fields

import bpy
import pytest

pytest.importorskip("unflat", reason="only the backend's program is installed here")

from unflat.options import Options, SceneKind
from unflat_models.base import Quality


def test_both_sides_know_the_same_kinds_and_qualities(addon):
    assert {kind.id.lower() for kind in addon("photo.kinds").KINDS} == set(SceneKind) - {SceneKind.RELIEF}
    assert [name.lower() for name, *_ in addon("photo.options").QUALITIES] == list(Quality)


def test_every_option_is_one_of_the_backends_with_the_same_default(addon, scene):
    photo = bpy.data.collections.new("Photo")
    sent = {option.field for option in addon("photo.options").OPTIONS} - {None, "kind"}
    assert sent <= {field.name for field in fields(Options)}
    for kind in addon("photo.kinds").KINDS:
        request = addon("photo.requests").rebuild_request(photo, {"mode": kind.id})
        del request["kind"]
        assert Options(**request) == Options()


def test_the_backend_takes_every_number_that_the_interface_allows(addon, scene):
    photo = bpy.data.collections.new("Photo")
    for option in addon("photo.options").PANEL_OPTIONS:
        limits = photo.unflat.bl_rna.properties[option.name]
        for value in (limits.hard_min, limits.hard_max) if limits.type in {"INT", "FLOAT"} else ():
            assert getattr(Options(**{option.field: value}), option.field) == value


def test_an_option_that_is_newer_than_the_file_asks_for_no_rebuild_until_it_is_changed(addon, import_room):
    photo, is_due = import_room(), addon("photo.requests").is_rebuild_due
    built = json.loads(photo.unflat.built_request)
    del built["depth_strength"]
    photo.unflat.built_request = json.dumps(built)
    assert not is_due(photo)
    photo.unflat.depth_strength = 2
    assert is_due(photo)
