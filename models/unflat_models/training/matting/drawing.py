"""Drawn cut-outs with true coverage: bodies that grow fur, hair, curls, rods or leaves.

They are grey, with 128 for the plain colour of whatever they are later tinted with.
"""

from collections.abc import Callable, Iterator

import cv2
import numpy as np

from unflat_models.imaging import resize_area
from unflat_models.training.rng import Rng

SIDE = 512
SUPERSAMPLING = 2
SHADES = 8
HAIR_WIDTHS = (0.12, 1.3)  # pixels
STRAND_POINTS = 28


class Canvas:
    """Places are complex numbers, x + iy, in pixels. What is drawn together gets several shades, in layers."""

    def __init__(self, rng: Rng) -> None:
        self.rng = rng
        self.shade, self.coverage = np.zeros((2, SIDE, SIDE), np.float32)
        self.contrast = rng.uniform(0.08, 0.5)  # between shades, in their logarithm

    def fill(self, polygons: np.ndarray) -> None:
        for some, stencil in self._layers(polygons):
            for polygon in some:  # together, their overlaps would cancel
                cv2.fillPoly(stencil, [polygon], (255,))
            self._paint(stencil)

    def stroke(self, lines: np.ndarray, width: float, brightness: float = 1) -> None:
        """A strand that is thinner than the thinnest line is drawn as a fainter one."""
        for some, stencil in self._layers(lines):
            thickness = width * SUPERSAMPLING * self.rng.uniform(0.6, 1.3)
            cv2.polylines(stencil, list(some), False, (255 * min(thickness, 1),), max(int(thickness), 1))
            self._paint(stencil, brightness)

    def cutout(self) -> np.ndarray:
        return np.rint(np.dstack([self.shade] * 3 + [255 * self.coverage])).astype(np.uint8)

    def _layers(self, shapes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for some in np.array_split(_in_pixels(self.rng.permutation(shapes)), min(SHADES, len(shapes))):
            yield some, np.zeros((SIDE * SUPERSAMPLING,) * 2, np.uint8)

    def _paint(self, stencil: np.ndarray, brightness: float = 1) -> None:
        opacity = resize_area(stencil, (SIDE, SIDE)) / np.float32(255)
        self.shade += opacity * (min(128 * brightness * self.rng.lognormal(0, self.contrast), 255) - self.shade)
        self.coverage += opacity * (1 - self.coverage)


def draw_cutout(rng: Rng) -> np.ndarray:
    """uint8 (SIDE, SIDE, 4), premultiplied."""
    canvas = Canvas(rng)
    rng.pick(GROWTHS)(canvas, _body(canvas))
    return canvas.cutout()


def _in_pixels(places: np.ndarray) -> np.ndarray:
    return (np.stack([places.real, places.imag], axis=-1) * SUPERSAMPLING).astype(np.int32)


def _body(canvas: Canvas) -> np.ndarray:
    """Draws a blob or a polygon. Returns its outline, which runs so that -i times its direction points outwards."""
    rng, turns = canvas.rng, np.linspace(0, 2 * np.pi, 720, endpoint=False)
    waves = np.arange(2, rng.pick([5, 8, 16, 40]))[:, None]
    heights = rng.normal(0, rng.uniform(0.1, 0.35), waves.shape) / waves ** rng.uniform(1, 1.4)
    radii = rng.uniform(90, 160) * np.exp((heights * np.sin(waves * turns + rng.uniform(0, 7, waves.shape))).sum(0))
    outline = (1 + 1j) * SIDE / 2 + radii * np.exp(1j * turns)
    if rng.chance(0.25):
        corners = np.sort(rng.choice(len(turns), rng.randint(5, 14), replace=False))
        outline = np.interp(turns, turns[corners], outline[corners], period=2 * np.pi)
    canvas.fill(outline[None])
    return outline


def _roots(rng: Rng, outline: np.ndarray, count: int, depth: float) -> tuple[np.ndarray, np.ndarray]:
    """Places up to `depth` pixels inside the outline, and the outward direction there, as an angle."""
    picked = rng.integers(len(outline), size=count)
    outwards = np.angle(-1j * (np.roll(outline, -6) - np.roll(outline, 6)))[picked]
    return outline[picked] - rng.uniform(0, depth, count) * np.exp(1j * outwards), outwards


def _strands(rng: Rng, roots: np.ndarray, headings: np.ndarray, length: float, bend: float) -> np.ndarray:
    """(n, STRAND_POINTS): random walks whose curvature changes smoothly. `bend` is their turn in radians."""
    along, shape = np.linspace(0, 1, STRAND_POINTS), (len(roots), 1)
    sway = np.sin(rng.uniform(2, 9, shape) * along + rng.uniform(0, 7, shape))
    angles = headings[:, None] + bend * (rng.normal(0, 1, shape) * along + rng.normal(0, 0.4, shape) * sway)
    steps = length * rng.lognormal(0, 0.35, shape) / STRAND_POINTS * np.exp(1j * angles)
    return roots[:, None] + steps.cumsum(axis=1)


def _locks(rng: Rng, guides: np.ndarray, hairs: int, width: float) -> np.ndarray:
    """Each guide becomes a lock of hairs, which gather or fan out towards its tip and end unevenly."""
    shape = (len(guides), hairs, 1)
    at_root, at_tip = (rng.normal(0, width, shape) + 1j * rng.normal(0, width, shape) for _ in range(2))
    along = np.linspace(0, 1, guides.shape[1])
    lines = guides[:, None] + at_root * (1 - along) + at_tip * along * rng.log_uniform(0.3, 3)
    last = (rng.uniform(0.5, 1, shape) * len(along)).astype(int)
    return np.take_along_axis(lines, np.minimum(np.arange(len(along)), last), axis=2).reshape(-1, len(along))


def _flyaways(canvas: Canvas, outline: np.ndarray) -> None:
    rng = canvas.rng
    roots, outwards = _roots(rng, outline, round(rng.log_uniform(6, 600)), 10)
    lines = _strands(rng, roots, rng.normal(outwards, 1), rng.log_uniform(15, 90), rng.uniform(0.5, 2.5))
    canvas.stroke(lines, rng.log_uniform(*HAIR_WIDTHS), brightness=rng.log_uniform(0.9, 2))  # they catch the light


def _bare(canvas: Canvas, outline: np.ndarray) -> None:
    """Only limbs: fingers, ears and handles."""
    rng = canvas.rng
    roots, outwards = _roots(rng, outline, rng.randint(1, 10), 15)
    canvas.stroke(_strands(rng, roots, rng.normal(outwards, 0.6), rng.uniform(20, 90), 0.8), rng.log_uniform(8, 40))


def _fur(canvas: Canvas, outline: np.ndarray) -> None:
    rng = canvas.rng
    length, hairs = rng.log_uniform(5, 60), rng.pick([1, 4, 12, 30])
    roots, outwards = _roots(rng, outline, round(rng.log_uniform(2000, 12000) / hairs), 40)
    headings = rng.normal(outwards + rng.uniform(-1.2, 1.2), rng.uniform(0.1, 0.6))
    guides = _strands(rng, roots, headings, length, rng.uniform(0.1, 0.8))[:, ::4]
    canvas.stroke(_locks(rng, guides, hairs, rng.uniform(1, 4)), rng.log_uniform(*HAIR_WIDTHS))
    if rng.chance(0.4):
        _flyaways(canvas, outline)


def _hair(canvas: Canvas, outline: np.ndarray) -> None:
    """Long locks that lie along the outline, or stand off it."""
    rng = canvas.rng
    roots, outwards = _roots(rng, outline, rng.randint(40, 160), 45)
    headings = rng.normal(outwards + rng.pick([-1, 1]) * rng.pick([0.2, 0.7, 1.2, 1.6, 1.8]), rng.uniform(0.05, 0.35))
    guides = _strands(rng, roots, headings, rng.uniform(40, 130), rng.uniform(0.2, 1))
    canvas.stroke(_locks(rng, guides, rng.randint(10, 45), rng.uniform(2, 9)), rng.log_uniform(*HAIR_WIDTHS))
    _flyaways(canvas, outline)


def _curls(canvas: Canvas, outline: np.ndarray) -> None:
    rng = canvas.rng
    roots, outwards = _roots(rng, outline, rng.randint(60, 260), 40)
    guides = _strands(rng, roots, rng.normal(outwards, 0.9), rng.uniform(15, 70), 1)
    shape = (len(guides), 1)
    turns = np.linspace(0, rng.uniform(5, 16), STRAND_POINTS) * rng.choice([-1, 1], shape) + rng.uniform(0, 7, shape)
    guides += rng.log_uniform(2, 14) * rng.lognormal(0, 0.3, shape) * np.exp(1j * turns)
    canvas.stroke(_locks(rng, guides, rng.randint(3, 18), rng.uniform(1, 4)), rng.log_uniform(*HAIR_WIDTHS))
    _flyaways(canvas, outline)


def _rods(canvas: Canvas, outline: np.ndarray) -> None:
    """Poles, railings and rigging: sets of nearly parallel lines."""
    rng = canvas.rng
    for _ in range(rng.randint(1, 3)):
        width = rng.log_uniform(0.8, 18)
        roots, _ = _roots(rng, outline, rng.randint(2, 3 + round(25 / width**0.5)), 30)
        headings = rng.normal(rng.angle(), rng.pick([0.01, 0.1, 1]), len(roots))
        canvas.stroke(_strands(rng, roots, headings, 220, rng.pick([0, 0, 0.2])), width, rng.log_uniform(0.5, 1.6))


def _leaves(canvas: Canvas, outline: np.ndarray) -> None:
    rng = canvas.rng
    roots, outwards = _roots(rng, outline, rng.randint(15, 70), 50)
    twigs = _strands(rng, roots, rng.normal(outwards, 0.6), rng.uniform(30, 110), 0.7)
    canvas.stroke(twigs, rng.log_uniform(0.6, 4), brightness=0.6)
    length = rng.log_uniform(4, 45)
    shape = (round(min(rng.uniform(3000, 16000) / length**1.2, 1500)), 1)
    turns = np.linspace(0, 2 * np.pi, 14)
    blade = (1 - np.cos(turns)) / 2 + 1j * np.sin(turns) * np.abs(np.sin(turns)) * rng.uniform(0.1, 0.6, shape) / 2
    stems = rng.choice(twigs.ravel(), shape) + rng.normal(0, 3, shape) + 1j * rng.normal(0, 3, shape)
    canvas.fill(stems + blade * length * np.exp(rng.normal(0, 0.3, shape) + 1j * rng.uniform(0, 7, shape)))


Growth = Callable[[Canvas, np.ndarray], None]
GROWTHS: tuple[Growth, ...] = (_bare, _bare, _fur, _fur, _hair, _hair, _curls, _rods, _rods, _leaves)
