"""Textures drawn from random numbers. Each is uint8 (SIDE, SIDE, 3) in sRGB and repeats at its borders."""

import string

import cv2
import numpy as np

from unflat_models.training.rng import Colour, Rng

SIDE = 256


def fractal_noise(rng: Rng, side: int = SIDE, falloff: float = 1.5, stretch: float = 1.0) -> np.ndarray:
    """Noise at every scale, of zero mean and unit spread; smoother as `falloff` grows."""
    frequency = np.hypot(np.fft.fftfreq(side)[:, None], stretch * np.fft.rfftfreq(side)) * side
    spectrum = np.fft.rfft2(rng.normal(size=(side, side))) / np.maximum(frequency, 1.5) ** falloff
    field = np.fft.irfft2(spectrum).astype(np.float32)
    return (field - field.mean()) / field.std()


def _weathered(rng: Rng, colours: np.ndarray | Colour, wear: float, stretch: float = 1.0) -> np.ndarray:
    grain = 1 + wear * fractal_noise(rng, falloff=rng.uniform(0.4, 1.3), stretch=stretch)
    return np.clip(255 * np.asarray(colours) * grain[..., None], 0, 255).astype(np.uint8)


def mottled(rng: Rng, colour: Colour, wear: float = 0.08) -> np.ndarray:
    return _weathered(rng, colour, wear * rng.random())


def wood(rng: Rng) -> np.ndarray:
    return _weathered(rng, rng.timber(), rng.uniform(0.03, 0.14), stretch=12)


def tiles(rng: Rng, colour: Colour, columns: int, rows: int, staggered: bool = False) -> np.ndarray:
    """Tiles, bricks or planks."""
    y, x = np.mgrid[:SIDE, :SIDE]
    row = y * rows // SIDE
    x = (x + staggered * rng.integers(SIDE, size=rows)[row]) % SIDE
    shade = 1 + rng.uniform(0.01, 0.14) * rng.normal(size=(rows, columns, 1))
    colours = (np.asarray(colour) * shade)[row, x * columns // SIDE]
    joint = rng.randint(1, 2)
    colours[(y * rows % SIDE < joint * rows) | (x * columns % SIDE < joint * columns)] *= rng.uniform(0.4, 1.2)
    return _weathered(rng, colours, rng.uniform(0, 0.08), stretch=rows / columns)


def graphic(rng: Rng) -> np.ndarray:
    """Shapes and lettering, as on posters, packets, rugs and signs."""

    def ink() -> list[int]:
        return [int(255 * value) for value in rng.colour()]

    def point() -> tuple[int, int]:
        return rng.randint(0, SIDE), rng.randint(0, SIDE)

    sheet = mottled(rng, rng.pale() if rng.chance(0.5) else rng.colour())
    for _ in range(rng.randint(0, 9)):
        if rng.chance(0.5):
            cv2.rectangle(sheet, point(), point(), ink(), rng.pick([-1, -1, 3]))
        else:
            cv2.circle(sheet, point(), rng.randint(5, 70), ink(), rng.pick([-1, -1, 4]), cv2.LINE_AA)
    size, colour = rng.log_uniform(0.3, 2), ink()
    for top in range(rng.randint(20, 150), rng.randint(100, SIDE), int(35 * size)):
        words = "".join(rng.choice(list(string.ascii_letters + " " * 9), 40))
        cv2.putText(sheet, words, (12, top), rng.randint(0, 4), size, colour, 1 + int(size * 1.5), cv2.LINE_AA)
    return sheet


def stripes(rng: Rng) -> np.ndarray:
    palette = np.array([rng.colour() for _ in range(rng.randint(2, 5))])
    bands = palette[np.cumsum(rng.random(SIDE) < rng.log_uniform(0.02, 0.2)) % len(palette)]
    crossed = rng.pick([0, 0.5])
    return _weathered(rng, (1 - crossed) * bands[None] + crossed * bands[:, None], 0.05)


def facade(rng: Rng, night: bool) -> np.ndarray:
    """Four floors of four windows."""
    wall = tiles(rng, rng.timber(), 32, 64, True) if rng.chance(0.3) else mottled(rng, rng.pale())
    wide, high, frame = rng.randint(9, 29), rng.randint(12, 24), [int(255 * value) for value in rng.pale()]
    for y in range(32, SIDE, 64):
        for x in range(32, SIDE, 64):
            glass = rng.colour((0.08, 0.16), 0.6, 0.8) if night and rng.chance(0.3) else rng.grey(0.05, 0.35)
            cv2.rectangle(wall, (x - wide, y - high), (x + wide, y + high), [int(255 * value) for value in glass], -1)
            cv2.rectangle(wall, (x - wide, y - high), (x + wide, y + high), frame, 2)
            cv2.line(wall, (x, y - high), (x, y + high), frame)
    return wall
