"""The models on offer: listing, downloading, removing and choosing them. All allow commercial use."""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import constants

from unflat_models.base import Progress, UnflatError, silent
from unflat_models.store.hub import BACKBONES, HubFile
from unflat_models.store.stage_files import SHIPPED, Stage

AUTO, BUILTIN, RECOMMENDED = "auto", "builtin", "recommended"
SELF_TEST_VERSION = 1  # raise it when the test or a model's code changes, and stored verdicts lapse
PUBLISHED_FILENAMES = ("model.pt", "model.safetensors")
LARGE_GPU_BYTES = 7e9  # room for MoGe-2 Large beside Blender

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Offer:
    licence: str
    file: HubFile

    @property
    def title(self) -> str:
        return self.file.title


def _moge(size: str, revision: str, sha256: str, size_bytes: int) -> Offer:
    title, repository = f"MoGe-2 {size}", f"Ruicheng/moge-2-vit{size[0].lower()}-normal"
    return Offer("MIT", HubFile(title, repository, "model.pt", revision, sha256, size_bytes))


# The other models, best first.
OFFERS = {
    "moge-2-l": _moge(
        "Large",
        "b135031bae30b5ac2ae141a0e68717795ce38340",
        "280741fd09bc3f403ccff9967784c2a391b52d2c0742ae3efdb21d9f90cc1a01",
        1_324_000_000,
    ),
    "moge-2-b": _moge(
        "Base",
        "54ad3a693e61907ea4633d13dec6ee682fa09419",
        "16b8110e86d5dc5a849db120ca96ef3a223fd30b0c9146d1d81db504073da5f6",
        419_000_000,
    ),
    "moge-2-s": _moge(
        "Small",
        "679230677b4d282c6f304189a93e98e14f085902",
        "79a16621928c2bf0ed04659218c55c01075e950507f40bb3332fb4c873d3e1dc",
        140_550_416,
    ),
    "depth-anything-v2-s": Offer(
        "Apache-2.0",
        HubFile(
            "Depth Anything V2 Small",
            "depth-anything/Depth-Anything-V2-Small-hf",
            "model.safetensors",
            "5426e4f0f36572d16453bbda7a8389317b1bef99",
            "3152477ce0d8d6978d76b995120de97cb5b928701fd0f817769f59e249a16b70",
            99_173_660,
        ),
    ),
}


@dataclass(frozen=True)
class ModelStatus:
    name: str
    title: str
    size_bytes: int  # of the download
    licence: str
    installed: bool
    problem: str | None  # why it failed its self-test
    removable: bool


@dataclass(frozen=True)
class Located:
    name: str
    path: Path | None = None  # of another model's weights
    stages: Path = SHIPPED  # the folder of our own networks' weights


def models() -> list[ModelStatus]:
    """Every model on offer, best first."""
    statuses = []
    for name, offer in OFFERS.items():
        installed = offer.file.path.is_file()
        problem = _stored_verdict(name).get("problem") if installed else None
        statuses.append(
            ModelStatus(name, offer.title, offer.file.size_bytes, offer.licence, installed, problem, installed)
        )
    size_bytes = sum(file.size_bytes for file in BACKBONES)
    installed = all(file.path.is_file() for file in BACKBONES)
    return [*statuses, ModelStatus(BUILTIN, "Built-in", size_bytes, "MIT, Apache-2.0", installed, None, False)]


def download(name: str, progress: Progress = silent, device: str = AUTO) -> str:
    """Download a model, or repair it, and run its self-test. Returns its name, which 'recommended' leaves open."""
    if name == RECOMMENDED:
        name = recommended(device)
    # Every model leans on the built-in one.
    for file in BACKBONES if name == BUILTIN else (*BACKBONES, _offer(name).file):
        file.remove_if_damaged()
        file.fetch(progress)
    if name != BUILTIN and (problem := _run_self_test(name, device, progress)):
        raise UnflatError(f"{OFFERS[name].title} was downloaded but failed its self-test: {problem}.")
    return name


def remove(name: str) -> None:
    from unflat_models import estimator

    if name == BUILTIN:
        raise UnflatError("The built-in model cannot be removed: every other model needs it.")
    offer = _offer(name)
    if not offer.file.path.is_file():
        raise UnflatError(f"{offer.title} is not downloaded.")
    estimator.unload()  # Windows cannot delete a file that is mapped
    offer.file.remove()
    _verdict_path(name).unlink(missing_ok=True)


def recommended(device: str = AUTO) -> str:
    """The largest MoGe-2 that is quick on this device."""
    import torch

    from unflat_models.runtime import devices

    place = devices.choose(device).torch
    if place.type == "cuda" and torch.cuda.get_device_properties(place).total_memory >= LARGE_GPU_BYTES:
        return "moge-2-l"
    return "moge-2-s" if place.type == "cpu" else "moge-2-b"


def locate(model: str, device: str = AUTO, progress: Progress = silent) -> Located:
    """What 'auto', a model's name or a folder stands for. It downloads no other model and swaps none."""
    if model == AUTO:
        model = _best_working(device, progress)
    if model == BUILTIN:
        return Located(BUILTIN)
    if model not in OFFERS:
        return _in_folder(model)
    offer = OFFERS[model]
    if not offer.file.path.is_file():
        raise UnflatError(
            f"{offer.title} is not downloaded. Get it in the add-on's preferences or by: unflat models download {model}"
        )
    if problem := _stored_verdict(model).get("problem"):
        log.warning("%s failed its self-test: %s. It is used because it was asked for.", offer.title, problem)
    return Located(model, offer.file.path)


def _offer(name: str) -> Offer:
    if name not in OFFERS:
        raise UnflatError(f"There is no model called {name!r}. The models are {', '.join([*OFFERS, BUILTIN])}.")
    return OFFERS[name]


def _in_folder(model: str) -> Located:
    folder = Path(model).expanduser().resolve()
    if not model or not folder.is_dir():
        raise UnflatError(f"{model!r} is neither a folder nor a model. The models are {', '.join([*OFFERS, BUILTIN])}.")
    found = [folder / filename for filename in PUBLISHED_FILENAMES if (folder / filename).is_file()]
    is_trained = any(stage.file_in(folder).is_file() for stage in Stage)
    if len(found) + is_trained != 1:
        raise UnflatError(
            f"{folder} must hold one model: what `unflat train` wrote, model.pt of MoGe-2, "
            "or model.safetensors of Depth Anything V2 Small."
        )
    # Outputs name the model, and should not give a user's path away.
    return Located(folder.name, stages=folder) if is_trained else Located(folder.name, found[0])


def _best_working(device: str, progress: Progress) -> str:
    for name, offer in OFFERS.items():
        if not offer.file.path.is_file():
            continue
        verdict = _stored_verdict(name)  # none if another program put the file in the cache
        problem = verdict["problem"] if verdict else _run_self_test(name, device, progress)
        if not problem:
            return name
        log.warning("%s was passed over because it failed its self-test: %s.", offer.title, problem)
    return BUILTIN


def _run_self_test(name: str, device: str, progress: Progress) -> str | None:
    from unflat_models import estimator

    progress(f"Testing {OFFERS[name].title}", 0.0)
    problem = estimator.self_test_fault(Located(name, OFFERS[name].file.path), device, progress)
    with suppress(OSError):  # with a read-only cache, the test is simply run again next time
        _verdict_path(name).parent.mkdir(parents=True, exist_ok=True)
        _verdict_path(name).write_text(json.dumps({"tested": _what_is_tested(name), "problem": problem}))
    return problem


def _verdict_path(name: str) -> Path:
    return Path(constants.HF_ASSETS_CACHE) / "unflat" / f"{name}.json"


def _what_is_tested(name: str) -> list[int]:
    status = OFFERS[name].file.path.stat()
    return [SELF_TEST_VERSION, status.st_size, status.st_mtime_ns]


def _stored_verdict(name: str) -> dict:
    """Empty unless this version's self-test has run on the file as it is now."""
    try:
        verdict = json.loads(_verdict_path(name).read_text())
        return verdict if verdict["tested"] == _what_is_tested(name) else {}
    except (OSError, ValueError, KeyError):
        return {}
