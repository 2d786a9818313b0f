"""The way of one photo, from its inputs to a scene or a map. Only this module knows the order of the steps."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from unflat_models.base import Progress, UnflatError
from unflat_models.estimate import Estimate
from unflat_models.imaging import size_of
from unflat_models.matting.matte import Matte

from unflat.analysis import Analysis, estimating, frames, matting
from unflat.analysis.painting import Paintings, painted
from unflat.depth_maps import maps
from unflat.depth_maps.reading import DepthFile
from unflat.framing import products
from unflat.framing.window import WHOLE
from unflat.geometry import build
from unflat.geometry.camera import Camera
from unflat.geometry.effort import EFFORTS
from unflat.geometry.objects.cutting import away_from
from unflat.geometry.scene import Scene
from unflat.objects import layers, mending, removing, tracing
from unflat.objects.picks import Pick, Use
from unflat.options import MapKind, Options
from unflat.panoramas import closing
from unflat.panoramas.overlap import Overlap
from unflat.photo import Photo


@dataclass
class Pipeline:
    """Each step is a property that runs once, when a product first needs it: frame, analysis, edited and so on.

    All work is on the picture inside any border. Products are then set in the whole frame.
    """

    file: Photo
    options: Options
    progress: Progress
    depth_file: DepthFile | None = None
    clean_plate: Photo | None = None
    stored: Analysis | None = None  # of an earlier run
    paintings: Paintings = field(default_factory=Paintings)  # on the stored analysis
    renew_estimate: bool = False  # whether to run the model again, at the options' quality
    picks: Sequence[Pick] = ()
    _own_metres: np.ndarray | None = field(default=None, init=False)  # the user's, at their full size

    @cached_property
    def frame(self) -> frames.Frame:
        self.progress("Reading the photo", 0)
        if self.stored:
            return frames.stored_frame(self.file, self.stored)
        return frames.find_frame(self.file, self.options, self.progress)

    @property
    def photo(self) -> Photo:
        return self.frame.inside

    @cached_property
    def analysis(self) -> Analysis:
        """What is stored with a scene. All that needs a network belongs in this step."""
        if self.stored and self.renew_estimate:
            return estimating.renewed(self.photo, self.stored, self.options, self.progress)
        if self.stored:
            return self.stored
        frame = self.frame
        file = self.depth_file or frame.depth_beside
        depth = frame.depth_inside(file) if file else None
        analysis, self._own_metres = estimating.analyse(self.photo, frame.window, self.options, depth, self.progress)
        return frame.of_whole(analysis)

    @cached_property
    def edited(self) -> Estimate:
        """With the artist's corrections, and still before any lens."""
        estimate = self.analysis.estimate
        return painted(estimate, self.paintings.inside(self.frame.window, size_of(estimate.sky)))

    @cached_property
    def traced(self) -> list[tracing.Traced]:
        return self._tracer().trace_all(self.picks) if self.picks else []

    @cached_property
    def estimate(self) -> Estimate:
        """Through its lens, with the picks' mends, and with something in it to build."""
        if estimating.is_all_sky(self.photo, self.edited):
            raise UnflatError(f"{self.photo.name} is all sky: there is nothing in it to give a depth.")
        fov, _ = self.analysis.lens(self.options)
        estimate = products.off_centre(self.edited.through_lens(fov), self.frame.window, self.photo.size)
        return mending.mended(estimate, self.traced, Camera.of(estimate, self.photo.size))

    def remove_picked(self) -> None:
        """For good: from here on, the picture and the analysis are without what was picked to be removed."""
        kept = [each for each in self.traced if each.settings.use != Use.REMOVE]
        for gone in (each for each in self.traced if each.settings.use == Use.REMOVE):
            self.progress("Painting it out", 0)
            objects = [each for each in kept if each.settings.use == Use.OBJECT]
            photo, edited = removing.without(self.photo, self.edited, gone, objects)
            estimate = removing.carried_over(self.analysis.estimate, self.edited, edited)
            self.frame, self.edited = replace(self.frame, inside=photo), edited
            self.analysis = replace(self.analysis, estimate=estimate, coverage=None)
        self.traced = kept

    def rough_mask(self) -> np.ndarray:
        """bool, over the whole frame: the last pick before it is traced, which is quick enough for each click."""
        return self.frame.window.pad(self._tracer().rough_mask(self.picks[-1]))

    def layer_pictures(self) -> dict[str, np.ndarray]:
        """uint8 RGBA of the whole frame, from front to back."""
        self._require_photo("layer pictures")
        estimate, coverages = self.estimate, tracing.apart(self.traced)
        self.progress("Taking the photo apart", 0)
        pictures = layers.layer_pictures(self.photo, estimate, coverages)
        return {name: self.frame.window.surround(each, self.frame.whole.size) for name, each in pictures.items()}

    def mesh(self) -> Scene:
        if self.photo.panorama:
            return self._panorama_mesh(Overlap(self.photo.panorama))
        effort = EFFORTS[self.options.quality]
        self.start_on_texture(effort.surface_size, effort.rim_texture)
        options = self._scene_options()
        plate = self.frame.photo_inside(self.clean_plate) if self.clean_plate else None
        objects = tracing.apart([*self.traced, *self._subject()])
        estimate = replace(self.estimate, matte=self._matte())
        scene = build.mesh_scene(self.photo, estimate, options, self.progress, clean_plate=plate, objects=objects)
        return self._whole(scene)

    def relief(self) -> Scene:
        self._require_photo("a relief")
        self.start_on_texture()
        return build.relief_scene(self.photo, self.estimate, self._scene_options(), self.progress)

    def points(self) -> Scene:
        return self._whole(build.point_scene(self.photo, self.estimate, self._scene_options(), self.progress))

    def displaced(self) -> tuple[Scene, np.ndarray]:
        self._require_photo("a displaced grid")
        scene, depth = build.place(self.photo, self.estimate, self._scene_options())
        return self._whole(scene), self.frame.window.pad(depth)

    def scene_depth(self) -> np.ndarray:
        """float32 metres as the scene has them, at the whole frame's size: inf for sky, and 0 where transparent."""
        placed = build.placement_of(self.photo, self.estimate, self._scene_options())
        metres = maps.upsampled(replace(self.estimate, inverse_depth=placed.inverse_depth), self.photo).metres()
        return self._as_map(MapKind.DEPTH, metres).values

    def depth_map(self, kind: MapKind) -> maps.DepthMap:
        if kind in (MapKind.SSI_LOW, MapKind.SSI_BOOSTED):
            return self._ssi_map(kind)
        estimate = self.estimate
        if kind is MapKind.NORMALS:
            return self._as_map(kind, maps.normals(estimate, self.photo))
        self.progress("Carrying depth to full size", 0)
        metres = maps.upsampled(estimate, self.photo).metres() if self._own_metres is None else self._own_metres
        return self._as_map(kind, maps.colourised(metres) if kind is MapKind.COLOUR else metres)

    def start_on_texture(self, *sizes: int | None) -> None:
        """Decoding, turning and encoding 12 megapixels takes as long as a draft's network, and can go on beside it.

        The photo is first decoded at these sizes.
        """
        photo = self.photo

        def make() -> None:
            with suppress(UnflatError, MemoryError):  # whoever asks for the texture meets the same error
                for size in filter(None, sizes):
                    photo.rgb(size)
                photo.texture()

        threading.Thread(target=make, name="texture").start()

    def _tracer(self) -> tracing.Tracer:
        self._require_photo("picked objects")
        return tracing.Tracer(self.frame, self.edited, self.options.device, self.progress)

    def _subject(self) -> list[tracing.Traced]:
        if self.options.subject is None:
            return []
        number = 1 + max((each.settings.number for each in self.traced), default=0)
        return [self._tracer().subject(*self.options.subject, number)]

    def _panorama_mesh(self, overlap: Overlap) -> Scene:
        """Meshed as a photo is, by a pipeline of its own on the picture with its overlap, and then closed."""
        if self.picks or self.options.subject:
            self._require_photo("picked objects")
        options = overlap.options(closing.meshing_options(self.options))
        self.start_on_texture()
        estimate = overlap.estimate(self.estimate)
        plate = self.clean_plate and overlap.photo(self.frame.photo_inside(self.clean_plate), options)
        inner = replace(self, file=overlap.photo(self.photo, options), options=options, clean_plate=plate)
        inner.frame, inner.edited, inner.estimate = frames.Frame(inner.file, WHOLE, inner.file), estimate, estimate
        inner.analysis = replace(self.analysis, estimate=overlap.estimate(self.analysis.estimate))
        scene = inner.mesh()
        self.analysis = replace(self.analysis, coverage=inner.analysis.coverage)
        self.progress("Closing the panorama", 0)
        return closing.closed(scene, overlap, self.photo, self.options.faces)

    def _require_photo(self, product: str) -> None:
        if self.photo.panorama:
            raise UnflatError(f"{self.photo.name} is a panorama, and {product} can be made only of a photo.")

    def _scene_options(self) -> Options:
        return products.options_inside(self.options, self.frame.window)

    def _whole(self, scene: Scene) -> Scene:
        return products.whole_scene(scene, self.frame.window, self.frame.whole.size)

    def _matte(self) -> Matte | None:
        """Only a mesh has soft outlines. Their coverage joins the analysis, to be stored with it."""
        # A rebuild must work without the model and the GPU that the first run had.
        options = replace(self.options, model="builtin", device="cpu") if self.stored else self.options
        matte = matting.find_matte(self.photo, self.analysis, options, self.progress)
        if matte is None:
            return None
        self.analysis = replace(self.analysis, coverage=matte.coverage)
        mends = [each.mask(size_of(matte.band)) for each in self.traced if each.settings.is_mend]
        return away_from(matting.unpainted(matte, self.analysis.estimate, self.edited), mends)

    def _ssi_map(self, kind: MapKind) -> maps.DepthMap:
        self._require_photo(f"the {kind} map")
        if self.depth_file:
            raise UnflatError(f"The {kind} map comes from a model, so it cannot be made from a depth file.")
        coarse, low, boosted = estimating.ssi_maps(self.photo, self.options, self.progress)
        disparity = maps.normalised(low if kind is MapKind.SSI_LOW else boosted, self.photo)
        self.analysis = self.frame.of_whole(coarse)
        return self._as_map(kind, disparity)

    def _as_map(self, kind: MapKind, values: np.ndarray) -> maps.DepthMap:
        _, fov_from = self.analysis.lens(self.options)
        inside = maps.full_map(values, kind, self.photo, self.estimate, fov_from, self.options)
        return products.whole_map(inside, self.frame.window, self.frame.whole.size)
