"""The paper's losses. Maps are (B, C, h, w); `known` is 1 where the truth counts and 0 elsewhere.

Each returns one value a picture.
"""

import torch
from torch import Tensor
from torch.nn import functional

ORDINAL_PAIRS = 2500
ORDINAL_TIE = 0.01
GRADIENT_SCALES = 4
SMALL_LOG_STEP = 0.03  # about the least that makes an outline
SMOOTH_LOG_STEP = 0.06  # between neighbouring pixels; above it they lie on two surfaces and have no normal


def masked_mean(values: Tensor, known: Tensor) -> Tensor:
    return (values * known).sum(dim=(1, 2, 3)) / known.sum(dim=(1, 2, 3)).clamp(min=1)


def centred(values: Tensor, known: Tensor) -> Tensor:
    return values - masked_mean(values, known).view(-1, 1, 1, 1)


def fit_scale_and_shift(predicted: Tensor, truth: Tensor, known: Tensor) -> Tensor:
    """The prediction after a least-squares fit. The scale is kept positive, or near and far could swap."""
    deviation = centred(predicted, known)
    scale = masked_mean(deviation * truth, known) / (masked_mean(deviation**2, known) + 1e-8)
    least = 0.3 * (masked_mean(centred(truth, known) ** 2, known) / (masked_mean(deviation**2, known) + 1e-8)).sqrt()
    return deviation * torch.maximum(scale, least.detach()).view(-1, 1, 1, 1) + truth - centred(truth, known)


def sparse_ordinal(predicted: Tensor, truth: Tensor, known: Tensor) -> Tensor:
    """On random pairs: tied ones are pulled together, wrongly ordered ones are turned, right ones are left alone."""
    first, second = torch.randint(truth[0].numel(), (2, ORDINAL_PAIRS), device=truth.device)
    predicted, truth, known = (maps.flatten(2)[..., None] for maps in (predicted, truth, known))
    gap, true_gap = (maps[:, :, first] - maps[:, :, second] for maps in (predicted, truth))
    cost = torch.where(true_gap.abs() < ORDINAL_TIE, gap**2, functional.relu(-gap * true_gap.sign()))
    return masked_mean(cost, known[:, :, first] * known[:, :, second])


def gradient(error: Tensor, known: Tensor, scales: int = GRADIENT_SCALES) -> Tensor:
    """How much the error changes from pixel to pixel, summed over halving sizes."""
    total = error.new_zeros(len(error))
    for _ in range(scales):
        total = total + masked_mean(error.diff(dim=2).abs(), known[:, :, 1:] * known[:, :, :-1])
        total = total + masked_mean(error.diff(dim=3).abs(), known[..., 1:] * known[..., :-1])
        error, known = error[..., ::2, ::2], known[..., ::2, ::2]
    return total


def steps(predicted: Tensor, truth: Tensor, known: Tensor, scales: int = 5) -> Tensor:
    """A gradient loss on compressed steps of log depth, so that a chair's outline counts nearly as a treetop's does.

    One sharp step costs less than the same step spread over several pixels.
    """
    total = truth.new_zeros(len(truth))
    for _ in range(scales):
        for axis in (2, 3):
            found, true = ((maps.diff(dim=axis) / SMALL_LOG_STEP).asinh() for maps in (predicted, truth))
            count = found.shape[axis]
            total = total + masked_mean(
                (found - true).abs(), known.narrow(axis, 0, count) * known.narrow(axis, 1, count)
            )
        predicted, truth, known = (maps[..., ::2, ::2] for maps in (predicted, truth, known))
    return total / 2


def sky(logits: Tensor, truth: Tensor, known: Tensor) -> Tensor:
    return 0.5 * masked_mean(functional.binary_cross_entropy_with_logits(logits, truth, reduction="none"), known)


def range_weight(centred_truth: Tensor, known: Tensor) -> Tensor:
    """A landscape's range is twenty times a table top's. Neither should drown the other."""
    return 0.6 / (0.3 + masked_mean(centred_truth.abs(), known))


def ssi(predicted: Tensor, truth: Tensor, known: Tensor, ordinal_weight: float = 1) -> Tensor:
    """The SSI network's whole loss, against true disparity in 0..1 with 0 for sky."""
    fitted = fit_scale_and_shift(predicted, truth, known)
    return (
        3 * masked_mean((fitted - truth) ** 2, known)
        + ordinal_weight * sparse_ordinal(fitted, truth, known)
        + 0.1 * gradient(fitted - truth, known)
    )


def normals_of(log_inverse_depth: Tensor, focal: Tensor) -> Tensor:
    """Unit normals (B, 3, h - 2, w - 2) in camera axes, for a focal length in pixels (B,)."""
    height, width = log_inverse_depth.shape[2:]
    right = (log_inverse_depth[..., 1:-1, 2:] - log_inverse_depth[..., 1:-1, :-2]) / 2
    upward = (log_inverse_depth[..., :-2, 1:-1] - log_inverse_depth[..., 2:, 1:-1]) / 2
    x = torch.arange(1, width - 1, device=focal.device) + 0.5 - width / 2
    y = height / 2 - 0.5 - torch.arange(1, height - 1, device=focal.device)[:, None]
    focal = focal.view(-1, 1, 1, 1)
    normals = torch.cat([-focal * right, -focal * upward, 1 - x * right - y * upward], dim=1)
    return normals * ((normals**2).sum(dim=1, keepdim=True) + 1e-8).rsqrt()


def has_normal(truth: Tensor, known: Tensor) -> Tensor:
    """Where normals_of(truth) means something."""
    across = truth[..., 1:-1, 2:] + truth[..., 1:-1, :-2] - 2 * truth[..., 1:-1, 1:-1]
    down = truth[..., 2:, 1:-1] + truth[..., :-2, 1:-1] - 2 * truth[..., 1:-1, 1:-1]
    return (across.abs() + down.abs() < SMOOTH_LOG_STEP) * -functional.max_pool2d(-known, 3, 1)


def si(predicted: Tensor, truth: Tensor, known: Tensor, focal: Tensor) -> Tensor:
    """The SI network's whole loss, on log inverse depths whose free scale has been fixed."""
    normals, true_normals, smooth = normals_of(predicted, focal), normals_of(truth, focal), has_normal(truth, known)
    return (
        masked_mean((predicted - truth).abs(), known)
        + 0.5 * gradient(predicted - truth, known)
        + 0.1 * masked_mean(1 - (normals * true_normals).sum(dim=1, keepdim=True), smooth)
        + 0.01 * gradient(normals - true_normals, smooth, scales=2)
    )
