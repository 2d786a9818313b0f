import numpy as np
import pytest
from unflat.geometry.disocclusion.removal import removed
from unflat.geometry.disocclusion.shadows import shadow_of
from unflat.geometry.disocclusion.support import Support
from unflat_models.imaging import dilate

UNLEARNT = pytest.mark.xfail(reason="the shipped weights bend the wall's stripes and blur its foot")


@pytest.mark.parametrize("levels", [12, pytest.param(8, marks=UNLEARNT)])
@pytest.mark.parametrize("enlargement", [1, 3])
def test_floor_wall_and_sky_go_on_where_a_post_stood(yard, enlargement, levels):
    rgb = yard.rgb.astype(np.uint8).repeat(enlargement, axis=0).repeat(enlargement, axis=1)
    inverse_depth, hole = (1 / yard.depth).astype(np.float32), dilate(yard.post, 1)
    picture, depth = removed(rgb, inverse_depth, hole)
    outside = ~hole.repeat(enlargement, axis=0).repeat(enlargement, axis=1)
    assert np.array_equal(picture[outside], rgb[outside])
    assert np.array_equal(depth[~hole], inverse_depth[~hole])
    assert np.mean(np.isclose(depth, inverse_depth[:, :1], rtol=0.08)[hole]) > 0.93
    assert np.abs(picture.astype(int) - rgb[:, :1])[~outside].mean() < levels
    assert picture[..., 0].max() < 160  # the post had 240


def test_nothing_is_copied_from_what_is_to_be_avoided():
    rgb = np.random.default_rng(0).integers(60, 120, (100, 100, 3), np.uint8)
    hole, other = np.zeros((2, 100, 100), bool)
    hole[30:70, 30:50] = other[20:80, 50:75] = True
    rgb[other] = (255, 0, 0)
    picture, _ = removed(rgb, np.ones((100, 100), np.float32), hole, other)
    assert picture[hole, 0].max() < 150
    assert np.array_equal(picture[other], rgb[other])


@pytest.mark.parametrize("everything", [False, True])
def test_an_empty_or_a_whole_mask_changes_nothing(yard, everything):
    rgb, inverse_depth = yard.rgb.astype(np.uint8), (1 / yard.depth).astype(np.float32)
    mask = np.full(yard.post.shape, everything)
    assert np.array_equal(removed(rgb, inverse_depth, mask)[0], rgb)
    assert not shadow_of(mask, rgb, Support.of(mask, inverse_depth)).any()


def shadow_in(yard, dark, depth=None):
    rgb = np.where(dark[..., None], yard.rgb // 2, yard.rgb).astype(np.uint8)
    inverse_depth = (1 / (yard.depth if depth is None else depth)).astype(np.float32)
    return shadow_of(yard.post, rgb, Support.of(yard.post, inverse_depth))


def with_a_crate(yard):
    """Its depth, and the crate, which stands against the post's foot."""
    crate = np.zeros_like(yard.post)
    crate[104:128, 100:150] = True
    return np.where(crate & ~yard.post, 3.6, yard.depth), crate & ~yard.post


@pytest.mark.parametrize("length", [20, 42])
def test_its_shadow_is_found_to_the_tip_and_one_elsewhere_is_not(yard, length):
    rows, columns = np.indices(yard.post.shape)
    own = (np.hypot((columns - 95 - length) / (length + 4), (rows - 127) / 7) < 1) & ~yard.post
    other = np.hypot((columns - 30) / 15, (rows - 127) / 7) < 1
    shadow = shadow_in(yard, own | other)
    assert shadow[own].mean() > 0.99
    assert not shadow[~dilate(own, 4)].any()


def test_a_dark_neighbour_is_no_shadow(yard):
    depth, crate = with_a_crate(yard)
    assert not shadow_in(yard, crate, depth)[:120].any()


def test_a_neighbour_is_told_from_a_wall_close_behind(yard):
    depth, crate = with_a_crate(yard)
    neighbours = Support.of(yard.post, (1 / depth).astype(np.float32)).neighbours
    assert neighbours[crate].mean() > 0.7 and not neighbours[~crate].any()
    assert not Support.of(yard.post, (1 / np.minimum(yard.depth, 3.8)).astype(np.float32)).neighbours.any()
