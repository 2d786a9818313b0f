"""What each kind of job does, and the members of its result."""

import logging
from dataclasses import asdict, astuple, replace
from typing import Any

from unflat_models import loaded, manager, preparing
from unflat_models.base import Progress
from unflat_models.imaging import Size, resize_linear, scale_size
from unflat_models.store import catalogue

from unflat import pipeline
from unflat.analysis import painting, stored
from unflat.borders.whole import whole_picture, whole_uv
from unflat.depth_maps.reading import read_depth
from unflat.export.untextured import splat_bytes
from unflat.geometry.scene import COVERED_MOVE, Role
from unflat.lens import focal_from_fov
from unflat.options import Options, SceneKind
from unflat.panoramas.light import radiance_file
from unflat.photo import Photo, read_photo
from unflat.photo.window import WHOLE, Window
from unflat.pipeline.analysing import is_renewable
from unflat.pipeline.building import Built
from unflat.pipeline.layouts import Inputs
from unflat.server import picks
from unflat.server.requests import MODEL_KINDS, JobRequest
from unflat.server.solid_view import unblended
from unflat.textures import Texture, png_bytes

Result = tuple[dict[str, Any], dict[str, Any]]  # the manifest, and the arrays and files that go with it


def perform(request: JobRequest, progress: Progress) -> Result:
    if request.kind in MODEL_KINDS:
        return _manage_models(request, progress)
    if request.kind == "prepare":
        preparing.prepare(request.options.model, request.options.quality, request.options.device)
        return {"kind": request.kind}, {}
    inputs = _inputs(request)
    if request.kind == "pick":
        return {"kind": request.kind}, {"mask": pipeline.rough_mask(inputs, progress)}
    if request.kind == "layers":
        return picks.layers_result(*pipeline.layers(inputs, progress))
    built = pipeline.scene(SceneKind(request.kind), inputs, progress, with_picture=True)
    progress("Packing the scene", 0)
    return _scene_result(request.kind, inputs, built)


def _manage_models(request: JobRequest, progress: Progress) -> Result:
    progress("Looking at the models", 0)
    options = request.options
    if request.kind == "download":
        manager.download(options.model, progress, options.device)
    elif request.kind == "remove":
        manager.remove(options.model)
    device, note = loaded.device_and_note(options.device)
    if note:
        logging.getLogger(__name__).warning(note)
    return {"device": str(device), "models": [asdict(model) for model in catalogue.models()]}, {}


def _scene_result(kind: str, inputs: Inputs, built: Built) -> Result:
    scene, analysis, edited = built.scene, built.analysis, built.edited
    window, inside = analysis.window, edited.photo.texture()
    picture = whole_picture(edited.photo, window, edited.layout.whole.size)
    members: dict[str, Any] = {
        "picture": picture.data,
        "estimate": stored.store(analysis),
        "inverse_depth": window.pad(painting.as_picture(edited.painted.inverse_depth, analysis.estimate)),
        "sky": window.pad(edited.painted.sky),
    }
    if scene.points:
        members |= vars(scene.points)
    if scene.splats:
        members["splats"] = splat_bytes(scene.splats)
    if built.depth is not None:
        members["depth"] = built.depth
    if inputs.has_removal:
        depth = painting.as_picture(analysis.estimate.inverse_depth, analysis.estimate)
        members |= {"unpainted.inverse_depth": window.pad(depth), "unpainted.sky": window.pad(analysis.estimate.sky)}
    for name, mask in {"retouched": edited.retouched, "removed": edited.removed}.items():
        members |= {} if mask is None else {name: window.pad(mask)}
    if plate := edited.layout.plate:
        whole_size = scale_size(edited.layout.whole.size, plate.width / edited.photo.width)
        members["clean_plate"] = whole_picture(_fitted(plate, window, whole_size), window, whole_size).data
    if (panorama := edited.photo.panorama) and panorama.is_sphere:
        members |= {"light": light} if (light := radiance_file(inputs.file, edited.layout.half)) else {}
    layers = []
    for layer in scene.layers:
        key = "picture" if layer.texture == inside else f"{layer.name}.texture"
        if key == "picture":
            layer = replace(layer, uv=whole_uv(layer.uv, window), texture=replace(picture, has_alpha=inside.has_alpha))
        members[key] = layer.texture.data
        members |= {f"{layer.name}.{part}": getattr(layer, part) for part in ("vertices", "faces", "uv")}
        texture = _describe(layer.texture, key)
        if layer.role is Role.WISPS:
            texture["unblended"] = f"{layer.name}.unblended"
            members[texture["unblended"]] = unblended(layer.texture, edited.photo).data
        layers.append({"name": layer.name, "role": layer.role, "number": layer.number, "texture": texture})
    members |= {f"{each.settings.number}.coverage": png_bytes(each.coverage) for each in edited.traced}
    manifest = {"kind": kind, "picture": _describe(picture, "picture"), "layers": layers}
    return manifest | _facts(built, inputs.options), members


def _fitted(plate: Photo, window: Window, whole_size: Size) -> Photo:
    """To the pixel, so that a border can be put round it."""
    return plate if window == WHOLE else plate.with_pixels(resize_linear(plate.rgb(), window.size_in(whole_size)))


def _inputs(request: JobRequest) -> Inputs:
    files = request.files
    return Inputs(
        read_photo(files["photo"], request.name),
        request.options,
        clean_plate=read_photo(files["clean_plate"], "The clean plate") if "clean_plate" in files else None,
        depth_file=read_depth(files["depth_file"], "The depth map") if "depth_file" in files else None,
        stored=stored.restore(files["estimate"]) if "estimate" in files else None,
        paintings=painting.Paintings(**request.paintings),
        renew_estimate=request.renew_estimate,
        picks=[picks.pick_of(settings, request.outlines) for settings in request.picks],
        earlier_file=read_photo(files["earlier_photo"], "The earlier photo") if "earlier_photo" in files else None,
    )


def _facts(built: Built, options: Options) -> dict[str, Any]:
    scene, analysis, edited = built.scene, built.analysis, built.edited
    size = {"width": analysis.width, "height": analysis.height}  # a stored picture may have been reduced
    view, inside = scene.camera.view, analysis.window.size_in((analysis.width, analysis.height))
    facts: dict[str, Any] = {
        "model": analysis.estimate.model,
        "is_renewable": is_renewable(analysis),
        "camera": size | {"fov_x_degrees": float(view.fov_x_degrees), "to_world": view.to_world.tolist()},
        "picks": [asdict(each.settings) for each in edited.traced],  # as the next request is to send them
        "fov_from": analysis.lens(options)[1],
        "focal_35mm": focal_from_fov(edited.estimate.fov_x_degrees, *inside),
        "window": astuple(analysis.window),
        "subject_distance": float(scene.subject_distance),
    }
    if panorama := analysis.estimate.panorama:
        facts["panorama"] = asdict(panorama) | size | {"to_world": scene.camera.to_world.tolist()}
        facts["camera"] |= {"width": view.width, "height": view.height}
        facts["focal_35mm"] = focal_from_fov(view.fov_x_degrees, view.width, view.height)
    if scene.layers:
        facts |= {"margin": float(scene.margin), "covered_move": COVERED_MOVE, "risks": scene.risks}
    return facts


def _describe(texture: Texture, key: str) -> dict[str, Any]:
    return {"array": key, "format": texture.format, "has_alpha": texture.has_alpha}
