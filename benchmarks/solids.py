"""Measures solids against the true shapes of rendered objects, and prints a Markdown table.

python -m benchmarks.solids FOLDER    the renders are made there once, as `unflat render` needs

Each object stands alone on a floor, and its mask and the lens are given. Only its distance is fitted. A point is close
within 5% of the diagonal of the object's box. Spikes are how far the worst hundredth of it strays, in % of that.
"""

import argparse
import math
import tempfile
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image
from scipy.spatial import KDTree
from unflat import mesh
from unflat.geometry.scene import Role
from unflat_models.training.rng import Rng
from unflat_models.training.scenes.assets import Assets
from unflat_models.training.scenes.modelling import materials
from unflat_models.training.scenes.modelling.scene import Pose, Scene
from unflat_models.training.scenes.photography.cameras import Setting, Viewpoint, heading
from unflat_models.training.scenes.photography.render import render_view, set_up_renderer
from unflat_models.training.scenes.photography.sky import add_sky
from unflat_models.training.scenes.whole_shapes import SHAPE_MIX, scene_surface
from unflat_models.training.solids.everyday import everyday_shape

NUMBERS = range(100_000, 100_024)  # seeds that training does not use
PIXELS, FOV = 480 * 360, 45
POINTS, CLOSE, CELL = 10_000, 0.05, 0.016


def render(folder: Path, number: int, assets: Assets, scratch: Path) -> None:
    """Two in three are everyday shapes."""
    rng = Rng(number)
    scene = Scene(assets, rng)
    if number % 3:
        shape = everyday_shape(rng)
        points = 0.2 * (shape.points - (0, 0, shape.points[:, 2].min())) / np.ptp(shape.points, axis=0).max()
        paint = materials.printed(scene) if rng.chance(0.5) else scene.paint(rng.colour(darkest=0.4))
        scene.instance(scene.mesh(points, shape.faces, paint), Pose())
    else:
        SHAPE_MIX[number // 3 % len(SHAPE_MIX)][1](scene)
    truth = scene_surface().scatter(rng, POINTS)["point"]
    size, middle = np.linalg.norm(np.ptp(truth, axis=0)), (truth.min(axis=0) + truth.max(axis=0)) / 2
    scene.shape(Pose(z=-size), (12 * size, 12 * size, size), materials.floor(scene))
    scene.flush()
    ahead = heading(rng.normal(math.pi / 2, 1), -rng.uniform(8, 35))
    viewpoint = Viewpoint(middle - rng.uniform(1.7, 2.4) * size * ahead, middle, FOV, 4 / 3)
    view = render_view(Setting(lambda: viewpoint, add_sky(scene)), viewpoint, PIXELS, rng, scratch)

    height, width = view.depth.shape
    x, y = np.meshgrid(np.arange(width) + 0.5 - width / 2, height / 2 - 0.5 - np.arange(height))
    seen = np.dstack([x / view.focal, y / view.focal, -np.ones_like(x)]) * view.depth.clip(max=20 * size)[..., None]
    mask = (seen @ view.up + viewpoint.position[2] > 0.004 * size) & (view.depth < 4 * size)
    world = [np.cross(ahead, (0, 0, 1)), np.cross(np.cross(ahead, (0, 0, 1)), ahead), -ahead]
    axes = np.array([axis / np.linalg.norm(axis) for axis in world])
    roll = math.atan2(view.up[0], view.up[1])
    axes[:2] = np.array([(math.cos(roll), math.sin(roll)), (-math.sin(roll), math.cos(roll))]) @ axes[:2]
    folder.mkdir(parents=True, exist_ok=True)
    Image.fromarray(view.rgb).save(folder / "image.jpg", quality=95)
    Image.fromarray(mask).save(folder / "mask.png")
    np.savez(folder / "truth.npz", surface=(truth - viewpoint.position) @ axes.T, depth=view.depth)


def front_depth(points: np.ndarray) -> float:
    """The median, over directions, of the nearest point's depth."""
    nearest_first = points[np.argsort(-points[:, 2])]
    _, firsts = np.unique(nearest_first[:, :2] / nearest_first[:, 2:] // CELL, axis=0, return_index=True)
    return float(np.median(-nearest_first[firsts, 2]))


def compare(body: trimesh.Trimesh, truth: np.ndarray) -> list[float]:
    """F-score, precision, recall, spikes, and 100 if it is closed."""
    points = trimesh.sample.sample_surface(body, POINTS, seed=0)[0]
    points *= front_depth(truth) / front_depth(points)
    diagonal = np.linalg.norm(np.ptp(truth, axis=0))
    strays, gaps = (KDTree(to).query(start)[0] / diagonal for start, to in ((points, truth), (truth, points)))
    precision, recall = (100 * np.mean(each < CLOSE) for each in (strays, gaps))
    f_score = 2 * precision * recall / max(precision + recall, 1)
    return [f_score, precision, recall, 100 * np.percentile(strays, 99), 100 * body.is_volume]


def measure(folder: Path, solid: bool) -> list[float]:
    scene = mesh(folder / "image.jpg", masks=[folder / "mask.png"], fov=FOV, model="builtin", solid=solid)
    layers = [layer for layer in scene.layers if layer.number and layer.role is not Role.WISPS]
    parts = [trimesh.Trimesh(scene.camera.from_world(layer.vertices), layer.faces) for layer in layers]
    return compare(trimesh.util.concatenate(parts).process(), np.load(folder / "truth.npz")["surface"])


def rendered(root: Path) -> list[Path]:
    folders = {number: root / str(number) for number in NUMBERS}
    if missing := [number for number, folder in folders.items() if not (folder / "truth.npz").exists()]:
        set_up_renderer(threads=0)
        with tempfile.TemporaryDirectory() as scratch:
            assets = Assets(Path(scratch))
            for number in missing:
                render(folders[number], number, assets, Path(scratch))
    return list(folders.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folders = rendered(parser.parse_args().folder.resolve())
    print("| | F-score | Precision | Recall | Spikes | Closed |\n|---|---|---|---|---|---|")
    for name, solid in (("As picked", False), ("Solid", True)):
        figures = np.mean([measure(folder, solid) for folder in folders], axis=0)
        print(f"| {name} |", " | ".join(f"{figure:.1f}" for figure in figures), "|")


if __name__ == "__main__":
    main()
