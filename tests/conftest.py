"""Fixtures for every suite. The add-on's tests also run where only bpy is installed, so nothing else is imported."""

import inspect
import os
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).resolve().parents[1]


def pytest_addoption(parser):
    words = "of each test that does not ask for Blender's version, run only the last case"
    parser.addoption("--one-case", action="store_true", help=words)


def pytest_collection_modifyitems(config, items):
    if config.getoption("--one-case"):
        last = {item.function: item for item in items}
        items[:] = [i for i in items if i is last[i.function] or "bpy.app.version" in inspect.getsource(i.function)]


@pytest.fixture(scope="session")
def shared_data():
    """Real photos and measured depth that are too large for the repository, and may lie beside it."""
    named = os.environ.get("UNFLAT_TEST_DATA")
    for folder in [Path(named)] if named else [ROOT / "shared/data", ROOT.parent / "shared/data"]:
        if folder.is_dir():
            return folder
    pytest.skip(f"the large test data is not in {folder}; UNFLAT_TEST_DATA can name its folder")


@pytest.fixture(scope="session")
def sample_photo():
    return next((ROOT / "samples").glob("*.jpg"))


@pytest.fixture(scope="session")
def panorama_room():
    """The functions and constants of panorama_room.py."""
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("panorama_room.py"))))


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("selenium")
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("the web page's tests need chromium and chromedriver")
    chromium = runpy.run_path(str(Path(__file__).with_name("browser.py")))["Browser"]()
    yield chromium
    chromium.driver.quit()
