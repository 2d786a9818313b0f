"""Where the weights of our own networks lie."""

from enum import StrEnum
from pathlib import Path

from unflat_models.base import Quality
from unflat_models.budgets import BUDGETS

SHIPPED = Path(__file__).parents[1] / "weights"


class Stage(StrEnum):
    """In the order in which they run, and in which they are trained."""

    DRAFT = "draft"  # the whole-picture pass of draft quality
    WHOLE_PICTURE = "whole-picture"
    HIGH_RESOLUTION = "high-resolution"
    SI = "si"
    MATTING = "matting"
    INPAINTING = "inpainting"  # the Fill's network
    SOLID = "solid"  # it gives an object its back

    def file_in(self, folder: Path) -> Path:
        return folder / f"{self}.safetensors"


def stage_file(stage: Stage, folder: Path) -> Path:
    """A folder from `unflat train` may hold only some stages; the shipped weights serve for the rest.

    Its whole-picture network also makes its drafts, unless it has one for them.
    """
    stages = (stage, Stage.WHOLE_PICTURE) if stage == Stage.DRAFT else (stage,)
    files = [each.file_in(place) for place in (folder, SHIPPED) for each in stages]
    return next(filter(Path.exists, files), stage.file_in(SHIPPED))


def whole_picture_file(quality: Quality, folder: Path) -> Path:
    return stage_file(Stage.DRAFT if BUDGETS[quality].is_hurried else Stage.WHOLE_PICTURE, folder)
