"""Loading, ahead of a photo, the networks that it will meet. It downloads nothing: nobody would see the progress."""

from typing import TYPE_CHECKING

from unflat_models import loaded
from unflat_models.base import Quality
from unflat_models.budgets import BUDGETS
from unflat_models.estimator import located_model
from unflat_models.store.catalogue import AUTO, has_untested_model, stages_of

if TYPE_CHECKING:
    from unflat_models.runtime.devices import Device


def prepare(model: str, quality: Quality, device: str) -> None:
    from unflat_models.store.backbones import backbone_files

    needed = Quality.STANDARD if model == AUTO and has_untested_model() else quality  # a self-test runs at standard
    if not all(file.path.is_file() for file in backbone_files(stages_of(model), needed)):
        return
    located = located_model(model, quality, device)

    def load(place: "Device", quality: Quality) -> None:
        loaded.source(located, place)
        loaded.builtin(located, place).pass_for(quality if located.path is None else Quality.DRAFT)
        if not BUDGETS[quality].is_hurried:
            loaded.refiner(located, place).load()
            loaded.inpainting(located.stages, place)
        if BUDGETS[quality].coverage_size:
            loaded.matting(located.stages, place)

    loaded.runner().run(load, loaded.trusted_device(device), quality)
