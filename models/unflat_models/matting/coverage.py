"""Runs the matting network: once over the whole picture, then at full size in the tiles that an outline crosses."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from unflat_models.imaging import resize_linear, resize_nearest, size_of
from unflat_models.matting.sides import Sides
from unflat_models.matting.tips import without_unseen_tips
from unflat_models.networks.matting import CELL, MattingNetwork
from unflat_models.runtime.devices import Device
from unflat_models.runtime.tensors import as_pixels, to_numpy
from unflat_models.store.network_files import read_network

TILE, MARGIN = 64, 8  # pixels; the margin is what the head sees around a tile
TILES_AT_ONCE = {False: 8, True: 256}  # by whether on a GPU; a few stay in a processor's cache
DOUBT = 0.03  # a coarse cell farther than this from 0 and 1 is refined
OPAQUE = 0.96  # coverage from here on is taken as whole


class MattingPass:
    def __init__(self, device: Device, file: Path) -> None:
        self.device = device
        self.network = device.place(read_network(file, MattingNetwork))

    @torch.inference_mode()
    def __call__(self, rgb: np.ndarray, sides: Sides, measured: bool = False) -> np.ndarray:
        """uint8 at the size of uint8 (H, W, 3): the near side's coverage, and 0 off the rim."""
        (width, height), place = size_of(rgb), self.device.torch
        padded = cv2.copyMakeBorder(rgb, 0, -height % TILE, 0, -width % TILE, cv2.BORDER_REPLICATE)
        half = resize_linear(padded, (padded.shape[1] // 2, padded.shape[0] // 2))
        guides = torch.from_numpy(_guides(sides, measured, size_of(rgb), size_of(half))).to(place)
        guides = guides[None].permute(0, 3, 1, 2)
        with self.device.autocast():
            coarse, features = self.network(as_pixels(half).to(place), guides)
        coverage = cv2.resize(_levels(coarse[0, 0]), size_of(padded))

        tiles = _doubtful_tiles(coarse[:, :1].sigmoid(), functional.avg_pool2d(guides[:, 2:3], 2))
        pixels = torch.from_numpy(cv2.copyMakeBorder(padded, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_REPLICATE)).to(
            place
        )
        maps = [_tiled(pixels, 1), *(_tiled(_with_margin(each), CELL) for each in (coarse, features))]
        written = coverage.reshape(-1, TILE, padded.shape[1] // TILE, TILE)
        for some in tiles.split(TILES_AT_ONCE[self.device.is_gpu]) if len(tiles) else ():
            rows, columns = some.T
            tile_pixels, *tile_maps = (each[rows, columns].permute(0, 3, 1, 2) for each in maps)
            with self.device.autocast():
                logits = self.network.refine(tile_pixels / 255, *tile_maps)
            written[rows.tolist(), :, columns.tolist()] = _levels(logits[:, 0, MARGIN:-MARGIN, MARGIN:-MARGIN])
        return without_unseen_tips(coverage[:height, :width] * resize_nearest(sides.rim, (width, height)), rgb)


def _guides(sides: Sides, measured: bool, picture_size: tuple[int, int], size: tuple[int, int]) -> np.ndarray:
    """float32 (h, w, GUIDES) of this size: at half the picture's scale, and continued over its padding."""
    maps = [sides.rough, sides.steepness, *(each.astype(np.float32) for each in (sides.rim, sides.before_sky))]
    width, height = ((side + 1) // 2 for side in picture_size)
    scaled = resize_linear(cv2.merge(maps), (width, height))
    padded = cv2.copyMakeBorder(scaled, 0, size[1] - height, 0, size[0] - width, cv2.BORDER_REPLICATE)
    return cv2.merge([padded, np.full(padded.shape[:2], measured, np.float32)])


def _doubtful_tiles(coverage: Tensor, rim: Tensor) -> Tensor:
    """(n, 2) rows and columns of the tiles in which the coarse coverage is mixed, or changes sides."""
    smoothed = functional.avg_pool2d(coverage, 3, 1, 1, count_include_pad=False)
    doubt = torch.minimum(smoothed, 1 - smoothed) * rim
    return (functional.max_pool2d(doubt, TILE // CELL)[0, 0] > DOUBT).nonzero()


def _with_margin(maps: Tensor) -> Tensor:
    """(1, C, h, w) at quarter size, as (h, w, C) with the tiles' margin around it."""
    return functional.pad(maps, (MARGIN // CELL,) * 4, mode="replicate")[0].permute(1, 2, 0)


def _tiled(maps: Tensor, cell: int) -> Tensor:
    """(h, w, C) as a view (rows, columns, side, side, C) of overlapping tiles."""
    side, step = (TILE + 2 * MARGIN) // cell, TILE // cell
    return maps.unfold(0, side, step).unfold(1, side, step).permute(0, 1, 3, 4, 2)


def _levels(logits: Tensor) -> np.ndarray:
    coverage = (logits.sigmoid() / OPAQUE).clamp(max=1)
    return to_numpy(255 * coverage).round().astype(np.uint8)
