import pytest
import torch
from safetensors.torch import save_file
from unflat_models.base import UnflatError
from unflat_models.networks.si import SiConfig, SiNetwork
from unflat_models.store.network_files import network_bytes, read_network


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
