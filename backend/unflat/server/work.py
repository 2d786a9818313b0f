"""What each kind of job does, and the members of its result."""

import logging
from dataclasses import asdict, astuple, replace
from typing import Any

from unflat_models import manager, preparing
from unflat_models.base import Progress
from unflat_models.store import catalogue

from unflat.analysis import estimating, painting, stored
from unflat.depth_maps.reading import read_depth
from unflat.framing.products import whole_picture, whole_uv
from unflat.geometry.scene import COVERED_MOVE, Scene
from unflat.lens import focal_from_fov
from unflat.objects.picks import Use
from unflat.panoramas.light import radiance_file
from unflat.photo import read_photo
from unflat.pipeline import Pipeline
from unflat.server import picks
from unflat.server.requests import MODEL_KINDS, JobRequest
from unflat.server.solid_view import unblended
from unflat.textures import Texture

Result = tuple[dict[str, Any], dict[str, Any]]  # the manifest, and the arrays and files that go with it


def perform(request: JobRequest, progress: Progress) -> Result:
    if request.kind in MODEL_KINDS:
        return _manage_models(request, progress)
    if request.kind == "prepare":
        preparing.prepare(request.options.model, request.options.quality, request.options.device)
        return {"kind": request.kind}, {}
    pipeline = _pipeline(request, progress)
    if request.kind == "pick":
        return {"kind": request.kind}, {"mask": pipeline.rough_mask()}
    pipeline.remove_picked()
    return picks.layers_result(pipeline) if request.kind == "layers" else _photo_result(request, pipeline, progress)


def _manage_models(request: JobRequest, progress: Progress) -> Result:
    progress("Looking at the models", 0)
    from unflat_models.runtime import devices
    from unflat_models.runtime.unused_card import why_unused

    options = request.options
    if request.kind == "download":
        manager.download(options.model, progress, options.device)
    elif request.kind == "remove":
        manager.remove(options.model)
    device = devices.choose(options.device)
    if note := why_unused(options.device, device):
        logging.getLogger(__name__).warning(note)
    return {"device": str(device), "models": [asdict(model) for model in catalogue.models()]}, {}


def _photo_result(request: JobRequest, pipeline: Pipeline, progress: Progress) -> Result:
    pipeline.start_on_texture()  # every kind is sent with its picture
    scene, members = _scene(request.kind, pipeline)

    progress("Packing the scene", 0)
    analysis, window, inside = pipeline.analysis, pipeline.frame.window, pipeline.photo.texture()
    picture = whole_picture(pipeline.photo, window, pipeline.frame.whole.size)
    members |= {
        "picture": picture.data,
        "estimate": stored.store(analysis),
        "inverse_depth": window.pad(painting.as_picture(pipeline.edited.inverse_depth, analysis.estimate)),
        "sky": window.pad(pipeline.edited.sky),
    }
    if any(pick.use == Use.REMOVE for pick in request.picks):
        depth = painting.as_picture(analysis.estimate.inverse_depth, analysis.estimate)
        members |= {"unpainted.inverse_depth": window.pad(depth), "unpainted.sky": window.pad(analysis.estimate.sky)}
    if pipeline.clean_plate:
        members["clean_plate"] = pipeline.clean_plate.texture().data
    if (panorama := pipeline.photo.panorama) and panorama.is_sphere:
        members |= {"light": light} if (light := radiance_file(pipeline.file, pipeline.frame.half)) else {}
    layers = []
    for layer in scene.layers:
        key = "picture" if layer.texture == inside else f"{layer.name}.texture"
        if key == "picture":
            layer = replace(layer, uv=whole_uv(layer.uv, window), texture=replace(picture, has_alpha=inside.has_alpha))
        members[key] = layer.texture.data
        members |= {f"{layer.name}.{part}": getattr(layer, part) for part in ("vertices", "faces", "uv")}
        texture = _describe(layer.texture, key)
        if layer.name.endswith("Wisps"):
            texture["unblended"] = f"{layer.name}.unblended"
            members[texture["unblended"]] = unblended(layer.texture, pipeline.photo).data
        layers.append({"name": layer.name, "texture": texture})
    manifest: dict[str, Any] = {"kind": request.kind, "picture": _describe(picture, "picture"), "layers": layers}
    manifest["picks"], coverages = picks.described(pipeline)
    return manifest | _facts(pipeline, scene), members | coverages


def _pipeline(request: JobRequest, progress: Progress) -> Pipeline:
    files = request.files
    return Pipeline(
        read_photo(files["photo"], request.name),
        request.options,
        progress,
        clean_plate=read_photo(files["clean_plate"], "The clean plate") if "clean_plate" in files else None,
        depth_file=read_depth(files["depth_file"], "The depth map") if "depth_file" in files else None,
        stored=stored.restore(files["estimate"]) if "estimate" in files else None,
        paintings=painting.Paintings(**request.paintings),
        renew_estimate=request.renew_estimate,
        picks=picks.picks_of(request),
    )


def _scene(kind: str, pipeline: Pipeline) -> tuple[Scene, dict[str, Any]]:
    """With the members that only this kind has."""
    if kind == "mesh":
        return pipeline.mesh(), {}
    if kind == "relief":
        return pipeline.relief(), {}
    if kind == "points":
        scene = pipeline.points()
        return scene, dict(vars(scene.points))
    scene, depth = pipeline.displaced()
    return scene, {"depth": depth}


def _facts(pipeline: Pipeline, scene: Scene) -> dict[str, Any]:
    analysis, fov = pipeline.analysis, float(scene.camera.fov_x_degrees)
    size = {"width": analysis.width, "height": analysis.height}  # a stored picture may have been reduced
    facts: dict[str, Any] = {
        "model": analysis.estimate.model,
        "is_renewable": estimating.is_renewable(pipeline.photo, analysis),
        "camera": size | {"fov_x_degrees": fov, "to_world": scene.camera.to_world.tolist()},
        "fov_from": analysis.lens(pipeline.options)[1],
        "focal_35mm": focal_from_fov(
            pipeline.estimate.fov_x_degrees, *analysis.window.size_in((analysis.width, analysis.height))
        ),
        "window": astuple(analysis.window),
        "subject_distance": float(scene.subject_distance),
    }
    if panorama := analysis.estimate.panorama:
        view = scene.camera.view
        facts["panorama"] = asdict(panorama) | size | {"to_world": scene.camera.to_world.tolist()}
        facts["camera"] = {"width": view.width, "height": view.height, "fov_x_degrees": view.fov_x_degrees}
        facts["camera"]["to_world"] = view.to_world.tolist()
        facts["focal_35mm"] = focal_from_fov(view.fov_x_degrees, view.width, view.height)
    if scene.layers:
        facts |= {"margin": float(scene.margin), "covered_move": COVERED_MOVE}
    return facts


def _describe(texture: Texture, key: str) -> dict[str, Any]:
    return {"array": key, "format": texture.format, "has_alpha": texture.has_alpha}
