"""The models on offer, where their files lie, and how their self-tests went."""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import constants

from unflat_models.base import UnflatError
from unflat_models.store.hub import BACKBONES, HubFile
from unflat_models.store.stage_files import SHIPPED, Stage

AUTO, BUILTIN, RECOMMENDED = "auto", "builtin", "recommended"
SELF_TEST_VERSION = 2  # raise it when the test or a model's code changes, and stored verdicts lapse
PUBLISHED_FILENAMES = ("model.pt", "model.safetensors")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ModelSpec:
    licence: str
    file: HubFile

    @property
    def title(self) -> str:
        return self.file.title


def _moge(size: str, revision: str, sha256: str, size_bytes: int) -> ModelSpec:
    title, repository = f"MoGe-2 {size}", f"Ruicheng/moge-2-vit{size[0].lower()}-normal"
    return ModelSpec("MIT", HubFile(title, repository, "model.pt", revision, sha256, size_bytes))


# The other models, best first.
MODELS = {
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
    "depth-anything-v2-s": ModelSpec(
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
    for name, spec in MODELS.items():
        installed = spec.file.path.is_file()
        problem = stored_verdict(name).get("problem") if installed else None
        statuses.append(
            ModelStatus(name, spec.title, spec.file.size_bytes, spec.licence, installed, problem, installed)
        )
    size_bytes = sum(file.size_bytes for file in BACKBONES)
    installed = all(file.path.is_file() for file in BACKBONES)
    return [*statuses, ModelStatus(BUILTIN, "Built-in", size_bytes, "MIT, Apache-2.0", installed, None, False)]


def locate(model: str) -> Located:
    """What a model's name or a folder stands for. It downloads no other model and swaps none."""
    if model == BUILTIN:
        return Located(BUILTIN)
    if model not in MODELS:
        return _in_folder(model)
    spec = MODELS[model]
    if not spec.file.path.is_file():
        raise UnflatError(
            f"{spec.title} is not downloaded. Get it in the add-on's preferences or by: unflat models download {model}"
        )
    if problem := stored_verdict(model).get("problem"):
        log.warning("%s failed its self-test: %s. It is used because it was asked for.", spec.title, problem)
    return Located(model, spec.file.path)


def stages_of(model: str) -> Path:
    """The folder of our own networks for this model, whether or not the model itself is there."""
    return SHIPPED if model in (AUTO, BUILTIN, *MODELS) or not model else Path(model).expanduser()


def spec_of(name: str) -> ModelSpec:
    if name not in MODELS:
        raise UnflatError(f"There is no model called {name!r}. The models are {', '.join([*MODELS, BUILTIN])}.")
    return MODELS[name]


def _in_folder(model: str) -> Located:
    folder = Path(model).expanduser().resolve()
    if not model or not folder.is_dir():
        raise UnflatError(f"{model!r} is neither a folder nor a model. The models are {', '.join([*MODELS, BUILTIN])}.")
    found = [folder / filename for filename in PUBLISHED_FILENAMES if (folder / filename).is_file()]
    is_trained = any(stage.file_in(folder).is_file() for stage in Stage)
    if len(found) + is_trained != 1:
        raise UnflatError(
            f"{folder} must hold one model: what `unflat train` wrote, model.pt of MoGe-2, "
            "or model.safetensors of Depth Anything V2 Small."
        )
    # Outputs name the model, and should not give a user's path away.
    return Located(folder.name, stages=folder) if is_trained else Located(folder.name, found[0])


def verdict_path(name: str) -> Path:
    return Path(constants.HF_ASSETS_CACHE) / "unflat" / f"{name}.json"


def _what_is_tested(name: str) -> list[int]:
    status = MODELS[name].file.path.stat()
    return [SELF_TEST_VERSION, status.st_size, status.st_mtime_ns]


def stored_verdict(name: str) -> dict:
    """Empty unless this version's self-test has run on the file as it is now."""
    try:
        verdict = json.loads(verdict_path(name).read_text())
        return verdict if verdict["tested"] == _what_is_tested(name) else {}
    except (OSError, ValueError, KeyError):
        return {}


def has_untested_model() -> bool:
    return any(spec.file.path.is_file() and not stored_verdict(name) for name, spec in MODELS.items())


def store_verdict(name: str, problem: str | None) -> None:
    with suppress(OSError):  # with a read-only cache, the test is simply run again next time
        verdict_path(name).parent.mkdir(parents=True, exist_ok=True)
        verdict_path(name).write_text(json.dumps({"tested": _what_is_tested(name), "problem": problem}))
