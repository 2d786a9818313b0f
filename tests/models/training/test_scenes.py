import subprocess
import sys

import numpy as np
import pytest
from unflat_models.training.scenes import assets
from unflat_models.training.views import SPHERE_META, find_data_sets, read_view

pytestmark = pytest.mark.skipif(not assets.installed(), reason=f"needs Debian's {assets.PACKAGES}")

# The generator resets Blender, so it runs in a process of its own.
EACH_KIND_ONCE = """
import sys
from pathlib import Path
from unflat_models.training.scenes import generate
generate.SCENE_MIX[:] = {build: (name, build, 2) for name, build, _ in generate.SCENE_MIX}.values()
generate.generate(Path(sys.argv[1]), range(len(generate.SCENE_MIX)), generate.RenderOptions(6000))
"""
TEST_CARDS = """
import sys
from pathlib import Path
import numpy as np
from unflat_models.training.scenes import generate
from unflat_models.training.scenes.photography.cameras import Setting, Viewpoint
from unflat_models.training.scenes.modelling.scene import Pose

def broken(scene):
    raise ValueError("unlucky")

def rods(scene):
    scene.shape(Pose(0, 5.05, -20), (40, 0.1, 40), scene.paint((0, 0, 0), 1))
    for x in np.arange(-2, 2, 0.3):
        scene.rod((x, 2, -3), (x + 0.7, 2, 3), 0.07, scene.paint((1, 1, 1), glow=1))
    viewpoint = Viewpoint(np.zeros(3), np.array([0, 1.0, 0]), 60, 1.5)
    return Setting(lambda: viewpoint, np.zeros((8, 8, 3), np.float32))

generate.SCENE_MIX[:] = [("broken", broken, 1), ("rods", rods, 1)]
generate.generate(Path(sys.argv[1]), range(2), generate.RenderOptions(20000, int(sys.argv[2]), sphere_width=256))
"""


def python(*words):
    return subprocess.run([sys.executable, *map(str, words)], capture_output=True, text=True, timeout=900)


def render(folder, first, scenes):
    done = python("-m", "unflat", "render", folder, "--first", first, "--scenes", scenes, "--pixels", 6000)
    assert done.returncode == 0, done.stderr
    return find_data_sets([folder])


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    done = python("-c", EACH_KIND_ONCE, folder)
    assert done.returncode == 0, done.stderr
    return {each.name: [read_view(view) for view in views] for each, views in find_data_sets([folder]).items()}


def test_every_kind_of_scene_renders_and_only_outdoors_has_sky(rendered):
    indoors = {"homes", "workplaces", "halls", "still_lifes", "close_ups"}
    assert set(rendered) >= indoors | {"streets", "landscapes", "vistas"}
    sky = {name: np.mean([np.isinf(view.depth).mean() for view in views]) for name, views in rendered.items()}
    assert max(sky[name] for name in indoors) < 0.001 < sky["streets"]


def test_close_ups_and_vistas_have_their_true_size(rendered):
    assert all(np.percentile(view.depth, 20) < 1.5 for view in rendered["close_ups"])
    assert max(view.depth[np.isfinite(view.depth)].max() for view in rendered["vistas"]) > 500


def test_depth_lens_and_up_agree_that_a_road_is_level(rendered):
    for view in rendered["streets"]:
        height, width = view.depth.shape
        rows, columns = np.nonzero(view.depth < 30)
        rays = np.stack([columns + 0.5 - width / 2, height / 2 - rows - 0.5, np.full(len(rows), -view.focal)], axis=1)
        heights = rays @ view.up * view.depth[rows, columns] / view.focal
        assert np.percentile(heights, 3) - heights.min() < 0.04  # the verge lies 3 cm below the road


def test_a_scene_depends_on_its_number_alone_and_is_not_rendered_twice(tmp_path):
    views = render(tmp_path / "alone", 3, 1)[tmp_path / "alone/still_lifes"]
    after_another = render(tmp_path / "after", 2, 2)[tmp_path / "after/still_lifes"]
    for again, before in zip(views, after_another, strict=True):
        assert np.allclose(read_view(again).depth, read_view(before).depth, rtol=1e-3)
    written = (views[0] / "meta.json").stat().st_mtime_ns
    render(tmp_path / "alone", 3, 1)
    assert (views[0] / "meta.json").stat().st_mtime_ns == written


@pytest.fixture(scope="module", params=[1, 4], ids="{} samples".format)
def cards(request, tmp_path_factory):
    """Bright rods 2 m away before a black wall at 5 m, rendered after a scene that fails."""
    folder = tmp_path_factory.mktemp("cards")
    return folder, python("-c", TEST_CARDS, folder, request.param)


def test_a_failed_scene_is_reported_after_the_others_are_rendered(cards):
    folder, done = cards
    assert "1 of 2 scenes failed" in done.stderr
    assert list(find_data_sets([folder])) == [folder / "rods"]


def test_depth_is_unmixed_and_lies_exactly_on_the_picture(cards):
    view = read_view(cards[0] / "rods/000001_0")
    on_rod = np.abs(view.depth - 2) < 0.04
    assert (on_rod | (np.abs(view.depth - 5) < 0.001)).all()
    light = (view.rgb.mean(axis=2) / 255) ** 2.2
    left, centre, right = (light[np.roll(on_rod, shift, axis=1)].mean() for shift in (-1, 0, 1))
    assert centre > max(left, right)
    assert abs(left - right) < 0.25 * (centre - min(left, right))


def test_a_sphere_holds_the_distance_along_each_ray(cards):
    sphere = read_view(cards[0] / "spheres/000001", SPHERE_META)
    assert sphere.depth.shape == (128, 256)
    latitude, longitude = np.meshgrid(*((np.arange(n) + 0.5 - n / 2) / sphere.focal for n in (128, 256)), indexing="ij")
    ahead = (sphere.depth * np.cos(latitude) * np.cos(longitude))[np.isfinite(sphere.depth)]
    assert ((np.abs(ahead - 5) < 0.01) | (np.abs(ahead - 2) < 0.04)).all()
    assert np.isinf(sphere.depth[:, :60]).all()
