"""Checking a view's meta.json."""

import json
import math
from pathlib import Path

from pydantic import BaseModel, PositiveFloat, ValidationError

from unflat_models.base import UnflatError


class Meta(BaseModel, allow_inf_nan=False):
    fx: PositiveFloat
    depth_unit_m: PositiveFloat | None = None
    log_depth_range_m: tuple[PositiveFloat, PositiveFloat] | None = None
    up: tuple[float, float, float] | None = None


def read_meta(path: Path) -> Meta:
    try:
        meta = Meta.model_validate(json.loads(path.read_bytes()))
    except ValidationError as error:
        fault = error.errors()[0]
        raise UnflatError(f"In {path}, {(*fault['loc'], 'the top level')[0]} is wrong: {fault['msg']}.") from None
    except (OSError, ValueError) as error:
        raise UnflatError(f"{path} cannot be read as JSON: {error}") from None
    if meta.up and abs(math.hypot(*meta.up) - 1) > 0.05:
        raise UnflatError(f"In {path}, up must have a length of 1.")
    return meta
