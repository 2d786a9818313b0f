"""The body of POST /jobs, checked and typed."""

import json
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import TypeAdapter, ValidationError
from unflat_models.base import UnflatError
from unflat_models.store import catalogue

import unflat
from unflat.archives import TooLarge, unpack
from unflat.failures import printable
from unflat.objects.picks import PickSettings
from unflat.options import Options, SceneKind
from unflat.server import PROTOCOL, Refusal

Value = TypeVar("Value")

MAX_REQUEST_BYTES = 1 << 30
MAX_NAME_LENGTH = 200
PHOTO_KINDS = (*SceneKind, "pick", "layers")
MODEL_KINDS = ("models", "download", "remove")
KINDS = (*PHOTO_KINDS, "prepare", *MODEL_KINDS)
FILES = ("photo", "earlier_photo", "estimate", "depth_file", "clean_plate")
PAINTINGS = ("inverse_depth", "sky")
OUTLINES = ("coverage", "mask", "triangles")  # by which a pick may be known; its number and a dot come first

OPTIONS = TypeAdapter(Options)
PICKS = TypeAdapter(tuple[PickSettings, ...])


@dataclass(frozen=True)
class JobRequest:
    kind: str
    name: str
    options: Options
    files: dict[str, bytes]
    paintings: dict[str, np.ndarray]
    renew_estimate: bool = False
    picks: tuple[PickSettings, ...] = ()
    outlines: dict[str, np.ndarray] = field(default_factory=dict)  # the picks' arrays

    @property
    def size_bytes(self) -> int:
        arrays = [*self.paintings.values(), *self.outlines.values()]
        return sum(map(len, self.files.values())) + sum(array.nbytes for array in arrays)


def too_large() -> Refusal:
    return Refusal(413, f"The picture is too large: the limit is {MAX_REQUEST_BYTES >> 30} GiB.")


def parse(body: bytes, model_folder: Path | None) -> JobRequest:
    try:
        arrays = unpack(body, MAX_REQUEST_BYTES)
        settings = dict(json.loads(arrays.pop("request").tobytes()))
    except TooLarge:
        raise too_large() from None
    except (KeyError, RecursionError, TypeError, ValueError):
        raise Refusal(400, "The body must be an .npz archive with a JSON object named 'request'.") from None

    if settings.pop("protocol", None) != PROTOCOL:
        raise Refusal(409, f"This add-on does not match its backend ({unflat.__version__}). Update the older one.")
    kind, name = settings.pop("kind", None), printable(str(settings.pop("name", "photo"))[:MAX_NAME_LENGTH])
    if kind not in KINDS:
        raise Refusal(400, f"The kind must be one of {', '.join(KINDS)}.")
    picks = _validated(PICKS, settings.pop("picks", []), "picks")
    outlines = _take_outlines(arrays, picks, kind)
    _check_arrays(arrays, kind)
    renew = settings.pop("renew_estimate", False)
    if not isinstance(renew, bool) or (renew and arrays.keys() & PAINTINGS):
        raise Refusal(400, "The field 'renew_estimate' is true or false, and a painting fits only the old estimate.")
    options = _options(settings)
    if ("estimate" not in arrays or renew) and kind != "models":
        options = replace(options, model=_model(options.model, kind, model_folder))
    files = {key: arrays[key].tobytes() for key in FILES if key in arrays}
    paintings = {key: arrays[key] for key in PAINTINGS if key in arrays}
    return JobRequest(kind, name, options, files, paintings, renew, picks, outlines)


def _take_outlines(arrays: dict[str, np.ndarray], picks: tuple[PickSettings, ...], kind: str) -> dict[str, np.ndarray]:
    if len({pick.number for pick in picks}) < len(picks):
        raise Refusal(400, "Two picks have the same number.")
    if kind == "pick" and len(picks) != 1:
        raise Refusal(400, "A job of the kind 'pick' takes one pick.")
    outlines: dict[str, np.ndarray] = {}
    for pick in picks:
        own = {key: arrays.pop(key) for name in OUTLINES if (key := f"{pick.number}.{name}") in arrays}
        if len(own) + bool(pick.clicks) != 1 and (own or kind != "pick"):
            raise Refusal(400, f"Pick {pick.number} needs either clicks, or one array of {', '.join(OUTLINES)}.")
        outlines |= own
    for key, array in outlines.items():
        is_mesh = array.dtype.kind == "f" and array.shape[1:] == (3, 2) and bool((np.abs(array) < 2).all())
        if not (is_mesh if key.endswith("triangles") else array.dtype == np.uint8 and array.ndim == 1):
            raise Refusal(400, f"The array '{key}' has the wrong type or shape.")
    return outlines


def _check_arrays(arrays: dict[str, np.ndarray], kind: str) -> None:
    for key, array in arrays.items():
        is_file = key in FILES and array.dtype == np.uint8 and array.ndim == 1
        is_painting = key in PAINTINGS and array.dtype.kind == "f" and array.ndim == 2 and array.size > 0
        if not (is_file or is_painting):
            raise Refusal(400, f"The array '{key}' is unknown, or has the wrong type or shape.")
        if is_painting and "estimate" not in arrays:
            raise Refusal(400, f"A painted '{key}' needs the estimate that it was painted on.")
    if kind in PHOTO_KINDS and "photo" not in arrays:
        raise Refusal(400, "The request has no photo.")
    if "estimate" in arrays and "depth_file" in arrays:
        raise Refusal(400, "Send an estimate or a depth file, not both.")


def _options(settings: dict[str, Any]) -> Options:
    if unknown := settings.keys() - {each.name for each in fields(Options)}:
        raise Refusal(400, f"The request has an unknown field: {', '.join(sorted(map(str, unknown)))}.")
    return _validated(OPTIONS, settings)


def _validated(adapter: TypeAdapter[Value], given: Any, name: str | None = None) -> Value:
    try:
        return adapter.validate_python(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise Refusal(400, f"The field '{name or first['loc'][0]}' is wrong: {first['msg']}.") from None
    except UnflatError as error:
        raise Refusal(400, str(error)) from None


def _model(name: str, kind: str, folder: Path | None) -> str:
    """A request chooses among names. Only whoever started the server can point it at a folder."""
    if name == "folder" and folder and kind not in MODEL_KINDS:
        return str(folder.absolute())
    if name in ("auto", "recommended") and kind == "download":
        return "recommended"
    names = ["auto", *(model.name for model in catalogue.models())]
    if name not in names:
        raise Refusal(400, f"There is no such model. Choose from {', '.join(names)}.")
    return name
