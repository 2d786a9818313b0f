"""The choice of PyTorch's build, with a script in the place of nvidia-smi."""

import sys

import pytest


@pytest.fixture
def choose(addon, tmp_path, monkeypatch):
    """Gives the build and the stated size for a computer whose nvidia-smi, if it has one, runs these lines."""
    torch_build = addon("backend.torch_build")
    for name in ("UV_TORCH_BACKEND", *torch_build.MIRROR_VARIABLES):
        monkeypatch.delenv(name, raising=False)

    def run(system="Linux", nvidia_smi=None, has_rocm=False):
        monkeypatch.setattr(torch_build, "CARD_QUERY", (sys.executable, "-c", nvidia_smi))
        monkeypatch.setattr(torch_build, "NVIDIA_CARDS", tmp_path)
        platform = addon("backend.platforms").Platform(system, "any", nvidia_smi is not None, has_rocm)
        build = addon("backend.jobs").Job(torch_build.choose(platform, tmp_path / "log")).result()
        return build, torch_build.size_for(platform).download

    return run


@pytest.mark.parametrize(
    ("computer", "build", "gigabytes"),
    [
        ({}, "cpu", 1.2),
        ({"system": "Windows"}, "cpu", 1.2),
        ({"system": "Darwin"}, None, 1.5),
        ({"has_rocm": True}, "auto", 7.5),
        ({"nvidia_smi": "print(7.5)"}, "auto", 5.5),
        ({"nvidia_smi": r"print('6.1\r')"}, "cu126", 5.5),
        ({"nvidia_smi": "print(6.1); print(12.0)"}, "auto", 5.5),
        ({"nvidia_smi": "print('compute_cap is not a valid field to query.'); exit(2)"}, "auto", 5.5),
        ({"nvidia_smi": "exit(9)"}, "cpu", 5.5),
    ],
)
def test_each_computer_gets_a_build_that_it_can_use(choose, computer, build, gigabytes):
    assert choose(**computer) == (build, gigabytes)


@pytest.mark.parametrize(("model", "build"), [("GTX 1080 Ti", "cu126"), ("GTX 1660", "auto"), ("RTX 5070", "auto")])
def test_where_nvidia_smi_tells_nothing_the_driver_names_the_card(choose, tmp_path, model, build):
    (tmp_path / "card").mkdir()
    (tmp_path / "card" / "information").write_text(f"Model: \t\t NVIDIA GeForce {model}\nIRQ: \t\t 141\n")
    assert choose(nvidia_smi="exit(127)")[0] == build


def test_a_hanging_nvidia_smi_leaves_the_choice_to_uv(addon, choose, monkeypatch):
    monkeypatch.setattr(addon("backend.torch_build"), "QUERY_SECONDS", 0.1)
    assert choose(nvidia_smi="import time; time.sleep(60)")[0] == "auto"


@pytest.mark.parametrize(("build", "gigabytes"), [("cpu", 1.2), ("cu128", 5.5), ("rocm7.1", 7.5)])
def test_the_users_own_choice_goes_before_the_card_and_a_mirror(choose, tmp_path, monkeypatch, build, gigabytes):
    monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path))
    assert choose(nvidia_smi="print(6.1)")[0] is None
    monkeypatch.setenv("UV_TORCH_BACKEND", build)
    assert choose(nvidia_smi="print(6.1)") == (build, gigabytes)
