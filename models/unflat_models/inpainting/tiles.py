"""Runs the Fill's network on the tiles of a picture that have a hole."""

from collections.abc import Iterator
from itertools import pairwise, product
from pathlib import Path

import cv2
import numpy as np
import torch

from unflat_models.inpainting.blending import surface_blend
from unflat_models.inpainting.holes import Holes
from unflat_models.inpainting.hues import in_nearby_hues
from unflat_models.inpainting.padding import padded_detail
from unflat_models.networks.inpainting import MULTIPLE, Holed, InpaintingNetwork
from unflat_models.runtime.devices import Device
from unflat_models.runtime.tensors import to_numpy
from unflat_models.store.network_files import read_network

TILE = 1280  # pixels, at most: a panorama takes no more memory than a photo
CONTEXT = 64  # pixels round a tile's holes

Box = tuple[slice, slice]


class InpaintingPass:
    def __init__(self, device: Device, file: Path) -> None:
        self.device = device
        self.network = device.place(read_network(file, InpaintingNetwork))

    def __call__(self, picture: np.ndarray, holes: Holes, is_coarse: np.ndarray) -> np.ndarray:
        """uint8 RGB. The `is_coarse` pixels already show what a smaller copy was painted with."""
        rgb, known = picture / np.float32(255), holes.known.copy()
        blend = surface_blend(rgb, known | is_coarse, holes.depth)
        doubtful, coarse, painted = holes.doubtful & ~is_coarse, is_coarse.copy(), np.empty_like(rgb)
        for own, seen in _tiles(holes.wanted):
            padding = padded_detail(blend[seen], known[seen], holes.depth[seen])
            maps = (each[seen] for each in (known, doubtful, coarse, holes.depth))
            painted[seen] = in_nearby_hues(self._painted(rgb[seen], blend[seen], padding, *maps), blend[seen])
            blend[own] = rgb[own] = painted[own]  # the next tile goes on from this one
            known[own], doubtful[own], coarse[own] = known[own] | holes.wanted[own], False, False
        return cv2.convertScaleAbs(blend.clip(min=0), alpha=255)

    @torch.inference_mode()
    def _painted(self, *maps: np.ndarray) -> np.ndarray:
        """From the fields of `Holed`. What is added to make up the size counts as hidden."""
        height, width = maps[0].shape[:2]
        added = (0, -height % MULTIPLE, 0, -width % MULTIPLE)
        borders = (cv2.BORDER_CONSTANT if each.dtype == bool else cv2.BORDER_REPLICATE for each in maps)
        padded = [
            cv2.copyMakeBorder(each.astype(np.float32), *added, how) for each, how in zip(maps, borders, strict=True)
        ]
        noise = np.random.default_rng(0).standard_normal(padded[0].shape[:2], np.float32)
        *holed, seeds = (torch.from_numpy(np.atleast_3d(each))[None].permute(0, 3, 1, 2) for each in (*padded, noise))
        with self.device.autocast():
            painted = self.network(Holed(*(each.to(self.device.torch) for each in holed)), seeds.to(self.device.torch))
        return to_numpy(painted[0, :, :height, :width].permute(1, 2, 0))


def _tiles(wanted: np.ndarray) -> Iterator[tuple[Box, Box]]:
    """The box round each tile's holes, and the same with its context."""
    cuts = [np.linspace(0, side, -(-side // TILE) + 1).astype(int) for side in wanted.shape]
    for (top, bottom), (left, right) in product(*map(pairwise, cuts)):
        x, y, width, height = cv2.boundingRect(wanted[top:bottom, left:right].astype(np.uint8))
        if width:
            rows, columns = slice(top + y, top + y + height), slice(left + x, left + x + width)
            yield (rows, columns), (_widened(rows), _widened(columns))


def _widened(part: slice) -> slice:
    return slice(max(part.start - CONTEXT, 0), part.stop + CONTEXT)
