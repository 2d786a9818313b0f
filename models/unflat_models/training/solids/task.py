"""Random views of whole shapes, with fronts that are spoilt as an estimate of depth spoils them."""

import math
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from unflat_models.imaging import erode, nearest_fill, pixel_centres
from unflat_models.networks.solid import FILLED, SIDE, SolidNetwork
from unflat_models.solid_depths import Front
from unflat_models.training.losses import masked_mean
from unflat_models.training.rng import Rng
from unflat_models.training.samples import Batch
from unflat_models.training.scenes.clouds import CELLS, SHAPE_FILE, cloud_of
from unflat_models.training.scenes.figures.surfaces import rotation
from unflat_models.training.solids.everyday import everyday_shape

EVERYDAY_SHAPES = 900  # at most; one for each step
CELLS_A_PIXEL = 1.35  # at least, or the back would show through the front
FEWEST_PIXELS = 130
TO_CAMERA = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)])  # for one that looks along +Y
TOO_DEEP = 1.15  # what a back that is too deep costs, against one that is too shallow: a spike is the worse fault
SLOPE_WEIGHT = 0.1


class SolidTask(nn.Module):
    def __init__(self, network: SolidNetwork, data: list[Path], steps: int) -> None:
        super().__init__()
        self.network = network
        self.clouds = [cloud_of(everyday_shape(Rng(number))) for number in range(min(steps, EVERYDAY_SHAPES))]
        self.clouds += [np.load(file) for folder in data for file in sorted(folder.rglob(SHAPE_FILE))]

    def batch(self, rng: Rng, size: int, done: float) -> Batch:
        examples: list[tuple[np.ndarray, ...]] = []
        while len(examples) < size:
            front, back = true_view(rng.pick(self.clouds), rng)
            if front.mask.sum() >= FEWEST_PIXELS:
                examples.append((spoilt(front, rng).cues(), np.stack([front.depth, back]), front.mask[None]))
        stacks = (torch.from_numpy(np.stack(each, dtype=np.float32)) for each in zip(*examples, strict=True))
        return dict(zip(("cues", "truth", "mask"), stacks, strict=True))

    def forward(self, batch: Batch, done: float) -> dict[str, Tensor]:
        miss, mask = self.network(batch["cues"]) - batch["truth"], batch["mask"]
        front, back = miss.chunk(2, dim=1)
        terms = {"front": masked_mean(front.abs(), mask), "back": masked_mean(torch.max(TOO_DEEP * back, -back), mask)}
        slopes = []
        for step in (1, 4):
            pooled, inside = functional.avg_pool2d(miss, step), functional.avg_pool2d(mask, step) == 1
            for axis in (2, 3):
                both = inside.narrow(axis, 1, SIDE // step - 1) & inside.narrow(axis, 0, SIDE // step - 1)
                slopes.append(masked_mean(pooled.diff(dim=axis).abs(), both) * SIDE / step / 8)
        return terms | {"slopes": SLOPE_WEIGHT * torch.stack(slopes).sum(dim=0)}


def true_view(cloud: np.ndarray, rng: Rng) -> tuple[Front, np.ndarray]:
    """The nearest and the farthest depth along each ray. The photo's edge may cut the shape off."""
    stance = np.diag(np.exp(rng.normal(0, 0.08, 3))[[0, rng.pick([0, 0, 1]), 2]] * (rng.pick([-1, 1]), 1, 1))
    if rng.chance(0.12):  # it lies on its side
        stance = rotation(np.eye(3)[rng.integers(2)] * math.pi / 2) @ stance
    pitch = math.radians(rng.pick([rng.normal(3, 8), rng.normal(20, 10), rng.normal(20, 10), rng.uniform(10, 65)]))
    yaw = rng.angle() if rng.chance(0.65) else rng.normal(0, 0.5)
    aside = rotation(rng.normal(0, rng.pick([0.03, 0.17]), 3) * (1, 1, 0.3))  # the camera looks past it
    turn = aside @ rotation((pitch, 0, 0)) @ TO_CAMERA
    distance = rng.log_uniform(1.5, 8)
    matrix = torch.tensor(turn @ rotation((0, 0, yaw)) @ stance, dtype=torch.float32)
    x, y, z = (matrix @ torch.from_numpy(cloud).float().T).numpy() - distance * aside[:, 2:].astype(np.float32)
    x, y, depth = x / -z, y / -z, np.log(-z)

    left, right, bottom, top = x.min(), x.max(), y.min(), y.max()
    is_cut = rng.chance(0.15)
    bottom += is_cut * rng.uniform(0.05, 0.5) * (top - bottom)
    middle, span = np.array([left + right, bottom + top]) / 2, float(max(right - left, top - bottom) / FILLED)
    side = int(np.clip(span * distance * CELLS / CELLS_A_PIXEL, 8, SIDE))
    rows, columns = (((each / span + 0.5) * side).astype(np.int32) for each in (middle[1] - y, x - middle[0]))
    pixels = np.where(y >= bottom, rows * side + columns, side**2)
    extremes = np.full((2, side**2 + 1), np.inf, np.float32)
    np.minimum.at(extremes[0], pixels, depth)
    np.minimum.at(extremes[1], pixels, -depth)
    maps = [cv2.medianBlur(each[:-1].reshape(side, side).clip(max=99), 3) for each in extremes]  # closes pinholes
    is_hit = maps[0] < 99
    mask = cv2.resize(is_hit.astype(np.float32), (SIDE, SIDE)) > 0.5
    near, far = (cv2.resize(nearest_fill(each, is_hit), (SIDE, SIDE)) for each in (maps[0], -maps[1]))
    level = np.median(near[mask]) if mask.any() else 0
    is_beyond = (middle[1] - span * (pixel_centres((SIDE, SIDE))[..., 1] - 0.5) < bottom) & ~mask
    is_beyond &= is_cut and rng.chance(0.7)  # otherwise water or a table hides the rest
    return Front(mask, (near - level) / span, is_beyond, turn[:, 2], middle, span), (far - level) / span


def spoilt(front: Front, rng: Rng) -> Front:
    """Too flat or too deep, tilted, blurred, wavy, and trailing off at its outline."""
    mask, depth, badness = front.mask, front.depth, rng.uniform(0.3, 1.4)
    places = np.dstack([pixel_centres((SIDE, SIDE)) - 0.5, np.ones_like(depth)])
    tilt = np.linalg.lstsq(places[mask][::7], depth[mask][::7], rcond=None)[0]
    if rng.chance(0.5) and (core := erode(mask, rng.randint(1, 2))).any():
        depth = nearest_fill(depth, core)
    form = cv2.GaussianBlur(depth - places @ tilt, (0, 0), rng.log_uniform(0.35, 2))
    form *= math.exp(badness * rng.normal(0.03, 0.28))
    tilt = tilt * math.exp(badness * rng.normal(-0.3, 0.3)) + badness * rng.normal(0, 0.12, 3)
    depth = places @ tilt + form
    depth += badness * sum(_noise(rng, cells) * rng.uniform(0, 0.16) / cells for cells in (3, 6, 12))
    inset = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3)
    trail = (_noise(rng, 5) + 0.4).clip(-0.2) * rng.log_uniform(0.01, 0.15)
    depth += trail * np.exp((1 - inset.clip(1)) / rng.log_uniform(0.5, 3.5))
    up = rotation(badness * rng.normal(0, (0.08, 0, 0.03))) @ front.up
    span = front.span * math.exp(rng.normal(0, 0.15))
    return front._replace(depth=depth - np.median(depth[mask]), up=up, span=span)


def _noise(rng: Rng, cells: int) -> np.ndarray:
    return cv2.resize(rng.standard_normal((cells, cells), np.float32), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
