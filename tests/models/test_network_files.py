import pytest
import torch
from safetensors.torch import save_file
from unflat_models.base import Quality, UnflatError
from unflat_models.networks.si import SiConfig, SiNetwork
from unflat_models.store import hub
from unflat_models.store.backbones import backbone_files
from unflat_models.store.network_files import network_bytes, read_config, read_network
from unflat_models.store.stage_files import SHIPPED, Stage
from unflat_models.training.train import RECIPES


def test_a_file_carries_the_shape_of_its_network(tmp_path):
    written = SiNetwork(SiConfig(widths=(8, 12)))
    (tmp_path / "si.safetensors").write_bytes(network_bytes(written))
    read = read_network(tmp_path / "si.safetensors", SiNetwork)
    assert read.config == written.config
    assert torch.allclose(read.readout.gains, written.readout.gains, atol=1e-4)


@pytest.mark.parametrize("config", ['{"experts": 8}', "[]", "{"])
def test_a_config_that_this_version_cannot_build_is_refused(tmp_path, config):
    save_file(SiNetwork(SiConfig()).state_dict(), tmp_path / "si.safetensors", {"config": config})
    with pytest.raises(UnflatError, match="cannot build"):
        read_network(tmp_path / "si.safetensors", SiNetwork)


def test_the_shipped_networks_are_those_that_training_builds_and_fit_in_55_megabytes():
    for stage in Stage:
        kind, config, _ = RECIPES[stage]
        assert read_config(stage.file_in(SHIPPED), kind) == config
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 55e6


def test_set_up_fetches_what_the_shipped_networks_stand_on_and_a_draft_needs_only_the_small_backbone():
    assert backbone_files(SHIPPED, Quality.BEST) == list(hub.BACKBONES)
    assert backbone_files(SHIPPED, Quality.DRAFT) == [hub.DINOV2_SMALL]
