"""Every network with random weights, as a function from a picture to log depth, for the GPU checks."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from unflat_models.base import Quality
from unflat_models.budgets import BUDGETS
from unflat_models.checks import random_models, self_test
from unflat_models.networks import configs, si
from unflat_models.networks.dinov2 import PATCH, SIZES, TAPS, DinoV2, normalise
from unflat_models.networks.high_resolution import CELL, HighResolution
from unflat_models.networks.inpainting import Holed, InpaintingNetwork
from unflat_models.networks.matting import GUIDES, MattingNetwork
from unflat_models.networks.solid import CUES, SolidNetwork
from unflat_models.networks.whole_picture import WholePicture, WholePictureConfig, token_grid
from unflat_models.picking import sam
from unflat_models.picking.clicks import Click
from unflat_models.runtime.devices import Device
from unflat_models.runtime.tensors import as_pixels, to_numpy
from unflat_models.sources.source import DepthAnythingSource, MoGeSource, moge_tokens

# uint8 (h, w, 3), with sides that are multiples of 16, to a map on the CPU: log depth, up to a sign and a factor.
Pass = Callable[[np.ndarray], np.ndarray]

QUALITY = Quality.STANDARD
TOKENS = BUDGETS[QUALITY].high_resolution_tokens


def _on_device(device: Device, network: Callable[[Tensor], Tensor]) -> Pass:
    @torch.inference_mode()
    def run(rgb: np.ndarray) -> np.ndarray:
        with device.autocast():
            return to_numpy(network(normalise(as_pixels(rgb).to(device.torch))).float())

    return run


def _on_grid(pixels: Tensor, tokens: int, cell: int) -> Tensor:
    """Never enlarged, so that small pictures make a quick check."""
    height, width = pixels.shape[2:]
    rows, columns = token_grid(width / height, min(tokens, max(height * width // cell**2, 16)))
    return functional.interpolate(pixels, (rows * cell, columns * cell), mode="bilinear")


def _whole_picture(config: WholePictureConfig, device: Device) -> Pass:
    backbone, decoder = device.place(DinoV2(*SIZES[config.backbone])), device.place(WholePicture(config))

    def network(pixels: Tensor) -> Tensor:
        pixels = _on_grid(pixels, config.tokens, PATCH)
        rows, columns = (side // PATCH for side in pixels.shape[2:])
        return decoder(pixels, backbone(pixels, TAPS), rows, columns).log_inverse_depth

    return _on_device(device, network)


def _high_resolution(device: Device) -> Pass:
    config = configs.HIGH_RESOLUTION
    backbone, decoder = device.place(DinoV2(*SIZES[config.backbone])), device.place(HighResolution(config))
    return _on_device(device, lambda pixels: decoder(_on_grid(pixels, TOKENS, CELL), backbone).log_inverse_depth)


def _si(device: Device) -> Pass:
    sharpen = device.place(si.SiNetwork(configs.SI))

    def network(pixels: Tensor) -> Tensor:
        low, high, sky = pixels.split(1, dim=1)  # any maps serve
        choices = si.choices_around(low)
        return sharpen(pixels, si.conditioning(choices, low, high, sky.sigmoid())).change(choices)

    return _on_device(device, network)


def _matting(device: Device) -> Pass:
    matting = device.place(MattingNetwork(configs.MATTING))

    def network(pixels: Tensor) -> Tensor:
        half = pixels.sigmoid()  # any maps serve, and any picture of twice their size
        guides = torch.cat([half, half[:, : GUIDES - 3]], dim=1)
        return matting.refine(functional.interpolate(half, scale_factor=2), *matting(half, guides))

    return _on_device(device, network)


def _inpainting(device: Device) -> Pass:
    inpainting = device.place(InpaintingNetwork(configs.INPAINTING))

    def network(pixels: Tensor) -> Tensor:
        rgb = pixels.sigmoid()
        known, doubtful, coarse = (rgb / 3).split(1, dim=1)  # any maps serve
        return inpainting(Holed(rgb, rgb, rgb / 9, known, doubtful, coarse, depth=known), noise=coarse)[:, :1]

    return _on_device(device, network)


def _solid(device: Device) -> Pass:
    closing = device.place(SolidNetwork(configs.SOLID))
    return _on_device(device, lambda pixels: closing(pixels.repeat(1, CUES, 1, 1)[:, :CUES])[:, 1:])  # any maps serve


def _sam(device: Device) -> Pass:
    """Raises ImportError without transformers."""
    network = sam.Sam(sam.untrained(), device)
    return lambda rgb: np.stack([offer.logits for offer in network.decode(network.encode(rgb), [Click(0.5, 0.5)])])


def _moge(size: str, device: Device) -> Pass:
    camera = self_test.render_room(16, 16).truth
    network = random_models.random_moge(random_models.moge_config(size))
    source = MoGeSource(size, network, device, guide=lambda rgb, quality: camera)
    return lambda rgb: np.log(source(rgb, QUALITY).inverse_depth)


def _depth_anything(device: Device) -> Pass:
    network = device.place(random_models.random_depth_anything())

    @torch.inference_mode()
    def run(rgb: np.ndarray) -> np.ndarray:
        with device.autocast():
            return to_numpy(network(DepthAnythingSource.pixels(rgb, QUALITY).to(device.torch)))

    return run


def _authors_dtype(device: Device) -> torch.dtype:
    return torch.float16 if device.is_gpu else torch.float32


def _authors_moge(size: str, device: Device) -> Pass:
    from moge.model.v2 import MoGeModel

    config = random_models.moge_config(size)
    model, ours = MoGeModel(**config), random_models.random_moge(config)
    model.load_state_dict(ours.state_dict())
    model.to(device.torch, _authors_dtype(device)).eval()
    tokens = moge_tokens(ours, QUALITY)
    return lambda rgb: model.infer(as_pixels(rgb), tokens, use_fp16=device.is_gpu)["depth"].cpu().numpy()


def _authors_depth_anything(device: Device) -> Pass:
    model = random_models.authors_depth_anything().to(device.torch, _authors_dtype(device))

    @torch.inference_mode()
    def run(rgb: np.ndarray) -> np.ndarray:
        pixels = DepthAnythingSource.pixels(rgb, QUALITY).to(device.torch, model.dtype)
        return model(normalise(pixels)).predicted_depth.float().cpu().numpy()

    return run


OURS: dict[str, Callable[[Device], Pass]] = {
    "draft": partial(_whole_picture, configs.DRAFT),
    "whole-picture": partial(_whole_picture, configs.WHOLE_PICTURE),
    "high-resolution": _high_resolution,
    "si": _si,
    "matting": _matting,
    "inpainting": _inpainting,
    "solid": _solid,
    "sam-2.1-tiny": _sam,
    "depth-anything-v2-s": _depth_anything,
    **{f"moge-2-{size}": partial(_moge, size) for size in random_models.MOGE_SIZES},
}
# Each raises ImportError where the authors' package is not installed.
AUTHORS: dict[str, Callable[[Device], Pass]] = {
    "depth-anything-v2-s": _authors_depth_anything,
    **{f"moge-2-{size}": partial(_authors_moge, size) for size in random_models.MOGE_SIZES},
}


def build(name: str, device: Device) -> Pass:
    """Our network, with the same random weights on every device."""
    torch.manual_seed(0)
    network = OURS[name](device)

    def run(rgb: np.ndarray) -> np.ndarray:
        with device.safe_layout():
            return network(rgb)

    return run
