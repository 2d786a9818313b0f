"""Picks from a request and into a result, and the result that takes a photo apart."""

from dataclasses import asdict
from typing import Any

import numpy as np
from unflat_models.base import UnflatError

from unflat.analysis.stored import decoded_coverage, encoded_coverage
from unflat.depth_maps.writing import exr_bytes
from unflat.objects.picks import Pick, PickSettings
from unflat.photo import read_photo
from unflat.pipeline import Pipeline
from unflat.server.requests import OUTLINES, JobRequest
from unflat.textures import encoded


def picks_of(request: JobRequest) -> list[Pick]:
    return [_pick(settings, request.outlines) for settings in request.picks]


def _pick(settings: PickSettings, outlines: dict[str, np.ndarray]) -> Pick:
    coverage, mask, triangles = (outlines.get(f"{settings.number}.{name}") for name in OUTLINES)
    if coverage is None:
        picture = None if mask is None else read_photo(mask.tobytes(), "The mask")
        return Pick(settings, picture=picture, triangles=triangles)
    try:
        return Pick(settings, decoded_coverage(coverage.tobytes()))
    except (OSError, SyntaxError, ValueError) as error:
        raise UnflatError(f"The outline of object {settings.number} is damaged. Join it, and pick it again.") from error


def described(pipeline: Pipeline) -> tuple[list[dict[str, Any]], dict[str, bytes]]:
    """The picks and their arrays, as the next request is to send them."""
    coverages = {f"{each.settings.number}.coverage": encoded_coverage(each.coverage) for each in pipeline.traced}
    return [asdict(each.settings) for each in pipeline.traced], coverages


def layers_result(pipeline: Pipeline) -> tuple[dict[str, Any], dict[str, bytes]]:
    files = {f"{name}.png": encoded(picture).data for name, picture in pipeline.layer_pictures().items()}
    metres = pipeline.scene_depth()
    has_depth = np.isfinite(metres) & (metres > 0)
    metres = np.where(np.isinf(metres), metres.max(where=has_depth, initial=0), metres)  # filters choke on infinity
    files["Depth.exr"] = exr_bytes(np.dstack([metres, metres, metres, has_depth.astype(np.float32)]))
    return {"kind": "layers", "files": list(files)}, files
