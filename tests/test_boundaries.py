"""Which part of the project may import what. Imports inside functions count as well."""

import ast
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = (ROOT / "addon", ROOT / "backend" / "unflat", ROOT / "models" / "unflat_models")

BLENDER = ("bpy", "bpy_extras", "bmesh", "mathutils", "gpu", "gpu_extras", "blf")
THREADS = ("threading", "_thread", "multiprocessing", "concurrent", "asyncio")
TRAINING = "unflat_models.training"


def within(name, *packages):
    return any(name == package or name.startswith(f"{package}.") for package in packages)


def imports_of(source, package):
    """Full names. `from a import b` gives a.b, as b may be a module."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{origin}.{alias.name}" for alias in node.names)


def is_allowed(module, name):
    if within(module, "addon"):
        if within(name, *THREADS):
            return module == "addon.shots.video_worker" and within(name, "threading")
        if within(module, "addon.backend"):  # urllib would send the photos through a proxy
            return within(name, "addon.backend", "numpy", *sys.stdlib_module_names - {"urllib"})
        return within(name, "addon", "numpy", *BLENDER, *sys.stdlib_module_names)
    if within(module, "unflat"):
        if within(name, TRAINING):
            return module == "unflat.cli.training"
        return not within(name, "addon", "torch", *BLENDER)
    if within(name, *BLENDER):
        return within(module, f"{TRAINING}.scenes")
    if within(name, TRAINING):
        return within(module, TRAINING)
    return not within(name, "addon", "unflat")


def breaches(module, source):
    return [name for name in imports_of(source, module.rpartition(".")[0]) if not is_allowed(module, name)]


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.name)
def test_no_import_crosses_a_boundary(package):
    modules = {".".join(path.relative_to(package.parent).with_suffix("").parts): path for path in package.rglob("*.py")}
    assert modules
    found = {module: breaches(module, path.read_text("utf-8")) for module, path in modules.items()}
    assert {module: names for module, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("addon.scene.images", "def load():\n    from PIL import Image"),
        ("addon.shots.video", "import threading"),
        ("addon.backend.client", "import bpy"),
        ("addon.backend.client", "from .. import connection"),
        ("unflat.pipeline", "import torch.nn"),
        ("unflat.pipeline", "from unflat_models import training"),
        ("unflat_models.estimator", "from .training import loop"),
        ("unflat_models.sources.builtin", "import unflat"),
        ("unflat_models.training.loop", "from mathutils import Vector"),
    ],
)
def test_a_crossing_is_noticed(module, source):
    assert breaches(module, source)
