"""The pictures that the matting network learns from."""

import numpy as np
import pytest
import torch
from PIL import Image
from torch.nn import functional
from unflat_models.base import UnflatError
from unflat_models.training.matting.library import Library
from unflat_models.training.matting.task import examples
from unflat_models.training.samples import ViewSampler


def test_rough_maps_resemble_the_coverage_and_measured_ones_are_closer(room_views):
    torch.manual_seed(0)
    rgb, guides, coverage, rim = examples(Library([room_views], ViewSampler([room_views]), steps=30), 64, side=64)
    assert 0 <= rgb.min() < rgb.max() <= 1 and ((coverage > 0.1) & (coverage < 0.9)).any()
    truth, rim = (functional.avg_pool2d(each, 2) for each in (coverage, rim))
    misses = (((guides[:, :1] + 1) / 2 - truth).abs() * rim).sum(dim=(1, 2, 3)) / rim.sum(dim=(1, 2, 3)).clamp(min=1)
    is_measured = guides[:, -1, 0, 0] == 1
    assert misses[is_measured].mean() < misses[~is_measured].mean() < 0.3


def test_rendered_cutouts_are_premultiplied_and_a_damaged_one_is_named(room_views, tmp_path):
    Image.new("RGBA", (64, 48), (200, 100, 0, 128)).save(tmp_path / "cutout.png")
    library = Library([tmp_path], ViewSampler([room_views]), steps=1)
    assert any(np.array_equal(each[:, 9, 9], (100, 50, 0, 128)) for each in library.cutouts)
    (tmp_path / "cutout.png").write_bytes(b"not a picture")
    with pytest.raises(UnflatError, match=r"cutout\.png cannot be read"):
        Library([tmp_path], ViewSampler([room_views]), steps=1)
