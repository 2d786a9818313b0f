"""Which part of the project may import what. Imports inside functions count as well."""

import ast
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from itertools import count
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = (ROOT / "addon", ROOT / "backend" / "unflat", ROOT / "models" / "unflat_models")

BLENDER = ("bpy", "bpy_extras", "bmesh", "mathutils", "gpu", "gpu_extras", "blf")
THREADS = ("threading", "_thread", "multiprocessing", "concurrent", "asyncio")
TRAINING = "unflat_models.training"
STEPS = tuple(f"unflat.{name}" for name in ("analysis", "borders", "depth_maps", "export", "objects", "panoramas"))
DOORS = tuple(f"unflat.{name}" for name in ("__init__", "__main__", "api", "cli", "run", "server"))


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
            return module == "addon.background.worker" and within(name, "threading")
        if within(module, "addon.backend"):  # urllib would send the photos through a proxy
            return within(name, "addon.backend", "numpy", *sys.stdlib_module_names - {"urllib"})
        return within(name, "addon", "numpy", *BLENDER, *sys.stdlib_module_names)
    if within(module, "unflat"):
        if within(name, TRAINING):
            return module == "unflat.cli.training"
        if within(name, *STEPS, "unflat.pipeline", *DOORS) and not within(module, "unflat.pipeline", *DOORS):
            # The steps stand side by side over all the rest, so only the pipeline can put them in order.
            return any(within(module, step) and within(name, step) for step in STEPS)
        return not within(name, "addon", "torch", *BLENDER)
    if within(name, *BLENDER):
        return within(module, f"{TRAINING}.scenes")
    if within(name, TRAINING):
        return within(module, TRAINING)
    return not within(name, "addon", "unflat") or module == "unflat_models.photo_check"  # it checks the backend


def breaches(module, source):
    return [name for name in imports_of(source, module.rpartition(".")[0]) if not is_allowed(module, name)]


def modules_in(package):
    """The source of each module, by its full name. A package's own is named `package.__init__`."""
    paths = package.rglob("*.py")
    return {".".join(path.relative_to(package.parent).with_suffix("").parts): path.read_text("utf-8") for path in paths}


def import_cycle(modules):
    """Modules or packages of one folder that import each other, directly or in a ring. A package counts as a whole."""
    graph = defaultdict(set)
    for module, source in modules.items():
        for name in imports_of(source, module.rpartition(".")[0]):
            holder = name.rpartition(".")[0]
            candidates = (name, f"{name}.__init__", holder, f"{holder}.__init__")
            imported = next((candidate for candidate in candidates if candidate in modules), module)
            if imported != module:
                own, other = module.split("."), imported.split(".")
                fork = next(level for level in count(1) if own[:level] != other[:level])
                graph[".".join(own[:fork])].add(".".join(other[:fork]))
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return None


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.name)
def test_no_two_modules_or_packages_import_each_other(package):
    assert import_cycle(modules_in(package)) is None


@pytest.mark.parametrize(
    "modules",
    [
        {"top.a": "from top import b", "top.b": "def late():\n    from .a import name"},
        {"top.a": "from top.b.one import name", "top.b.one": "", "top.b.two": "import top.a"},
        {"top.a": "import top.b", "top.b.__init__": "from .. import c", "top.c": "import top.a"},
    ],
)
def test_a_cycle_is_noticed(modules):
    assert import_cycle(modules)


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.name)
def test_no_import_crosses_a_boundary(package):
    modules = modules_in(package)
    assert modules
    found = {module: breaches(module, source) for module, source in modules.items()}
    assert {module: names for module, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("addon.blender.images", "def load():\n    from PIL import Image"),
        ("addon.video.rendering", "import threading"),
        ("addon.backend.client", "import bpy"),
        ("addon.backend.client", "from .. import connection"),
        ("unflat.pipeline", "import torch.nn"),
        ("unflat.pipeline", "from unflat_models import training"),
        ("unflat.objects.tracing", "from unflat.analysis import Analysis"),
        ("unflat.borders.pairs", "from unflat.pipeline.layouts import Layout"),
        ("unflat.geometry.build", "from unflat.objects import picks"),
        ("unflat_models.estimator", "from .training import loop"),
        ("unflat_models.sources.builtin", "import unflat"),
        ("unflat_models.training.loop", "from mathutils import Vector"),
    ],
)
def test_a_crossing_is_noticed(module, source):
    assert breaches(module, source)
