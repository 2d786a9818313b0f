"""A photo and its estimate become a scene. The estimate has already been through its lens."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from unflat_models.base import Progress, silent
from unflat_models.estimate import Estimate
from unflat_models.imaging import resize_linear, size_of

from unflat.geometry.disocclusion.atlas import pack_atlas
from unflat.geometry.disocclusion.fill import Disocclusion
from unflat.geometry.disocclusion.pages import paint_pages
from unflat.geometry.disocclusion.sky import SKY_FACES, sky_backdrop
from unflat.geometry.effort import EFFORTS
from unflat.geometry.meshing.clearance import kept_behind
from unflat.geometry.meshing.mesher import Meshing, mesh_sheet
from unflat.geometry.meshing.sheet import Sheet
from unflat.geometry.options import SceneOptions
from unflat.geometry.placement import FAR_LIMIT, Placement, place_estimate
from unflat.geometry.points import surface_points
from unflat.geometry.relief import plaque
from unflat.geometry.rims.layering import hard_layering, soft_layering
from unflat.geometry.rims.sides import sides_of
from unflat.geometry.rims.unmixing import unmixed
from unflat.geometry.scene import FRAME_MARGIN, Layer, LayerName, Scene
from unflat.geometry.surface.clean import clean_surface
from unflat.geometry.surface.subject import subject_mask
from unflat.photo import Photo
from unflat.textures import Texture, encoded

SKY_GAP = 1.15  # times the distance of the farthest land, at least
FILL_SHARE = 0.25  # of the face budget
FACES_FOR_WISPS = 20_000  # a smaller budget has none to spare for a second outline
PARTS: tuple[LayerName, ...] = ("Surface", "Wisps", "Subject", "Subject Wisps")  # numbered: wisps + 2 * subject


def place(photo: Photo, estimate: Estimate, options: SceneOptions) -> tuple[Scene, np.ndarray]:
    """A scene of only the placed camera, and float32 (h, w) metres along its axis: inf for sky, 0 where transparent."""
    placed = placement_of(photo, estimate, options)
    depth = np.where(placed.solid, 1 / placed.inverse_depth, np.float32(0))
    depth[placed.sky] = np.inf
    return Scene(placed.camera, subject_distance=placed.subject_distance), depth


def mesh_scene(
    photo: Photo,
    estimate: Estimate,
    options: SceneOptions,
    progress: Progress = silent,
    *,
    clean_plate: Photo | None = None,
) -> Scene:
    """The visible surface, cut along its outlines, with the fill and the sky behind it.

    A clean plate must have the photo's shape.
    """
    progress("Finding outlines", 0)
    effort, placed = EFFORTS[options.quality], placement_of(photo, estimate, options)
    surface = clean_surface(photo, placed, effort.surface_size)
    is_soft = effort.rim_texture is not None and options.faces >= FACES_FOR_WISPS and not photo.has_alpha
    layering = (soft_layering if is_soft else hard_layering)(surface, sides_of(surface, estimate.matte))
    front, back = layering.front, layering.back
    subject = None if options.subject is None else layering.with_rim(subject_mask(front, placed, *options.subject))
    parts = layering.rim.view(np.uint8)
    if subject is not None:
        layering = layering.kept_whole(subject)
        parts = layering.rim + 2 * subject.view(np.uint8)

    progress("Building the mesh", 0)
    fill_budget = int(FILL_SHARE * options.faces)
    meshing = Meshing(layering.cut_jump, effort.tolerance, effort.rounds)
    budget = options.faces - fill_budget - SKY_FACES
    with ThreadPoolExecutor(1) as pool:  # both halves spend most of their time outside Python's lock
        visible = pool.submit(mesh_sheet, front.inverse_depth * front.land, budget, meshing, parts, subject)
        disocclusion = Disocclusion(photo, back, placed.camera, effort, subject, clean_plate)
        hidden = pool.submit(disocclusion.sheets, fill_budget)
        background, wisps = photo, None
        if layering.rim.any():
            pictures = unmixed(photo.rgb(effort.rim_texture), layering)
            background, wisps = photo.with_pixels(pictures.background), pool.submit(encoded, pictures.rim)
        has_sky = (back.inverse_depth == back.sky).any()
        sky = pool.submit(sky_backdrop, background, back, placed.camera, effort, clean_plate) if has_sky else None
        pages = paint_pages(disocclusion, background, progress)
        fill = pack_atlas(disocclusion.grid, hidden.result(), pages)

    layers = []
    for number, name in enumerate(PARTS):
        sheet = visible.result().only(visible.result().parts == number)
        if len(sheet.faces):
            texture = wisps.result() if wisps and name.endswith("Wisps") else photo.texture()
            layers.append(_layer(name, placed, sheet, sheet.uv, texture))
    if len(fill.sheet.faces):
        sheet = kept_behind(fill.sheet, visible.result(), disocclusion.grid.inner, surface.jump)
        layers.append(_layer("Fill", placed, sheet, fill.texture_uv, fill.texture))
    if sky is not None:
        sheet = _close_behind(sky.result().sheet, [visible.result(), *([sheet] if fill else [])])
        layers.append(_layer("Sky", placed, sheet, sky.result().texture_uv, sky.result().texture))
    margin = 0 if photo.has_alpha else FRAME_MARGIN
    return Scene(placed.camera, tuple(layers), subject_distance=placed.subject_distance, margin=margin)


def point_scene(photo: Photo, estimate: Estimate, options: SceneOptions, progress: Progress = silent) -> Scene:
    progress("Placing points", 0)
    placed = placement_of(photo, estimate, options)
    surface = clean_surface(photo, placed, EFFORTS[options.quality].points_size)
    points = surface_points(photo, placed, surface, options.points)
    return Scene(placed.camera, points=points, subject_distance=placed.subject_distance)


def relief_scene(photo: Photo, estimate: Estimate, options: SceneOptions, progress: Progress = silent) -> Scene:
    """One closed solid, in millimetres. The depth strength scales its height."""
    progress("Building the relief", 0)
    placed = placement_of(photo, estimate, replace(options, depth_strength=1))
    surface = clean_surface(photo, placed, EFFORTS[options.quality].surface_size)
    return plaque(photo, surface, placed.camera, options)


def placement_of(photo: Photo, estimate: Estimate, options: SceneOptions) -> Placement:
    size = size_of(estimate.inverse_depth)
    alpha = photo.alpha(max(size))
    opaque = None if alpha is None else resize_linear(alpha, size) > 0
    return place_estimate((photo.width, photo.height), estimate, opaque, options)


def _close_behind(sky: Sheet, land: list[Sheet]) -> Sheet:
    """Behind far land the sky needs no room for parallax, and would only dwarf the scene in a viewer."""
    farthest = min(float(sheet.inverse_depth.min(initial=1)) for sheet in land)
    return replace(sky, inverse_depth=np.maximum(sky.inverse_depth, min(farthest / SKY_GAP, 2 / FAR_LIMIT)))


def _layer(name: LayerName, placed: Placement, sheet: Sheet, texture_uv: np.ndarray, texture: Texture) -> Layer:
    vertices = placed.camera.world_points(sheet.uv, placed.subject_distance / sheet.inverse_depth.astype(np.float64))
    uv = np.column_stack([texture_uv[:, 0], 1 - texture_uv[:, 1]]).astype(np.float32)
    return Layer(name, vertices, np.ascontiguousarray(sheet.faces, np.int32), uv, texture)
