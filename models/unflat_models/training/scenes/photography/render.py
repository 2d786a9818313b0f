"""Rendering one view with Cycles. Depth is that of the ray through each pixel's centre, never a mixture."""

import math
from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix, Vector

from unflat_models.estimate import half_width
from unflat_models.training.rng import Rng
from unflat_models.training.scenes.modelling.scene import read_exr
from unflat_models.training.scenes.photography import sensor
from unflat_models.training.scenes.photography.atmosphere import through_air
from unflat_models.training.scenes.photography.cameras import Setting, Viewpoint
from unflat_models.training.scenes.photography.sky import sphere_rays
from unflat_models.training.views import View

FARTHEST = 50_000  # metres
PREVIEW_PIXELS = 2500


class Passes(NamedTuple):
    light: np.ndarray  # linear float32 (h, w, 3), premultiplied by the coverage
    coverage: np.ndarray  # float32 (h, w): the share of each pixel that is not sky
    depth: np.ndarray  # float32 (h, w), inf for sky


def set_up_renderer(threads: int, samples: int = 1) -> None:
    """An empty file, set up for many quick renders: few samples, the first at the pixel's centre, then the denoiser."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.world = bpy.data.worlds.new("world")
    render, cycles = scene.render, scene.cycles
    render.engine, render.film_transparent = "CYCLES", True
    render.threads_mode, render.threads = "FIXED" if threads else "AUTO", max(threads, 1)
    cycles.samples, cycles.use_adaptive_sampling, cycles.filter_width = samples, False, 1.5 if samples > 1 else 0.01
    cycles.max_bounces, cycles.transparent_max_bounces, cycles.use_light_tree = 1, 12, False
    cycles.caustics_reflective = cycles.caustics_refractive = False
    cycles.sampling_pattern, cycles.sample_clamp_indirect = "TABULATED_SOBOL", 6
    cycles.denoising_prefilter, cycles.denoising_quality = "NONE", "FAST"
    scene.view_layers[0].use_pass_z = True
    # Python cannot read a render's passes, so the compositor writes each to a file.
    scene.use_nodes, render.compositor_device = True, "CPU"
    nodes = scene.node_tree.nodes
    files = nodes.new("CompositorNodeOutputFile")
    files.format.file_format, files.format.exr_codec, files.format.color_depth = "OPEN_EXR", "NONE", "32"
    files.file_slots.clear()
    for name in ("Image", "Depth"):
        scene.node_tree.links.new(nodes["Render Layers"].outputs[name], files.file_slots.new(f"{name}#"))


def trace(position: np.ndarray, turn: Matrix, size: tuple[int, int], fov: float | None, scratch: Path) -> Passes:
    """Render through a pinhole with this field of view in degrees or, without one, all round."""
    scene = bpy.context.scene
    if scene.camera is None:
        scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
        scene.collection.objects.link(scene.camera)
    scene.camera.matrix_world = Matrix.LocRotScale(position, turn, None)
    lens = scene.camera.data
    lens.type, lens.panorama_type = "PERSP" if fov else "PANO", "EQUIRECTANGULAR"
    lens.angle, lens.clip_start, lens.clip_end = math.radians(fov or 90), 0.01, FARTHEST
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.node_tree.nodes["File Output"].base_path = str(scratch)
    bpy.ops.render.render()
    colour, depth = read_exr(scratch / "Image1.exr"), read_exr(scratch / "Depth1.exr")[..., 0]
    return Passes(np.nan_to_num(colour[..., :3]), colour[..., 3], np.where(depth < FARTHEST, depth, np.float32("inf")))


def _size(viewpoint: Viewpoint, pixels: int) -> tuple[int, int]:
    return round(math.sqrt(pixels * viewpoint.aspect)), round(math.sqrt(pixels / viewpoint.aspect))


def _facing(direction: np.ndarray) -> Matrix:
    return Vector(direction).to_track_quat("-Z", "Y").to_matrix()


def preview_depth(viewpoint: Viewpoint, scratch: Path) -> np.ndarray:
    cycles = bpy.context.scene.cycles
    cycles.use_denoising = False
    try:
        turn = _facing(viewpoint.target - viewpoint.position)
        return trace(viewpoint.position, turn, _size(viewpoint, PREVIEW_PIXELS), viewpoint.fov_degrees, scratch).depth
    finally:
        cycles.use_denoising = True


def render_view(setting: Setting, viewpoint: Viewpoint, pixels: int, rng: Rng, scratch: Path) -> View:
    width, height = _size(viewpoint, pixels)
    focal = max(width, height) / 2 / half_width(viewpoint.fov_degrees)
    roll = Matrix.Rotation(math.radians(rng.normal(0, rng.pick([0.3, 0.7, 0.7, 2, 5]))), 3, "Z")
    turn = _facing(viewpoint.target - viewpoint.position) @ roll
    passes = trace(viewpoint.position, turn, (width, height), viewpoint.fov_degrees, scratch)

    x, y = np.meshgrid((np.arange(width) + 0.5 - width / 2) / focal, (height / 2 - 0.5 - np.arange(height)) / focal)
    rays = np.dstack([x, y, -np.ones_like(x)]).astype(np.float32) @ np.array(turn, np.float32).T
    sky_zoom = max(1, 55 / viewpoint.fov_degrees)
    light, depth = through_air(*passes, setting, viewpoint.position, rays, sky_zoom, rng)
    if viewpoint.blur:
        focus = float(np.linalg.norm(viewpoint.target - viewpoint.position))
        light = sensor.defocus(light, viewpoint.blur * max(width, height) * np.clip(1 - focus / passes.depth, 0, 1))
    rgb = _finish(sensor.vignette(light, rng), setting, rng)
    return View(rgb, depth, focal, np.array(turn, np.float32)[2])


def render_sphere(setting: Setting, viewpoint: Viewpoint, width: int, rng: Rng, scratch: Path) -> View:
    """A level equirectangular picture from a viewpoint, centred on its heading, with distance along each ray."""
    ahead = (viewpoint.target - viewpoint.position) * (1, 1, 0)
    size = (2 * max(width // 2, 2), max(width // 2, 2))
    passes = trace(viewpoint.position, _facing(ahead), size, None, scratch)
    rays = sphere_rays(size, math.atan2(ahead[1], ahead[0]))
    light, distance = through_air(*passes, setting, viewpoint.position, rays, 1, rng)
    return View(_finish(light, setting, rng), distance, size[0] / math.tau, np.array([0, 1, 0], np.float32))


def _finish(light: np.ndarray, setting: Setting, rng: Rng) -> np.ndarray:
    rgb = sensor.tone_map(light, rng, setting.night)
    return sensor.antialias(rgb) if bpy.context.scene.cycles.samples == 1 else rgb
