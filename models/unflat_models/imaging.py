"""Small operations on pictures and depth maps. A `size` is (width, height), as in OpenCV."""

import cv2
import numpy as np

Size = tuple[int, int]
# Below this inverse depth, steps count by parallax more than by ratio. Its unit is the median, or the subject's.
DAMPING = 0.3
DIRECTIONS = np.array([(row, column) for row in (-1, 0, 1) for column in (-1, 0, 1) if row or column])


def size_of(grid: np.ndarray) -> Size:
    return grid.shape[1], grid.shape[0]


def scale_size(size: Size, factor: float) -> Size:
    return max(round(size[0] * factor), 1), max(round(size[1] * factor), 1)


def fit_size(size: Size, longest: int) -> Size:
    """The same shape with no side over `longest`; never larger."""
    return scale_size(size, min(longest / max(size), 1))


def resize_nearest(grid: np.ndarray, size: Size) -> np.ndarray:
    """Resized without mixing values, which would put depths between two surfaces."""
    if size == size_of(grid):
        return grid
    if grid.dtype == bool:
        return resize_nearest(grid.view(np.uint8), size).view(bool)
    return cv2.resize(grid, size, interpolation=cv2.INTER_NEAREST_EXACT)


def resize_linear(picture: np.ndarray, size: Size) -> np.ndarray:
    """Resized smoothly."""
    # Halving and a last linear step are several times as fast as INTER_AREA at an odd ratio.
    while picture.shape[1] >= 2 * size[0] and picture.shape[0] >= 2 * size[1]:
        picture = cv2.resize(picture, scale_size(size_of(picture), 0.5), interpolation=cv2.INTER_LINEAR)
    return picture if size == size_of(picture) else cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR)


def resize_area(picture: np.ndarray, size: Size) -> np.ndarray:
    """Each new pixel is the exact mean of what it covers."""
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def resize_photo(rgb: np.ndarray, size: Size) -> np.ndarray:
    """Resized as sharply as a network should see it: without aliasing, and without blur."""
    return cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if size[0] < 0.8 * rgb.shape[1] else cv2.INTER_CUBIC)


def min_max_normalise(values: np.ndarray) -> np.ndarray:
    """Over all of 0..1; all 0 if they are equal."""
    return (values - values.min()) / (np.ptp(values) or 1)


def dilate(grid: np.ndarray, radius: int) -> np.ndarray:
    """The greatest value within `radius` pixels; a mask grows."""
    if grid.dtype == bool:
        return dilate(grid.view(np.uint8), radius).view(bool)
    return cv2.dilate(grid, np.ones((2 * radius + 1,) * 2, np.uint8))


def erode(grid: np.ndarray, radius: int) -> np.ndarray:
    """The least value within `radius` pixels; a mask shrinks."""
    if grid.dtype == bool:
        return erode(grid.view(np.uint8), radius).view(bool)
    return cv2.erode(grid, np.ones((2 * radius + 1,) * 2, np.uint8))


def greatest_channel(picture: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(picture)
    return cv2.max(cv2.max(red, green), blue)


def nearest_fill(grid: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Every pixel takes the value of the nearest known one."""
    if known.all() or not known.any():
        return grid
    _, labels = cv2.distanceTransformWithLabels((~known).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    return grid[known].take(labels - 1, axis=0)


def hysteresis(mask: np.ndarray, anchors: np.ndarray, fewest: int = 1) -> np.ndarray:
    """The connected pieces of the mask that hold at least this many anchors."""
    count, pieces = cv2.connectedComponents(mask.view(np.uint8))
    return mask & (np.bincount(pieces[anchors], minlength=count) >= fewest)[pieces]


def damping_of(inverse_depth: np.ndarray, sky: np.ndarray) -> np.float32:
    """Added to inverse depth before its log is taken, so that distant steps count by parallax, not by ratio."""
    sampled, is_land = inverse_depth[::4, ::4], sky[::4, ::4] <= 0.5
    return np.float32(DAMPING * np.median(sampled[is_land] if is_land.any() else sampled))


def push_pull_fill(picture: np.ndarray, known: np.ndarray) -> np.ndarray:
    """float32 (h, w, channels): the known pixels, running smoothly into the rest. Some may be partly known."""

    def complete(weighted: np.ndarray, weight: np.ndarray) -> np.ndarray:
        if weight.size == 1:
            return weighted / max(weight.item(), 1e-12)
        half = ((weight.shape[1] + 1) // 2, (weight.shape[0] + 1) // 2)
        coarse = complete(*(resize_area(grid, half) for grid in (weighted, weight)))
        trust = np.minimum(4 * weight, 1)[..., None]
        own = weighted / np.maximum(weight, 1e-12)[..., None]
        return trust * own + (1 - trust) * cv2.resize(coarse, size_of(weight))

    mask = known.astype(np.float32)
    return complete(picture.astype(np.float32) * mask[..., None], mask)


def paste_where(picture: np.ndarray, other: np.ndarray, mask: np.ndarray) -> None:
    """Copies from a picture of the same size, in place. A coarser mask is taken generously."""
    cv2.copyTo(other, (cv2.resize(mask * np.uint8(255), size_of(picture)) > 32).view(np.uint8), picture)


def pixel_centres(size: Size, sampled_from: Size | None = None) -> np.ndarray:
    """float32 (h, w, 2): picture coordinates, 0..1 with v down; of the pixels that resize_nearest kept."""
    u, v = (
        resize_nearest((np.arange(original, dtype=np.float32)[None] + 0.5) / original, (count, 1))[0]
        for count, original in zip(size, sampled_from or size, strict=True)
    )
    return np.stack(np.meshgrid(u, v), axis=-1)


def pixel_at(size: Size, u: float, v: float) -> tuple[int, int]:
    """Row and column."""
    return min(int(v * size[1]), size[1] - 1), min(int(u * size[0]), size[0] - 1)


def masked_blur(picture: np.ndarray, mask: np.ndarray, side: int, anchor: tuple[int, int] = (-1, -1)) -> np.ndarray:
    """uint8: the mean over the masked pixels in a square round each pixel, or 0 where there are none."""
    window = (side, side)
    sums = cv2.boxFilter(cv2.copyTo(picture, mask.view(np.uint8)), cv2.CV_32F, window, None, anchor, False)
    counts = cv2.boxFilter(mask.view(np.uint8), cv2.CV_32F, window, None, anchor, False)
    return cv2.convertScaleAbs(sums / cv2.merge([np.maximum(counts, 1)] * (picture.size // mask.size)))


def max_pool(grid: np.ndarray, side: int, stride: int | None = None) -> np.ndarray:
    """The greatest value of each block; a mask grows. Blocks at the far edges may be cut short."""
    if grid.dtype == bool:
        return max_pool(grid.view(np.uint8), side, stride).view(bool)
    greatest = cv2.dilate(grid, np.ones((side, side), np.uint8), anchor=(0, 0))
    return np.ascontiguousarray(greatest[:: stride or side, :: stride or side])


def min_pool(grid: np.ndarray, side: int) -> np.ndarray:
    return ~max_pool(~grid, side) if grid.dtype == bool else -max_pool(-grid, side)
