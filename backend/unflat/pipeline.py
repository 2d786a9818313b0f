"""The way of one photo, from its inputs to a scene or a map. Only this module knows the order of the steps."""

import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from unflat_models.base import Progress, UnflatError
from unflat_models.estimate import Estimate
from unflat_models.matting.matte import Matte

from unflat.analysis import Analysis, estimating, matting
from unflat.analysis.painting import Paintings, painted
from unflat.depth_maps import maps
from unflat.depth_maps.reading import DepthFile, check_shape
from unflat.geometry import build
from unflat.geometry.scene import Scene
from unflat.options import MapKind, Options
from unflat.photo import Photo


@dataclass
class Pipeline:
    """Each step is a property that runs once, when a product first needs it: analysis, edited, estimate."""

    photo: Photo
    options: Options
    progress: Progress
    depth_file: DepthFile | None = None
    clean_plate: Photo | None = None
    stored: Analysis | None = None  # of an earlier run
    paintings: Paintings | None = None  # on the stored analysis

    def __post_init__(self) -> None:
        if plate := self.clean_plate:
            check_shape(plate.name, (plate.height, plate.width), self.photo)
        if self.depth_file:
            check_shape(self.depth_file.name, self.depth_file.values.shape, self.photo)
        if self.stored:
            check_shape("The stored depth", self.stored.estimate.sky.shape, self.photo)

    @cached_property
    def analysis(self) -> Analysis:
        """What is stored with a scene. All that needs a network belongs in this step."""
        return self.stored or estimating.analyse(self.photo, self.options, self.depth_file, self.progress)

    @cached_property
    def edited(self) -> Estimate:
        """With the artist's corrections, and still before any lens."""
        return painted(self.analysis.estimate, self.paintings) if self.paintings else self.analysis.estimate

    @cached_property
    def estimate(self) -> Estimate:
        """Through its lens, and with something in it to build."""
        if estimating.is_all_sky(self.photo, self.edited):
            raise UnflatError(f"{self.photo.name} is all sky: there is nothing in it to give a depth.")
        fov, _ = self.analysis.lens(self.options)
        return self.edited.through_lens(fov)

    def mesh(self) -> Scene:
        self.start_on_texture()
        estimate = replace(self.estimate, matte=self._matte())
        return build.mesh_scene(self.photo, estimate, self.options, self.progress, clean_plate=self.clean_plate)

    def relief(self) -> Scene:
        self.start_on_texture()
        return build.relief_scene(self.photo, self.estimate, self.options, self.progress)

    def points(self) -> Scene:
        return build.point_scene(self.photo, self.estimate, self.options, self.progress)

    def displaced(self) -> tuple[Scene, np.ndarray]:
        return build.place(self.photo, self.estimate, self.options)

    def depth_map(self, kind: MapKind) -> maps.DepthMap:
        if kind in (MapKind.SSI_LOW, MapKind.SSI_BOOSTED):
            return self._ssi_map(kind)
        estimate, file = self.estimate, self.depth_file
        if kind is MapKind.NORMALS:
            return self._as_map(kind, maps.normals(estimate, self.photo))
        self.progress("Carrying depth to full size", 0)
        metres = file.values if file and file.in_metres else maps.upsampled(estimate, self.photo).metres()
        return self._as_map(kind, maps.colourised(metres) if kind is MapKind.COLOUR else metres)

    def start_on_texture(self) -> None:
        """Turning and encoding 12 megapixels takes as long as a draft's network, and can go on beside it."""

        def make() -> None:
            with suppress(UnflatError, MemoryError):  # whoever asks for the texture meets the same error
                self.photo.texture()

        threading.Thread(target=make, name="texture").start()

    def _matte(self) -> Matte | None:
        """Only a mesh has soft outlines. Their coverage joins the analysis, to be stored with it."""
        # A rebuild must work without the model and the GPU that the first run had.
        options = replace(self.options, model="builtin", device="cpu") if self.stored else self.options
        matte = matting.find_matte(self.photo, self.analysis, options, self.progress)
        if matte is None:
            return None
        self.analysis = replace(self.analysis, coverage=matte.coverage)
        return matting.unpainted(matte, self.analysis.estimate, self.edited)

    def _ssi_map(self, kind: MapKind) -> maps.DepthMap:
        if self.depth_file:
            raise UnflatError(f"The {kind} map comes from a model, so it cannot be made from a depth file.")
        coarse, low, boosted = estimating.ssi_maps(self.photo, self.options, self.progress)
        disparity = maps.normalised(low if kind is MapKind.SSI_LOW else boosted, self.photo)
        return replace(self, stored=coarse)._as_map(kind, disparity)

    def _as_map(self, kind: MapKind, values: np.ndarray) -> maps.DepthMap:
        _, fov_from = self.analysis.lens(self.options)
        return maps.full_map(values, kind, self.photo, self.estimate, fov_from, self.options)
