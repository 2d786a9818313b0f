import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from unflat_models.training.rng import Rng
from unflat_models.training.scenes import assets
from unflat_models.training.scenes.figures import strands
from unflat_models.training.scenes.figures.body import random_body
from unflat_models.training.scenes.figures.surfaces import UP, arc, lathe, length
from unflat_models.training.scenes.modelling.pmd import read_pmd, read_psa

needs_assets = pytest.mark.skipif(not assets.installed(), reason=f"needs anny, and Debian's {assets.PACKAGES}")


def test_subdividing_a_ball_makes_it_rounder_than_halving_its_edges():
    coarse = lathe(arc(-90, 90, 7), 12)
    fine = coarse.carrying(flat=coarse.points).subdivided()
    assert np.abs(length(fine.points) - 1).mean() < 0.3 * np.abs(length(fine["flat"]) - 1).mean()


def test_a_clipped_surface_ends_on_its_border():
    ball = lathe(arc(-90, 90, 9))
    assert ball.clipped(ball.points[:, 2] - 0.2).points[:, 2].min() == pytest.approx(0.2)


def test_hair_falls_around_a_head_and_not_through_it():
    rng, head = Rng(0), lathe(0.1 * arc(-90, 90, 17))
    roots, obstacle = head.scatter(rng, 50, head.points[:, 2] > 0.05), head.scatter(rng, 1500)

    def steer(_, points):
        return strands.kept_outside(points, obstacle, np.full((50, 1), 0.005))

    hair = strands.fallen(roots["point"], roots["normal"], np.full(50, 0.4), -45 * UP, steer, 20)
    assert length(hair).min() > 0.098
    assert np.median(hair[:, -1, 2]) < -0.1


@needs_assets
def test_people_stand_on_the_ground_at_true_sizes():
    bodies = [random_body(Rng(seed), "standing") for seed in range(30)]
    for body in bodies:
        assert body.part("body").points[:, 2].min() == pytest.approx(0, abs=1e-3)
        assert 0.035 < np.linalg.norm(body.joint("l-eye") - body.joint("r-eye")) < 0.08
    adults = [body.joint("head-2")[2] for body in bodies if body.years > 20]
    assert 1.6 < np.mean(adults) < 1.78
    assert all(body.joint("head-2")[2] < 1.35 for body in bodies if body.years < 8)


@needs_assets
def test_a_walking_wolf_keeps_its_size_and_moves_its_legs():
    wolf = read_pmd(assets.game_file("art/meshes/skeletal/wolf.dae.cached.pmd"))
    walk = read_psa(assets.game_file("art/animation/quadraped/wolf_walk.dae.cached.psa"))
    first, later = wolf.posed(walk[0]), wolf.posed(walk[len(walk) // 2])
    assert np.allclose(wolf.posed(wolf.rest), wolf.points, atol=0.01)
    assert np.allclose(np.ptp(first, axis=0)[1:], np.ptp(wolf.points, axis=0)[1:], rtol=0.25)
    is_paw = first[:, 2] < 0.15 * first[:, 2].max()
    assert length(later - first)[is_paw].mean() > 2 * length(later - first)[~is_paw].mean()


@needs_assets
def test_cutouts_have_true_coverage_and_straight_colour(tmp_path):
    words = ["render", tmp_path, "--cutouts", "--first", "1", "--scenes", "2"]
    subprocess.run([sys.executable, "-m", "unflat", *words], check=True, capture_output=True, timeout=300)
    for kind in ("heads", "pets"):
        (file,) = (tmp_path / kind).glob("*/cutout.png")
        pixels = np.asarray(Image.open(file))
        coverage, brightness = pixels[..., 3], pixels[..., :3].mean(axis=2)
        is_faint = (coverage > 0) & (coverage < 64)
        assert (coverage == 0).mean() > 0.1 and (coverage == 255).mean() > 0.1 and is_faint.sum() > 300
        assert brightness[is_faint].mean() > 0.6 * brightness[(coverage > 190) & (coverage < 255)].mean()
