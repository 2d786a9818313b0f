"""Picks from a request, and the result that takes a photo apart."""

from typing import Any

import numpy as np
from unflat_models.base import UnflatError

from unflat.analysis.stored import decoded_coverage
from unflat.depth_maps.writing import exr_bytes
from unflat.objects.picks import Pick, PickSettings
from unflat.photo import read_photo
from unflat.server.requests import OUTLINES
from unflat.textures import encoded


def pick_of(settings: PickSettings, outlines: dict[str, np.ndarray]) -> Pick:
    coverage, mask, triangles = (outlines.get(f"{settings.number}.{name}") for name in OUTLINES)
    if coverage is None:
        picture = None if mask is None else read_photo(mask.tobytes(), "The mask")
        return Pick(settings, picture=picture, triangles=triangles)
    try:
        return Pick(settings, decoded_coverage(coverage.tobytes()))
    except (OSError, SyntaxError, ValueError) as error:
        raise UnflatError(f"The outline of object {settings.number} is damaged. Join it, and pick it again.") from error


def layers_result(pictures: dict[str, np.ndarray], metres: np.ndarray) -> tuple[dict[str, Any], dict[str, bytes]]:
    files = {f"{name}.png": encoded(picture).data for name, picture in pictures.items()}
    has_depth = np.isfinite(metres) & (metres > 0)
    metres = np.where(np.isinf(metres), metres.max(where=has_depth, initial=0), metres)  # filters choke on infinity
    files["Depth.exr"] = exr_bytes(np.dstack([metres, metres, metres, has_depth.astype(np.float32)]))
    return {"kind": "layers", "files": list(files)}, files
