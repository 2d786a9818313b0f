"""Objects cut out by their masks, and mended. No network runs."""

import cv2
import numpy as np
import pytest
from unflat.geometry.build import mesh_scene
from unflat.geometry.camera import Camera
from unflat.geometry.options import SceneOptions
from unflat.objects.layers import layer_pictures
from unflat.objects.mending import mended
from unflat.objects.picks import PickSettings, Use
from unflat.objects.tracing import Traced, apart, held_to
from unflat_models.imaging import dilate, erode
from unflat_models.painter import Painter

REST = ["Surface", "Wisps", "Fill", "Sky"]


def coverage(mask):
    return mask * np.uint8(255)


def is_red(colour):
    return colour[..., 0] > colour[..., 1] + 60


@pytest.fixture
def build(yard, as_photo, as_estimate):
    def scene_of(*masks, depth=yard.depth, measured=True, **options):
        objects = {number: coverage(mask) for number, mask in enumerate(masks, 1)}
        return mesh_scene(as_photo(yard.rgb), as_estimate(depth, measured), SceneOptions(**options), objects=objects)

    return scene_of


@pytest.fixture
def mend(yard, as_estimate):
    def metres(mask, depth=yard.depth, **settings):
        estimate = as_estimate(depth)
        traced = Traced(PickSettings(1, **settings), coverage(mask))
        return mended(estimate, [traced], Camera.of(estimate, (192, 144))).metres()

    return metres


def test_an_object_comes_off_the_floor_and_leaves_a_whole_background(yard, build, look):
    scene = build(yard.post)
    subject = np.isfinite(look(scene, only=["Subject", "Subject Wisps"])[0])
    assert (subject & yard.post).sum() / (subject | yard.post).sum() > 0.97
    depth, colour = look(scene, only=REST)
    assert (colour[..., 3] == 255).all() and not is_red(colour).any()
    assert np.allclose(depth[30:80, 90:102], 10, rtol=0.05)
    assert np.allclose(depth[105:125, 96], yard.depth[105:125, 5], rtol=0.1)


@pytest.mark.parametrize("quality", ["draft", "standard"])
def test_with_its_objects_in_place_the_scene_is_the_photo(yard, build, look, quality):
    rug = np.zeros_like(yard.post)
    rug[120:135, 20:60] = True  # no step in depth anywhere round it
    scene = build(yard.post, rug, quality=quality)
    assert {"Subject", "Subject 2"} <= {layer.name for layer in scene.layers}
    assert (np.abs(look(scene)[1][..., :3] - yard.rgb).max(axis=2) > 25).mean() < 0.005
    assert np.isfinite(look(scene, only=["Subject 2", "Subject 2 Wisps"])[0])[rug].all()


def test_the_mask_overrules_the_depths_outline(yard, build, look):
    depth = np.where(dilate(yard.post, 2), 3.5, yard.depth)
    depth[:30] = yard.depth[:30, :1]  # its top is lost to the wall and the sky
    scene = build(yard.post, depth=depth, measured=False)
    assert np.allclose(look(scene, only=["Subject", "Subject Wisps"])[0][erode(yard.post, 1)], 3.5, rtol=0.03)
    assert look(scene, only=REST)[0][:85].min() > 8


def test_any_masks_make_a_sound_scene_within_the_budget(yard, build):
    rng = np.random.default_rng(0)
    blobs = [cv2.blur(rng.random((144, 192)), (15, 15)) > 0.53 for _ in range(6)]
    speck = np.zeros_like(yard.post)
    speck[0, 0] = True
    for masks in (blobs, [yard.sky], [~yard.sky], [np.ones_like(speck)], [speck, yard.floor]):
        for faces in (400, 20_000):
            layers = build(*masks, faces=faces).layers
            assert 0 < sum(len(layer.faces) for layer in layers) <= faces
            assert all(np.isfinite(layer.vertices).all() for layer in layers)


def test_the_smaller_of_two_objects_has_what_they_share(yard):
    top = yard.post.copy()
    top[40:] = False
    parted = apart([Traced(PickSettings(1), coverage(yard.post)), Traced(PickSettings(2), coverage(erode(top, 1)))])
    assert np.array_equal(parted[2] > 0, erode(top, 1))
    assert not parted[1][:30].any() and parted[1][45:][yard.post[45:]].all()


def test_the_outline_network_can_neither_lose_a_limb_nor_add_a_neighbour(yard):
    mask = yard.post.copy()
    mask[60, 115:150] = True
    assert held_to(np.zeros(mask.shape, np.uint8), mask, ~mask)[60, 125:150].all()
    greedy = held_to(np.full(mask.shape, 255, np.uint8), mask, ~mask & ~yard.floor)
    assert not greedy[~dilate(mask, 6)].any() and not greedy[110:][~dilate(mask, 1)[110:]].any()
    assert greedy[30:50][dilate(mask, 3)[30:50]].all()


def test_nearer_moves_the_object_alone(yard, mend):
    metres = mend(yard.post, distance=0.8)
    assert np.allclose(metres[yard.post], 2.8, rtol=0.01)
    assert np.allclose(metres[~dilate(yard.post, 3)], yard.depth[~dilate(yard.post, 3)], rtol=1e-6)


def test_flatten_puts_a_mirror_back_on_its_wall(yard, mend):
    mirror, depth = np.zeros_like(yard.post), yard.depth.copy()
    mirror[35:75, 15:60] = True
    depth[erode(mirror, 5)] = 16
    assert np.allclose(mend(mirror, depth, is_flat=True)[mirror], 10, rtol=0.02)


def test_sky_is_mended_both_ways(yard, mend):
    cloud = np.zeros_like(yard.post)
    cloud[3:12, 20:50] = True
    assert np.isinf(mend(cloud, np.where(cloud, 5, yard.depth), use=Use.SKY)[yard.sky]).all()
    tower = np.zeros_like(yard.post)
    tower[5:22, 140:160] = True
    assert np.allclose(mend(tower, use=Use.LAND)[tower], 10)


def test_layer_pictures_stack_up_to_the_photo(yard, as_photo, as_estimate):
    pictures = layer_pictures(as_photo(yard.rgb), as_estimate(yard.depth), {1: coverage(yard.post)}, Painter())
    front, back = (pictures[name].astype(float) for name in ("Subject", "Background"))
    alpha = front[..., 3:] / 255
    assert np.abs(front[..., :3] * alpha + back[..., :3] * (1 - alpha) - yard.rgb).mean() < 0.5
    assert not is_red(back).any() and not front[~dilate(yard.post, 4)].any()
