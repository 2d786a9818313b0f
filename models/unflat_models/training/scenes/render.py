"""Rendering one view with Cycles, then adding what a camera would: sky, haze, defocus and tone mapping."""

import math
from pathlib import Path

import bpy
import cv2
import numpy as np
import OpenEXR
from mathutils import Matrix, Vector

from unflat_models.estimate import half_width
from unflat_models.training.frames import Frame
from unflat_models.training.rng import Rng
from unflat_models.training.scenes.cameras import Setting, Viewpoint
from unflat_models.training.scenes.sky import sample_sky

FARTHEST = 50_000  # metres


def set_up_renderer(threads: int) -> None:
    """An empty file, set up for many quick renders: one sample at each pixel's centre, then the denoiser."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.world = bpy.data.worlds.new("world")
    render, cycles = scene.render, scene.cycles
    render.engine, render.film_transparent = "CYCLES", True
    render.threads_mode, render.threads = "FIXED" if threads else "AUTO", max(threads, 1)
    render.image_settings.file_format, render.image_settings.exr_codec = "OPEN_EXR_MULTILAYER", "NONE"
    cycles.samples, cycles.use_adaptive_sampling, cycles.filter_width = 1, False, 0.01
    cycles.max_bounces, cycles.transparent_max_bounces, cycles.use_light_tree = 2, 12, False
    cycles.caustics_reflective = cycles.caustics_refractive = False
    cycles.sampling_pattern, cycles.sample_clamp_indirect = "TABULATED_SOBOL", 4
    cycles.denoising_prefilter, cycles.denoising_quality = "NONE", "FAST"
    scene.view_layers[0].use_pass_z = True


def render_frame(setting: Setting, view: Viewpoint, pixels: int, rng: Rng, scratch: Path) -> Frame:
    scene = bpy.context.scene
    width, height = round(math.sqrt(pixels * view.aspect)), round(math.sqrt(pixels / view.aspect))
    focal = max(width, height) / 2 / half_width(view.fov_degrees)
    roll = Matrix.Rotation(math.radians(rng.normal(0, rng.pick([0.7, 0.7, 2, 6]))), 3, "Z")
    turn = Vector(view.target - view.position).to_track_quat("-Z", "Y").to_matrix() @ roll
    if scene.camera is None:
        scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
        scene.collection.objects.link(scene.camera)
    scene.camera.matrix_world = Matrix.LocRotScale(view.position, turn, None)
    lens = scene.camera.data
    lens.angle, lens.clip_start, lens.clip_end = math.radians(view.fov_degrees), 0.02, FARTHEST
    scene.render.resolution_x, scene.render.resolution_y = width, height
    scene.render.filepath = str(scratch / "view.exr")
    bpy.ops.render.render(write_still=True)

    channels = OpenEXR.File(scene.render.filepath, separate_channels=True).channels()
    light = np.dstack([channels[f"ViewLayer.Combined.{name}"].pixels for name in "RGB"]).astype(np.float32)
    depth = channels["ViewLayer.Depth.Z"].pixels
    depth = np.where(depth < FARTHEST, depth, np.inf).astype(np.float32)
    x, y = np.meshgrid((np.arange(width) + 0.5 - width / 2) / focal, (height / 2 - 0.5 - np.arange(height)) / focal)
    rays = np.dstack([x, y, -np.ones_like(x)]).astype(np.float32) @ np.array(turn, np.float32).T
    sky = sample_sky(setting.sky, rays, max(1, 70 / view.fov_degrees) * rng.uniform(0.8, 1.3))

    clear = np.exp(-np.minimum(depth, FARTHEST) / setting.visibility)[..., None]
    air = 0.7 * setting.sky[-20:].mean(axis=(0, 1)) + 0.3 * cv2.blur(sky, (81, 81))
    fog = math.exp(-setting.visibility / 500)
    light = np.where(
        np.isinf(depth)[..., None], sky * (1 - fog) + air * fog, np.nan_to_num(light) * clear + air * (1 - clear)
    )
    if view.blur:
        focus = float(np.linalg.norm(view.target - view.position))
        light = _defocus(light, view.blur * max(width, height) * np.clip(1 - focus / depth, 0, 1))
    return Frame(_tone_map(light, rng, setting.night), depth, focal, np.array(turn, np.float32)[2])


def _defocus(light: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """Blur each pixel by its radius, from pixels that are about as blurred, so that sharp things do not bleed."""
    result, level = light.copy(), 0.7
    while (behind := radius > level).any():
        weight = behind.astype(np.float32)[..., None]
        blurred = cv2.GaussianBlur(np.dstack([light * weight, weight]), (0, 0), 0.8 * level)
        result[behind] = blurred[behind][:, :3] / blurred[behind][:, 3:]
        level *= 1.5
    return result


def _tone_map(light: np.ndarray, rng: Rng, night: bool) -> np.ndarray:
    light = np.maximum(light, 0).astype(np.float32)
    cast = np.minimum(light, np.percentile(light[::4, ::4], 90)).mean(axis=(0, 1)) + 1e-6
    light *= (cast.mean() / cast) ** rng.uniform(0, 0.5)
    light *= rng.log_uniform(0.2, 0.42) * (0.3 if night else 1) / cast.mean()
    shoulder = light / (1 + light**3) ** (1 / 3)
    return (255 * shoulder ** (1 / 2.2) + 0.5).astype(np.uint8)
