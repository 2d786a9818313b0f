"""Analyse: all that is slow to find out about a photo, from the model, the user's depth, or an earlier run."""

from dataclasses import replace
from functools import cache, partial

from unflat_models.alignment import shaped_like
from unflat_models.base import Progress
from unflat_models.estimator import DISPARITY_MODEL
from unflat_models.refinement.vanishing_points import with_axes

from unflat.analysis import Analysis, estimating
from unflat.borders.captions import find_captions, with_captions, without_captions
from unflat.depth_maps.embedded import embedded_depth
from unflat.depth_maps.guidance import guided
from unflat.depth_maps.interpreting import interpret
from unflat.depth_maps.reading import DepthFile, has_shape
from unflat.geometry.effort import EFFORTS
from unflat.options import Options
from unflat.photo import Photo
from unflat.photo.camera_depth import CameraDepth
from unflat.pipeline.layouts import Inputs, Layout


def analyse(layout: Layout, inputs: Inputs, progress: Progress) -> Analysis:
    """A room's axes are stored, so that painting on the picture cannot turn it. A draft finds them only for a shell."""
    analysis, options = _depth(layout, inputs, progress), inputs.options
    estimate, is_fresh = analysis.estimate, analysis is not inputs.stored
    is_wanted = options.shell or (is_fresh and EFFORTS[options.quality].is_refined)
    if not is_wanted or estimate.axes is not None or estimate.measured or estimate.panorama:
        return analysis
    return replace(analysis, estimate=with_axes(estimate, estimating.network_input(layout.inside, options.quality)))


def _depth(layout: Layout, inputs: Inputs, progress: Progress) -> Analysis:
    stored, options = inputs.stored, inputs.options
    if stored and inputs.renew_estimate and is_renewable(stored):
        fresh = _of_picture(layout.inside, stored.camera_depth or _camera_depth(layout.inside), options, progress)
        # What the photo's file said of its lens stays, as a stored picture no longer says it.
        fov = fresh.fov_x_degrees if stored.fov_from == "model" else stored.fov_x_degrees
        return replace(stored, estimate=fresh.estimate, fov_x_degrees=fov, coverage=None)
    if stored:
        return stored
    if file := inputs.depth_file or layout.depth_beside:
        return layout.of_whole(_of_depth_file(layout, file, options, progress))
    return layout.of_whole(_of_picture(layout.inside, _camera_depth(layout.inside), options, progress))


def is_renewable(analysis: Analysis) -> bool:
    """Whether all that the estimate came from is stored. Depth from a file is not stored, and would be lost."""
    return not (analysis.estimate.measured or analysis.estimate.model == DISPARITY_MODEL)


def _camera_depth(photo: Photo) -> CameraDepth | None:
    depth = None if photo.panorama else embedded_depth(photo)
    fits = depth and has_shape(depth.disparity.shape, photo.size)  # an editor may have cropped the photo alone
    return depth.reduced() if depth and fits else None


def _of_picture(photo: Photo, depth: CameraDepth | None, options: Options, progress: Progress) -> Analysis:
    rgb = estimating.network_input(photo, options.quality)
    if photo.panorama:
        return estimating.from_model(photo, estimating.run(photo, rgb, options, progress), options)
    captions = find_captions(rgb)
    guide = partial(guided, depth=depth, rgb=rgb, name=photo.name) if depth else None
    estimate = estimating.run(photo, without_captions(rgb, captions), options, progress, guide=guide)
    return replace(estimating.from_model(photo, with_captions(estimate, captions), options), camera_depth=depth)


def _of_depth_file(layout: Layout, file: DepthFile, options: Options, progress: Progress) -> Analysis:
    photo, file = layout.inside, layout.depth_inside(file)
    own = cache(partial(estimating.draft_estimate, photo, options, progress))
    rgb = estimating.network_input(photo, options.quality)
    values, is_metric = interpret(file, options.depth_kind, rgb, own)
    if is_metric:
        return replace(estimating.from_metres(photo, layout.window, values, options, own), metres=values)
    if photo.panorama:
        estimate = replace(shaped_like(own(), values), model=DISPARITY_MODEL)
    else:
        estimate = estimating.run(photo, rgb, options, progress, disparity=values)
    return estimating.from_model(photo, estimate, options)
