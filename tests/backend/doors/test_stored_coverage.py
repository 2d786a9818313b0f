"""The coverage of the rims is found once, for a mesh, and then travels with the stored estimate."""

import json
from dataclasses import replace

import numpy as np
import pytest
from unflat import pipeline
from unflat.analysis import rims, stored
from unflat.archives import pack, unpack
from unflat.depth_maps.reading import read_depth
from unflat.options import Options, SceneKind
from unflat.photo import read_photo
from unflat.pipeline.layouts import Inputs
from unflat_models import soft_outlines
from unflat_models.base import Quality, UnflatError, silent


@pytest.fixture
def inputs(yard):
    return Inputs(read_photo(yard.photo.read_bytes(), "yard"), Options(), read_depth(yard.depth.read_bytes(), "depth"))


@pytest.fixture
def first(inputs):
    return pipeline.scene(SceneKind.MESH, inputs, silent)


def rebuild(first, **options):
    analysis = stored.restore(stored.store(first.analysis))
    return pipeline.scene(SceneKind.MESH, Inputs(first.edited.photo, Options(**options), stored=analysis), silent)


def with_members(data, **changes):
    return pack(unpack(data, stored.MAX_BYTES) | changes)


def test_a_rebuild_gives_the_same_mesh_and_runs_no_network(first, monkeypatch):
    monkeypatch.delattr(soft_outlines, "coverage")
    again = rebuild(first).scene
    for layer, other in zip(first.scene.layers, again.layers, strict=True):
        assert np.array_equal(layer.vertices, other.vertices) and layer.texture == other.texture


def test_an_estimate_without_coverage_gets_it_whatever_became_of_its_model_and_device(inputs):
    first = pipeline.scene(SceneKind.POINTS, inputs, silent)
    assert first.analysis.coverage is None
    again = rebuild(first, model="moge-2-l", device="cuda:7")
    assert again.analysis.coverage[30:48, 31].mean() > 200 and again.analysis.coverage[30:40, 28].mean() < 55


def test_a_mesh_returns_its_coverage_and_changes_no_analysis(first):
    assert first.analysis.coverage is not None and first.edited.analysis.coverage is None


def test_a_draft_needs_no_coverage_and_loses_none(first):
    again = rebuild(first, quality=Quality.DRAFT)
    assert np.array_equal(again.analysis.coverage, first.analysis.coverage)


def test_coverage_for_other_sides_is_dropped_and_damaged_coverage_is_refused(first):
    data = stored.store(first.analysis)
    members = unpack(data, stored.MAX_BYTES)
    facts = json.loads(members["facts"].tobytes()) | {"sides_version": 0}
    assert stored.restore(with_members(data, facts=facts)).coverage is None
    for damaged in (b"", b"not a picture", members["coverage"][:60]):
        with pytest.raises(UnflatError, match="damaged"):
            stored.restore(with_members(data, coverage=damaged))


def test_painted_depth_stands_whichever_side_the_network_saw(first):
    original = first.analysis.estimate
    rim = rims.find_rim(first.edited.photo, first.edited.analysis, Options(), silent)
    painted = original.inverse_depth.copy()
    painted[30:40, 27:33] = 0.3
    kept = rims.unpainted(rim, original, replace(original, inverse_depth=painted))
    assert rim.mask[30:40, 29].all() and not kept.mask[30:40, 27:33].any()
    assert all((painted.take(side)[30:40, 27:33] == np.float32(0.3)).all() for side in (kept.near_at, kept.far_at))
