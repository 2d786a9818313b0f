"""A mesh over the picture, before the camera puts it into space."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Sheet:
    uv: np.ndarray  # float (n, 2), 0..1 over the map, v down
    inverse_depth: np.ndarray  # float32 (n,)
    faces: np.ndarray  # int (m, 3), anticlockwise as the camera sees them
    parts: np.ndarray  # uint8 (m,), the part of the map that each face covers

    def only(self, chosen: np.ndarray) -> "Sheet":
        """These faces, and no vertex that they do not use."""
        used = np.zeros(len(self.uv), bool)
        used[self.faces[chosen]] = True
        return Sheet(
            self.uv[used], self.inverse_depth[used], (np.cumsum(used) - 1)[self.faces[chosen]], self.parts[chosen]
        )


def joined(sheets: Sequence[Sheet]) -> Sheet:
    starts = np.cumsum([0, *(len(sheet.uv) for sheet in sheets)])
    return Sheet(
        np.concatenate([sheet.uv for sheet in sheets]),
        np.concatenate([sheet.inverse_depth for sheet in sheets]),
        np.concatenate([sheet.faces + start for sheet, start in zip(sheets, starts, strict=False)]),
        np.concatenate([sheet.parts for sheet in sheets]),
    )


NO_SHEET = Sheet(np.zeros((0, 2)), np.zeros(0, np.float32), np.zeros((0, 3), np.int64), np.zeros(0, np.uint8))
