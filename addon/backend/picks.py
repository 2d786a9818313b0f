"""A pick as it travels to the backend and back. docs/http-api.md describes each field and array."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # too slow for enabling the add-on
    from numpy import ndarray

OBJECT, SKY, LAND, REMOVE = "object", "sky", "land", "remove"

SETTINGS = ("number", "use", "is_flat", "distance", "is_solid", "thickness")

Click = tuple[float, float, bool]  # across and down the photo, and whether it adds to the mask


@dataclass(frozen=True)
class Pick:
    """A new one has clicks, a mask or triangles, from which the backend traces its coverage."""

    number: int
    use: str = OBJECT
    is_flat: bool = False
    distance: float = 1.0  # times the estimated one
    coverage: bytes = field(default=b"", repr=False)  # a PNG file
    clicks: tuple[Click, ...] = ()
    mask: bytes = field(default=b"", repr=False)  # a picture file
    triangles: "ndarray | None" = field(default=None, compare=False)
    is_solid: bool = False
    thickness: float = 1.0  # times the estimated one


def as_fields(picks: Sequence[Pick]) -> dict[str, Any]:
    names = (*SETTINGS, "clicks")
    return {"picks": [{name: getattr(pick, name) for name in names} for pick in picks]} if picks else {}


def as_arrays(picks: Sequence[Pick]) -> dict[str, "ndarray | bytes"]:
    names = ("coverage", "mask", "triangles")
    arrays = {f"{pick.number}.{name}": getattr(pick, name) for pick in picks for name in names}
    return {key: array for key, array in arrays.items() if array is not None and len(array)}


def from_result(entries: Sequence[Mapping[str, Any]], arrays: Mapping[str, "ndarray"]) -> list[Pick]:
    return [
        Pick(**{name: each[name] for name in SETTINGS}, coverage=arrays[f"{each['number']}.coverage"].tobytes())
        for each in entries
    ]
