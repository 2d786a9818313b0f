"""Where the weights of our own three networks lie."""

from enum import StrEnum
from pathlib import Path

SHIPPED = Path(__file__).parents[1] / "weights"


class Stage(StrEnum):
    """In the order in which they run, and in which they are trained."""

    WHOLE_PICTURE = "whole-picture"
    HIGH_RESOLUTION = "high-resolution"
    SI = "si"

    def file_in(self, folder: Path) -> Path:
        return folder / f"{self}.safetensors"


def stage_file(stage: Stage, folder: Path) -> Path:
    """A folder from `unflat train` may hold only some stages; the shipped weights serve for the rest."""
    return stage.file_in(folder if stage.file_in(folder).exists() else SHIPPED)
