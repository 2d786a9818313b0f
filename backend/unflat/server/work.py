"""What each kind of job does, and the members of its result."""

from dataclasses import asdict, replace
from typing import Any

from unflat_models import manager
from unflat_models.base import Progress
from unflat_models.estimate import Estimate
from unflat_models.store import catalogue

from unflat import pipeline
from unflat.depth_maps.reading import check_shape, read_depth
from unflat.geometry.build import mesh_scene, place, point_scene
from unflat.geometry.scene import COVERED_MOVE, Scene
from unflat.lens import focal_from_fov
from unflat.photo import Photo, read_photo
from unflat.server import painting, stored
from unflat.server.requests import MODEL_KINDS, JobRequest
from unflat.textures import Texture

Result = tuple[dict[str, Any], dict[str, Any]]  # the manifest, and the arrays and files that go with it


def perform(request: JobRequest, progress: Progress) -> Result:
    return _manage_models(request, progress) if request.kind in MODEL_KINDS else _build(request, progress)


def _manage_models(request: JobRequest, progress: Progress) -> Result:
    progress("Looking at the models", 0)
    from unflat_models.runtime import devices

    options = request.options
    if request.kind == "download":
        manager.download(options.model, progress, options.device)
    elif request.kind == "remove":
        manager.remove(options.model)
    return {"device": devices.describe(options.device), "models": [asdict(model) for model in catalogue.models()]}, {}


def _build(request: JobRequest, progress: Progress) -> Result:
    options, files = request.options, request.files
    photo = read_photo(files["photo"], request.name)
    plate = read_photo(files["clean_plate"], "The clean plate") if "clean_plate" in files else None
    if plate:
        check_shape(plate.name, (plate.height, plate.width), photo)
    pipeline.start_on_texture(photo)

    if "estimate" in files:
        analysis = stored.restore(files["estimate"])
        check_shape("The stored depth", analysis.estimate.sky.shape, photo)
    else:
        depth_file = read_depth(files["depth_file"], "The depth map") if "depth_file" in files else None
        analysis = pipeline.analyse(photo, options, depth_file, progress)
    edited = painting.painted(analysis.estimate, request.paintings.get("inverse_depth"), request.paintings.get("sky"))
    estimate = pipeline.final_estimate(photo, replace(analysis, estimate=edited), options)
    scene, members = _scene(request, photo, plate, estimate, progress)

    progress("Packing the scene", 0)
    picture = photo.texture()
    members |= {
        "picture": picture.data,
        "estimate": stored.store(analysis),
        "inverse_depth": painting.as_picture(edited.inverse_depth, analysis.estimate),
        "sky": edited.sky,
    }
    layers = []
    for layer in scene.layers:
        key = "picture" if layer.texture == picture else f"{layer.name}.texture"
        members[key] = layer.texture.data
        members |= {f"{layer.name}.{part}": getattr(layer, part) for part in ("vertices", "faces", "uv")}
        layers.append({"name": layer.name, "texture": _describe(layer.texture, key)})
    fov = float(scene.camera.fov_x_degrees)
    size = {"width": analysis.width, "height": analysis.height}  # a stored picture may have been reduced
    manifest = {
        "kind": request.kind,
        "model": estimate.model,
        "camera": size | {"fov_x_degrees": fov, "to_world": scene.camera.to_world.tolist()},
        "fov_from": analysis.lens(options)[1],
        "focal_35mm": focal_from_fov(fov, **size),
        "picture": _describe(picture, "picture"),
        "layers": layers,
    }
    if layers:
        manifest |= {
            "subject_distance": float(scene.subject_distance),
            "margin": float(scene.margin),
            "covered_move": COVERED_MOVE,
        }
    return manifest, members


def _scene(
    request: JobRequest, photo: Photo, plate: Photo | None, estimate: Estimate, progress: Progress
) -> tuple[Scene, dict[str, Any]]:
    """With the members that only this kind has."""
    if request.kind == "mesh":
        return mesh_scene(photo, estimate, request.options, progress, clean_plate=plate), {}
    if request.kind == "points":
        scene = point_scene(photo, estimate, request.options, progress)
        return scene, dict(vars(scene.points))
    camera, depth = place(photo, estimate, request.options)
    return Scene(camera), {"depth": depth}


def _describe(texture: Texture, key: str) -> dict[str, Any]:
    return {"array": key, "format": texture.format, "has_alpha": texture.has_alpha}
