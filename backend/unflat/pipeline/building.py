"""Build: an edited photo as a scene, a map, or pictures for a compositor."""

import logging
from dataclasses import dataclass, replace

import numpy as np
from unflat_models.base import Progress, UnflatError
from unflat_models.imaging import size_of

from unflat.analysis import Analysis, rims
from unflat.borders.whole import options_inside, whole_scene
from unflat.depth_maps import maps
from unflat.geometry import build as geometry
from unflat.geometry.effort import effort_for
from unflat.geometry.objects.cutting import away_from
from unflat.geometry.points import with_objects
from unflat.geometry.scene import Scene
from unflat.geometry.shell import shell_layer
from unflat.objects import layers, tracing
from unflat.objects.picks import PickSettings, Use
from unflat.options import MapKind, Options, SceneKind
from unflat.panoramas import closing
from unflat.panoramas.overlap import Overlap
from unflat.pipeline.editing import Edited
from unflat.pipeline.layouts import Inputs, Layout

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Built:
    scene: Scene
    edited: Edited  # what it was built from
    analysis: Analysis  # to be stored: with the rims' coverage, once a mesh has needed it
    depth: np.ndarray | None = None  # of a displaced grid


def needing_a_photo(kind: SceneKind, options: Options) -> str | None:
    """What to call the product, if no panorama can give it."""
    if kind is SceneKind.MESH and (options.subject or options.solid):
        return "picked objects"
    return {SceneKind.RELIEF: "a relief", SceneKind.DISPLACED: "a displaced grid"}.get(kind)


def check(kind: SceneKind, layout: Layout, inputs: Inputs) -> None:
    """Refuses before any network has run what cannot be built."""
    options_inside(inputs.options, layout.window)
    if kind is SceneKind.MESH and layout.inside.panorama:
        closing.meshing_options(inputs.options)
    options = inputs.options
    has_object = options.subject or any(pick.settings.use == Use.OBJECT for pick in inputs.picks)
    if kind is SceneKind.RELIEF and options.solid:
        raise UnflatError("A relief is closed already. Ask for a relief or for a solid, and not for both.")
    is_needed = {SceneKind.MESH: options.solid, SceneKind.RELIEF: options.objects_only}.get(kind)
    if is_needed and not has_object and not layout.inside.has_alpha:
        raise UnflatError(f"{layout.whole.name} is no cut-out, so pick an object in it first (--subject or --mask).")


def build(kind: SceneKind, edited: Edited, inputs: Inputs, progress: Progress) -> Built:
    photo, layout, analysis, depth = edited.photo, edited.layout, edited.analysis, None
    options = options_inside(inputs.options, layout.window)
    match kind:
        case SceneKind.RELIEF:  # a plaque has no border
            figures = list(tracing.apart(_picked(edited, options, progress)).values() if options.objects_only else ())
            return Built(geometry.relief_scene(photo, edited.estimate, options, progress, figures), edited, analysis)
        case SceneKind.POINTS:
            scene = geometry.point_scene(photo, edited.estimate, options, progress)
            scene = replace(scene, points=scene.points and with_objects(scene.points, tracing.apart(edited.traced)))
        case SceneKind.DISPLACED:
            scene, depth = geometry.place(photo, edited.estimate, options)
            depth = layout.window.pad(depth)
        case SceneKind.MESH:
            mesh = _panorama_mesh if photo.panorama else _mesh
            scene, coverage = mesh(edited, replace(inputs, options=options), progress)
            analysis = replace(analysis, coverage=coverage)
            scene = _with_shell(scene, edited, inputs, progress) if options.shell else scene
    return Built(whole_scene(scene, layout.window, layout.whole.size), edited, analysis, depth)


def build_map(kind: MapKind, edited: Edited, options: Options, progress: Progress) -> maps.DepthMap:
    if kind is MapKind.NORMALS:
        return as_map(kind, maps.normals(edited.estimate, edited.photo), edited, options)
    progress("Carrying depth to full size", 0)
    own = edited.analysis.metres
    metres = maps.fine_metres(edited.estimate, edited.photo) if own is None else own
    return as_map(kind, maps.colourised(metres) if kind is MapKind.COLOUR else metres, edited, options)


def as_map(kind: MapKind, values: np.ndarray, edited: Edited, options: Options) -> maps.DepthMap:
    _, fov_from = edited.analysis.lens(options)
    inside = maps.full_map(values, kind, edited.photo, edited.estimate, fov_from, options)
    return inside.in_whole(edited.layout.window, edited.layout.whole.size)


def build_layers(edited: Edited, inputs: Inputs, progress: Progress) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Of the whole picture: uint8 RGBA from front to back, and float32 metres as the scene has them."""
    progress("Taking the photo apart", 0)
    photo, estimate, window, options = edited.photo, edited.estimate, edited.layout.window, inputs.options
    pictures = layers.layer_pictures(photo, estimate, tracing.apart(edited.traced), inputs.painter, edited.layout.plate)
    pictures = {name: window.surround(each, edited.layout.whole.size) for name, each in pictures.items()}
    placed = geometry.placement_of(photo, estimate, options_inside(options, window))
    metres = maps.fine_metres(replace(estimate, inverse_depth=placed.inverse_depth), photo)
    return pictures, as_map(MapKind.DEPTH, metres, edited, options).values


def _picked(edited: Edited, options: Options, progress: Progress) -> tuple[tracing.Traced, ...]:
    """With the object that the options name. For a solid, a cut-out's figure needs no pick."""
    photo, traced = edited.photo, edited.traced
    if options.subject:
        tracer = tracing.Tracer(photo, edited.layout.window, edited.painted, options.device, progress)
        return (*traced, tracer.subject(*options.subject, others=traced))
    needs_object = options.solid and not any(each.settings.use == Use.OBJECT for each in traced)
    if needs_object and (alpha := photo.alpha(tracing.MASK_SIZE)) is not None:
        return (*traced, tracing.Traced(PickSettings(tracing.next_number(traced)), alpha))
    return traced


def _mesh(edited: Edited, inputs: Inputs, progress: Progress) -> tuple[Scene, np.ndarray | None]:
    """With the coverage of its rims. The inputs' places are the window's."""
    photo, analysis, options = edited.photo, edited.analysis, inputs.options
    traced = _picked(edited, options, progress)
    estimate, coverage = edited.estimate, analysis.coverage
    if rim := rims.find_rim(photo, analysis, inputs.lasting_options, progress):
        mends = [each.mask(size_of(estimate.sky)) for each in traced if each.settings.is_mend]
        kept = away_from(rims.unpainted(rim, analysis.estimate, edited.painted), mends)
        estimate, coverage = replace(estimate, rim=kept), rim.coverage
    plate, objects = edited.layout.plate, tracing.apart(traced)
    solids = dict.fromkeys(objects if options.solid else (), options.thickness)
    solids |= {each.settings.number: each.settings.thickness for each in traced if each.settings.is_solid}
    scene = geometry.mesh_scene(
        photo, estimate, options, progress, clean_plate=plate, objects=objects, solids=solids, painter=inputs.painter
    )
    return scene, coverage


def _with_shell(scene: Scene, edited: Edited, inputs: Inputs, progress: Progress) -> Scene:
    photo, estimate = edited.photo, edited.estimate
    if estimate.room is None:
        log.warning("%s shows neither the floor nor a wall of a room or a street, so it has no shell.", photo.name)
        return scene
    progress("Emptying the room", 0)
    effort = effort_for(inputs.options.quality, estimate.panorama)
    return replace(scene, layers=(*scene.layers, shell_layer(photo, estimate, scene.camera, effort, inputs.painter)))


def _panorama_mesh(edited: Edited, inputs: Inputs, progress: Progress) -> tuple[Scene, np.ndarray | None]:
    """Its picture with the overlap is meshed as a photo's is, and then closed."""
    assert edited.photo.panorama is not None
    overlap = Overlap(edited.photo.panorama)
    options = options_inside(closing.meshing_options(inputs.options), overlap.window)
    estimate = overlap.estimate(edited.estimate)
    analysis = replace(edited.analysis, estimate=overlap.estimate(edited.analysis.estimate))
    plate = edited.layout.plate and overlap.photo(edited.layout.plate, options)
    layout = replace(edited.layout, inside=overlap.photo(edited.photo, options), plate=plate)
    continued = Edited(layout, analysis, estimate, estimate, traced=())
    scene, coverage = _mesh(continued, replace(inputs, options=options), progress)
    progress("Closing the panorama", 0)
    return closing.closed(scene, overlap, edited.photo, inputs.options.faces), coverage
