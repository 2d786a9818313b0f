"""Edit: the artist's paintings, picks and lens, applied to an analysis."""

from dataclasses import dataclass, replace

import numpy as np
from unflat_models.base import Progress, UnflatError
from unflat_models.estimate import Estimate
from unflat_models.imaging import size_of

from unflat.analysis import Analysis, estimating, painting
from unflat.analysis.pitch import pitched
from unflat.borders.whole import off_centre
from unflat.geometry.camera import Camera
from unflat.geometry.rooms.finding import with_room
from unflat.geometry.surface.planes import flattened
from unflat.objects import mending, plates, removing, retouching, tracing
from unflat.objects.picks import Pick, Use
from unflat.photo import Photo
from unflat.photo.camera_depth import CameraDepth
from unflat.pipeline.layouts import Inputs, Layout


@dataclass(frozen=True)
class Edited:
    """What was picked to be removed is gone from its photo and its analysis, for good."""

    layout: Layout
    analysis: Analysis
    painted: Estimate  # still before any lens
    estimate: Estimate  # through its lens, with the picks' mends, and with something in it to build
    traced: tuple[tracing.Traced, ...]
    retouched: np.ndarray | None = None  # bool, of the estimate's size: what was painted on since the earlier file
    removed: np.ndarray | None = None  # the same, for what was removed

    @property
    def photo(self) -> Photo:
        return self.layout.inside


def edit(layout: Layout, analysis: Analysis, inputs: Inputs, progress: Progress) -> Edited:
    photo, painted = layout.inside, painting.painted(analysis, inputs.paintings)
    tracer = tracing.Tracer(photo, layout.window, painted, inputs.options.device, progress)
    traced = tracer.trace_all([_inside(layout, pick) for pick in inputs.picks])
    plate, retouched, removed = layout.plate, None, None
    if inputs.earlier_file:
        earlier = layout.photo_inside(inputs.earlier_file)
        retouched = retouching.changed_pixels(earlier, photo, size_of(painted.sky))
        analysis = replace(analysis, coverage=None)
        traced = [each if each.settings.use == Use.REMOVE else tracer.retraced(each, retouched) for each in traced]
        plate = plate and plates.retouched_alike(plate, earlier, photo, retouched)
    kept = tuple(each for each in traced if each.settings.use != Use.REMOVE)
    for gone in (each for each in traced if each.settings.use == Use.REMOVE):
        progress("Painting it out", 0)
        removal = removing.without(photo, painted, plate, gone, kept, inputs.painter)
        unpainted = removing.carried_over(analysis.estimate, painted, removal)
        analysis = replace(analysis, estimate=unpainted, coverage=None)
        if analysis.camera_depth:  # it shows what is gone, and the estimate has taken on its shapes
            analysis = replace(analysis, camera_depth=CameraDepth(unpainted.inverse_depth, True).reduced())
        photo, painted, plate, kept = removal.photo, removal.estimate, removal.plate, removal.kept
        removed = removal.hole if removed is None else removed | removal.hole
    if estimating.is_all_sky(photo, painted):
        raise UnflatError(f"{photo.name} is all sky: there is nothing in it to give a depth.")
    fov, _ = analysis.lens(inputs.options)
    estimate = off_centre(flattened(painted.through_lens(fov)), layout.window, photo.size)
    if analysis.pitch_degrees is not None:
        estimate = pitched(estimate, analysis.pitch_degrees)
    camera = Camera.of(estimate, photo.size)
    if inputs.options.shell or not estimate.panorama:
        estimate = with_room(estimate, camera)
    estimate = mending.mended(estimate, kept, camera)
    return Edited(replace(layout, inside=photo, plate=plate), analysis, painted, estimate, kept, retouched, removed)


def rough_mask(layout: Layout, analysis: Analysis, inputs: Inputs, progress: Progress) -> np.ndarray:
    """bool, over the whole picture: the last pick before it is traced, which is quick enough for each click."""
    painted = painting.painted(analysis, inputs.paintings)
    tracer = tracing.Tracer(layout.inside, layout.window, painted, inputs.options.device, progress)
    return layout.window.pad(tracer.rough_mask(_inside(layout, inputs.picks[-1])))


def _inside(layout: Layout, pick: Pick) -> Pick:
    return replace(pick, picture=layout.photo_inside(tracing.as_grey(pick.picture))) if pick.picture else pick
