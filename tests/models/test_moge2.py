"""Our MoGe-2 against its authors' code, on the same random weights in the published file layout."""

import math
import shutil

import numpy as np
import pytest
import torch
from unflat_models.base import Quality
from unflat_models.checks import self_test
from unflat_models.checks.random_models import moge_config, random_moge
from unflat_models.networks.moge2 import OUTPUT_MAPPINGS, MoGe2, view_plane
from unflat_models.runtime.devices import Device
from unflat_models.sources.model_files import load_source
from unflat_models.sources.source import MoGeSource
from unflat_models.store.weight_files import with_weights

pytestmark = pytest.mark.filterwarnings("ignore:In CPU autocast")  # from the authors' code

CPU = Device(torch.device("cpu"), torch.float32)
TOKENS = 24
ROOM = self_test.render_room(96, 72)
TOLERANCE = 1e-3
UNMAPPINGS = {
    "linear": lambda points: points,
    "sinh": torch.asinh,
    "exp": lambda points: torch.cat([points[:2] / points[2], points[2:].log()]),
    "sinh_exp": lambda points: torch.cat([points[:2].asinh(), points[2:].log()]),
}


def guide(rgb, quality):
    return ROOM.truth


def few_tokens(config):
    return config | {"num_tokens_range": [TOKENS, TOKENS]}


def authors_model(config):
    """Every parameter random, the norms and layer scales too, which start out as ones and zeros."""
    authors = pytest.importorskip("moge.model.v2", reason="pip install --no-deps -r tests/references.txt")
    torch.manual_seed(1)
    with torch.device("meta"), pytest.MonkeyPatch.context() as patch:
        linspace = torch.linspace
        patch.setattr(torch, "linspace", lambda *args: linspace(*args, device="cpu"))  # its values are read
        model = authors.MoGeModel(**config)
    model.to_empty(device="cpu").eval().requires_grad_(False)
    for name, parameter in model.named_parameters():
        spread = 0.2 if parameter.ndim == 1 else math.sqrt(2 / parameter[0].numel())
        centre = 1.0 if parameter.ndim == 1 and name.endswith("weight") else 0.0
        parameter.uniform_(centre - spread, centre + spread)
    for block in model.neck.input_blocks[1:]:
        block.weight *= 8  # the position in the picture stands out of the noise, for aim_last_layers to work with
    model.encoder.backbone.pos_embed.uniform_(-1, 1)
    model.encoder.image_mean.uniform_(0.4, 0.5)
    model.encoder.image_std.uniform_(0.2, 0.3)
    return model


def aim_last_layers(model, pixels):
    """Fit the two output layers to a slope with sky above it: pure noise has no camera to agree on."""
    seen = {}
    for head in (model.points_head, model.mask_head):
        head.output_blocks[-1].register_forward_hook(lambda layer, given, _: seen.update({layer: given[0][0]}))
    model(pixels[None], TOKENS)
    u, v = view_plane(*next(iter(seen.values())).shape[1:], pixels.shape[2] / pixels.shape[1])[0]
    depth = 1.2 - 0.9 * v + 0.4 * u
    points = torch.stack([0.7 * u * depth, 0.7 * v * depth, depth - 0.2])
    targets = UNMAPPINGS[model.remap_output](points), 8 * (v[None] + 0.3)
    for (layer, features), target in zip(seen.items(), targets, strict=True):
        columns = torch.cat([features, torch.ones_like(features[:1])]).flatten(1).T
        solution = torch.linalg.lstsq(columns.double(), target.flatten(1).T.double()).solution
        layer.weight[..., 0, 0], layer.bias[:] = solution[:-1].T, solution[-1]


def assert_agreement(model, config, rgb, folder=None):
    """With a folder, the weights go through a file in it."""
    pixels = torch.from_numpy(rgb / np.float32(255)).permute(2, 0, 1)
    aim_last_layers(model, pixels)
    theirs = model.infer(pixels, use_fp16=False)
    if folder:
        torch.save({"model_config": config, "model": model.state_dict()}, folder / "model.pt")
        source = load_source("moge", folder / "model.pt", CPU, guide)
    else:
        source = MoGeSource("moge", with_weights(lambda: MoGe2(config), model.state_dict()), CPU, guide)
    ours = source(rgb, Quality.STANDARD)

    solid = theirs["mask"].numpy()
    assert 0.5 < solid.mean() < 0.95
    assert np.mean(solid != (ours.sky <= 0.5)) < TOLERANCE
    both = solid & (ours.sky <= 0.5)
    np.testing.assert_allclose(1 / ours.inverse_depth[both], theirs["depth"].numpy()[both], rtol=TOLERANCE)
    their_fov = math.degrees(2 * math.atan(0.5 / theirs["intrinsics"][0, 0]))
    assert ours.fov_x_degrees == pytest.approx(their_fov, rel=TOLERANCE)


@pytest.mark.parametrize(("size", "parameters"), [("s", 35_103_656), ("b", 104_743_592), ("l", 330_901_544)])
def test_every_size_and_output_mapping_agrees_with_the_authors_code(size, parameters, tmp_path):
    model = authors_model(few_tokens(moge_config(size)))
    assert sum(parameter.numel() for parameter in model.parameters()) == parameters
    for index, mapping in enumerate(OUTPUT_MAPPINGS):
        model.remap_output = mapping
        rgb = ROOM.rgb if index % 2 else ROOM.rgb[:, 20:71]  # landscape and portrait
        assert_agreement(model, few_tokens(moge_config(size, mapping)), rgb, None if index else tmp_path)
    shutil.rmtree(tmp_path)  # up to 1.3 GB


def test_a_config_that_leaves_out_norms_mapping_and_normals_gets_the_authors_defaults(tmp_path):
    config = few_tokens(moge_config("s"))
    del config["normal_head"], config["remap_output"]
    for stack in ("neck", "points_head", "mask_head"):
        del config[stack]["res_block_in_norm"], config[stack]["res_block_hidden_norm"]
    assert_agreement(authors_model(config), config, ROOM.rgb, tmp_path)


@pytest.fixture(scope="module")
def weights():
    return random_moge(moge_config("s")).state_dict()


def source_with(weights, changes=None, device=CPU):
    network = MoGe2(few_tokens(moge_config("s")))
    network.load_state_dict(weights | (changes or {}))
    return MoGeSource("moge", network, device, guide)


def assert_usable(estimate, rgb):
    assert estimate.inverse_depth.shape == estimate.sky.shape == rgb.shape[:2]
    assert estimate.inverse_depth.dtype == estimate.sky.dtype == np.float32
    assert np.isfinite(estimate.inverse_depth).all() and (estimate.inverse_depth > 0).all()
    assert 2 < estimate.fov_x_degrees < 150 and 0 <= estimate.lens_response <= 1


@pytest.mark.parametrize("shape", [(1, 1), (2, 500), (500, 2)])
def test_any_shape_of_picture_gives_a_usable_estimate(weights, shape):
    rgb = np.full((*shape, 3), 128, np.uint8)
    assert_usable(source_with(weights)(rgb, Quality.DRAFT), rgb)


def test_a_picture_that_is_all_sky_takes_the_guides_lens(weights):
    all_sky = source_with(weights, {"mask_head.output_blocks.4.bias": torch.tensor([-9.0])})
    estimate = all_sky(ROOM.rgb, Quality.DRAFT)
    assert_usable(estimate, ROOM.rgb)
    assert (estimate.sky > 0.5).all()
    assert estimate.fov_x_degrees == pytest.approx(ROOM.truth.fov_x_degrees)


def test_points_that_fit_no_camera_take_the_guides_lens(weights):
    name = "points_head.output_blocks.4.weight"
    mirrored = source_with(weights, {name: weights[name] * torch.tensor([-1, -1, 1]).view(3, 1, 1, 1)})
    estimate = mirrored(ROOM.rgb, Quality.DRAFT)
    assert_usable(estimate, ROOM.rgb)
    assert estimate.fov_x_degrees == pytest.approx(ROOM.truth.fov_x_degrees)


def test_bf16_stays_close_and_leaves_no_steps_in_the_depth(weights):
    full = source_with(weights)(ROOM.rgb, Quality.DRAFT).inverse_depth
    half = source_with(weights, device=Device(CPU.torch, torch.bfloat16))(ROOM.rgb, Quality.DRAFT).inverse_depth
    assert np.abs(half / full - 1).mean() < 0.002
    assert len(np.unique(half)) > 0.95 * half.size
