"""Textures drawn from random numbers. Most are uint8 (SIDE, SIDE, 3) in sRGB and repeat at their borders."""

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


def _ink(colour: Colour) -> list[int]:
    return [int(255 * value) for value in colour]


def _words(rng: Rng) -> str:
    return "".join(rng.choice(list(string.ascii_letters + " " * 9), 60))


def lettered(rng: Rng, sheet: np.ndarray) -> np.ndarray:
    sheet = sheet.copy()
    size, colour = rng.log_uniform(0.3, 2), _ink(rng.pick([rng.colour(), rng.grey(0, 1)]))
    for top in range(rng.randint(20, 150), rng.randint(100, SIDE), int(35 * size)):
        cv2.putText(sheet, _words(rng), (12, top), rng.randint(0, 4), size, colour, 1 + int(size * 1.5), cv2.LINE_AA)
    return sheet


def graphic(rng: Rng) -> np.ndarray:
    """Shapes and lettering, as on posters, packets and signs."""

    def point() -> tuple[int, int]:
        return rng.randint(0, SIDE), rng.randint(0, SIDE)

    sheet = mottled(rng, rng.pale() if rng.chance(0.5) else rng.colour())
    for _ in range(rng.randint(0, 7)):
        if rng.chance(0.6):
            cv2.rectangle(sheet, point(), point(), _ink(rng.colour()), rng.pick([-1, -1, 3]))
        else:
            cv2.circle(sheet, point(), rng.randint(5, 70), _ink(rng.colour()), rng.pick([-1, -1, 4]), cv2.LINE_AA)
    return lettered(rng, sheet)


def page(rng: Rng) -> np.ndarray:
    sheet = np.full((SIDE, SIDE, 3), _ink(rng.grey(0.85, 0.95)), np.uint8)
    for top in range(30, rng.randint(80, SIDE - 15), rng.randint(9, 16)):
        cv2.putText(sheet[:, :-20], _words(rng), (24, top), 0, 0.3, _ink(rng.grey(0.1, 0.4)), 1, cv2.LINE_AA)
    return sheet


def spine(rng: Rng) -> np.ndarray:
    """The back of a book or a binder: 128 high and 24 wide."""
    back = np.full((24, 128, 3), _ink(rng.pick([rng.colour(), rng.pale(), rng.grey(0.05, 0.3)])), np.uint8)
    if rng.chance(0.5):
        back[3:-3, rng.randint(10, 60) : rng.randint(70, 120)] = _ink(rng.pale())
    cv2.putText(back, _words(rng)[:10], (18, 16), 0, 0.45, _ink(rng.grey(0, 1)), 1, cv2.LINE_AA)
    return np.rot90(back)


def scribbles(rng: Rng) -> np.ndarray:
    """A blackboard or a whiteboard."""
    is_dark = rng.chance(0.5)
    board = mottled(rng, rng.colour((0.35, 0.5), 0.5, 0.5) if is_dark else rng.grey(0.88, 0.95), 0.08)
    board = board // (1 + is_dark)
    for _ in range(rng.pick([0, 15, 60])):
        line = rng.uniform(20, SIDE - 20, 2) + np.cumsum(rng.normal((1, 0), 2.5, (14, 2)), axis=0)
        cv2.polylines(board, [line.astype(np.int32)], False, _ink(rng.pale() if is_dark else rng.colour()), 1, 16)
    return board


def ornament(rng: Rng) -> np.ndarray:
    """A mirrored pattern of a few colours, as on rugs, wallpaper and bedspreads."""
    palette = np.array([rng.pick([rng.colour(), rng.pale(), rng.timber()]) for _ in range(rng.randint(2, 5))])
    field = fractal_noise(rng, SIDE // 2, rng.uniform(1.5, 3))
    quarter = palette[np.abs(field * rng.uniform(0.7, 3)).astype(int) % len(palette)]
    return _weathered(rng, np.pad(quarter, ((0, SIDE // 2), (0, SIDE // 2), (0, 0)), "symmetric"), 0.05)


def asphalt(rng: Rng) -> np.ndarray:
    """With repairs and cracks."""
    colours = np.full((SIDE, SIDE, 3), rng.uniform(0.28, 0.52) * rng.normal(1, 0.015, 3), np.float32)
    for _ in range(rng.randint(0, 4)):
        top, left = rng.integers(SIDE, size=2)
        colours[top : top + rng.randint(10, 200), left : left + rng.randint(10, 60)] *= rng.uniform(0.8, 1.12)
    cracks = (np.abs(fractal_noise(rng, falloff=2.2)) < rng.pick([0, 0.012])) & (fractal_noise(rng) > 0)
    colours[cracks] *= 0.65
    stains = 1 + rng.uniform(0.01, 0.06) * fractal_noise(rng, falloff=1.6, stretch=0.2)
    return _weathered(rng, colours * stains[..., None], 0.035)


def stripes(rng: Rng) -> np.ndarray:
    palette = np.array([rng.colour() for _ in range(rng.randint(2, 5))])
    bands = palette[np.cumsum(rng.random(SIDE) < rng.log_uniform(0.02, 0.2)) % len(palette)]
    crossed = rng.pick([0, 0.5])
    return _weathered(rng, (1 - crossed) * bands[None] + crossed * bands[:, None], 0.05)


def facade(rng: Rng, night: bool) -> np.ndarray:
    """Eight floors of eight windows, for a building that is too far away to need their shape."""
    wall = mottled(rng, rng.pick([rng.pale(), rng.timber(), rng.grey(0.3, 0.8)]))
    wide, high = rng.pick([rng.randint(5, 11), 15]), rng.pick([rng.randint(6, 10), 14])
    glass = np.array(rng.colour((0.52, 0.62), 0.5, 0.5)) * rng.uniform(0.25, 0.7)
    for y in range(16, SIDE, 32):
        for x in range(16, SIDE, 32):
            lit = night and rng.chance(0.3)
            colour = _ink(rng.colour((0.08, 0.16), 0.6, 0.8)) if lit else 255 * glass * rng.uniform(0.6, 1.3)
            wall[y - high : y + high, x - wide : x + wide] = colour
    return wall
