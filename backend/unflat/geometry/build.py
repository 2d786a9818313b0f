"""A photo and its estimate become a scene. The estimate has already been through its lens."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
from unflat_models.base import Progress, silent
from unflat_models.estimate import Estimate
from unflat_models.imaging import dilate, paste_where, resize_linear, resize_nearest, size_of
from unflat_models.painter import BUILTIN_PAINTER, Painter

from unflat.geometry.disocclusion.atlas import pack_atlas
from unflat.geometry.disocclusion.clean_plate import retouched
from unflat.geometry.disocclusion.fill import Disocclusion
from unflat.geometry.disocclusion.pages import clean_background, paint_pages
from unflat.geometry.disocclusion.risks import risks_of
from unflat.geometry.disocclusion.sky import SKY_FACES, sky_backdrop
from unflat.geometry.effort import Effort, effort_for
from unflat.geometry.meshing.clearance import kept_behind
from unflat.geometry.meshing.mesher import Meshing, mesh_sheet
from unflat.geometry.meshing.sheet import Sheet, joined
from unflat.geometry.objects import cutting
from unflat.geometry.objects.backs import solid_layers
from unflat.geometry.objects.solids import Solid, solids_of
from unflat.geometry.options import SceneOptions
from unflat.geometry.placement import FAR_LIMIT, Placement, place_estimate
from unflat.geometry.points import surface_points
from unflat.geometry.relief import plaque
from unflat.geometry.rims.layering import Layering, hard_layering, soft_layering
from unflat.geometry.rims.mending import mended
from unflat.geometry.rims.sides import HALF, side_depths
from unflat.geometry.rims.unmixing import lift_rim
from unflat.geometry.scene import EDGE_MARGIN, Layer, Role, Scene
from unflat.geometry.surface.clean import clean_surface
from unflat.photo import Photo
from unflat.textures import Texture, encoded

SKY_GAP = 1.15  # times the distance of the farthest land, at least
FILL_SHARE = 0.25  # of the face budget
FACES_FOR_WISPS = 20_000  # a smaller budget has none to spare for a second outline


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
    objects: Mapping[int, np.ndarray] | None = None,
    solids: Mapping[int, float] | None = None,
    painter: Painter = BUILTIN_PAINTER,
) -> Scene:
    """The visible surface, cut along its outlines, with the fill and the sky behind it.

    A clean plate must have the photo's shape. `objects` are the uint8 coverages of those to split off, by number.
    `solids` are the thicknesses of those to close.
    """
    progress("Finding outlines", 0)
    effort, placed = effort_for(options.quality, estimate.panorama), placement_of(photo, estimate, options)
    is_soft = effort.is_refined and options.faces >= FACES_FOR_WISPS and not photo.has_alpha
    surface = clean_surface(photo, placed, effort.surface_size, effort.is_refined)
    cutouts = cutting.cutouts_of(objects or {}, placed, surface, is_soft)
    closed = solids_of(cutouts, solids or {}, surface, placed, options.faces, painter, progress)
    if len(closed) == len(cutouts) == 1 and _is_all_there_is(cutouts[0], photo):
        return _figure_scene(closed[cutouts[0].number], photo, placed, options.faces, effort, painter)
    surface = cutting.vacated(surface, cutouts)
    cutouts = [closed[each.number].cutout if each.number in closed else each for each in cutouts]
    sides = side_depths(surface, cutting.away_from(estimate.rim, [cutout.body for cutout in cutouts]))
    layering = cutting.with_holes((soft_layering if is_soft else hard_layering)(surface, sides), cutouts)
    plated = None if clean_plate is None else retouched(photo, clean_plate, size_of(layering.taken))
    if plated is not None:
        layering = replace(layering, taken=layering.taken | plated & ~layering.under_rim)
    mends = mended(layering, options.strokes)
    layering = mends.layering

    progress("Building the mesh", 0)
    faces = options.faces - sum(solid.face_count for solid in closed.values())
    fill_budget = int(FILL_SHARE * faces)
    meshing = Meshing(layering.cut_jump, effort.tolerance, effort.rounds)
    budget = faces - fill_budget - SKY_FACES
    with ThreadPoolExecutor(1) as pool:  # both halves spend most of their time outside Python's lock
        visible = pool.submit(_visible_sheets, layering, cutouts, budget, meshing)
        alpha, rgb = photo.alpha(effort.surface_size), photo.rgb(effort.fill_texture)
        disocclusion = Disocclusion(layering, placed.camera, effort, None if alpha is None else alpha == 255)
        hidden = pool.submit(disocclusion.sheets, fill_budget)
        progress("Filling hidden places", 0)
        background = clean_background(disocclusion, rgb, painter, mends.repainted)
        if clean_plate is not None and plated is not None:
            paste_where(background, resize_linear(clean_plate.rgb(effort.fill_texture), size_of(rgb)), plated)
        wisps = _lifted_rims(rgb, background, mends.over(rgb, background), cutouts, pool)
        has_sky = (layering.back.inverse_depth == surface.sky).any()
        sky = pool.submit(sky_backdrop, photo, background, disocclusion, placed.camera) if has_sky else None
        pages = paint_pages(disocclusion, rgb, background, painter, mends.repainted)
        fill = pack_atlas(disocclusion.grid, hidden.result(), pages)

    layers, sheets = [], list(visible.result().values())
    for number, whole in visible.result().items():
        if number in closed:
            layers += solid_layers(closed[number], photo, placed, painter)
        elif len((sheet := whole.only(whole.parts == 0)).faces):
            layers.append(_layer(Role.of_owner(number), placed, sheet, sheet.uv, photo.texture(), number))
        if len((sheet := whole.only(whole.parts == 1)).faces) and number in wisps:
            layers.append(_layer(Role.WISPS, placed, sheet, sheet.uv, wisps[number].result(), number))
    if len(fill.sheet.faces):
        sheet = kept_behind(fill.sheet, joined(sheets), disocclusion.grid.inner, surface.jump, bool(estimate.panorama))
        layers.append(_layer(Role.FILL, placed, sheet, fill.texture_uv, fill.texture))
    if sky is not None:
        sheet = _close_behind(sky.result().sheet, [*sheets, *([sheet] if fill else [])])
        layers.append(_layer(Role.SKY, placed, sheet, sky.result().texture_uv, sky.result().texture))
    margin = 0 if photo.has_alpha else EDGE_MARGIN
    risks = () if estimate.panorama else risks_of(disocclusion.surface, background, placed.camera.focal)
    return Scene(placed.camera, tuple(layers), subject_distance=placed.subject_distance, margin=margin, risks=risks)


def point_scene(photo: Photo, estimate: Estimate, options: SceneOptions, progress: Progress = silent) -> Scene:
    progress("Placing points", 0)
    effort, placed = effort_for(options.quality, estimate.panorama), placement_of(photo, estimate, options)
    surface = clean_surface(photo, placed, effort.fine_size, effort.is_refined)
    points = surface_points(photo, placed, surface, options.points)
    return Scene(placed.camera, points=points, subject_distance=placed.subject_distance)


def relief_scene(
    photo: Photo,
    estimate: Estimate,
    options: SceneOptions,
    progress: Progress = silent,
    figures: Sequence[np.ndarray] = (),
) -> Scene:
    """One closed solid, in millimetres. The depth strength scales its height.

    `figures` are the uint8 coverages of objects that are to be carved alone.
    """
    progress("Building the relief", 0)
    placed = placement_of(photo, estimate, replace(options, depth_strength=1))
    effort = effort_for(options.quality, estimate.panorama)
    surface = clean_surface(photo, placed, effort.surface_size, effort.is_refined)
    return plaque(photo, surface, placed.camera, options, figures)


def placement_of(photo: Photo, estimate: Estimate, options: SceneOptions) -> Placement:
    size = size_of(estimate.inverse_depth)
    alpha = photo.alpha(max(size))
    opaque = None if alpha is None else resize_linear(alpha, size) > 0
    return place_estimate((photo.width, photo.height), estimate, opaque, options)


def _is_all_there_is(cutout: cutting.Cutout, photo: Photo) -> bool:
    alpha = photo.alpha(max(cutout.body.shape))
    return alpha is not None and not (resize_linear(alpha, size_of(cutout.body)) > HALF)[~dilate(cutout.body, 2)].any()


def _figure_scene(solid: Solid, photo: Photo, placed: Placement, faces: int, effort: Effort, painter: Painter) -> Scene:
    """Of a cut-out that is one solid. Its own alpha is its rim, and nothing lies behind it."""
    layers, number = solid_layers(solid, photo, placed, painter), solid.cutout.number
    alpha = photo.alpha(effort.fill_texture)
    if alpha is not None and faces >= FACES_FOR_WISPS:
        cutout = solid.with_rim(cutting.soft_cutout(number, alpha, solid.cutout.inverse_depth))
        whole = cutout.sheet(faces - solid.face_count, Meshing(np.inf, effort.tolerance, effort.rounds))
        rim = np.dstack([photo.rgb(effort.fill_texture), alpha])
        rim *= resize_nearest(dilate(cutout.rim, 1), size_of(alpha))[..., None]
        if len((sheet := whole.only(whole.parts == 1)).faces):
            layers.append(_layer(Role.WISPS, placed, sheet, sheet.uv, encoded(rim), number))
    return Scene(placed.camera, tuple(layers), subject_distance=placed.subject_distance)


def _visible_sheets(
    layering: Layering, cutouts: Sequence[cutting.Cutout], budget: int, meshing: Meshing
) -> dict[int | None, Sheet]:
    """By each object's number, or None for the surface. Part 1 of a sheet is its rim."""
    shares = zip(cutouts, cutting.face_budgets(cutouts, budget), strict=True)
    objects = {cutout.number: cutout.sheet(share, meshing) for cutout, share in shares}
    left = max(budget - sum(len(sheet.faces) for sheet in objects.values()), cutting.FEWEST_FACES)
    front = layering.front
    return {
        None: mesh_sheet(front.inverse_depth * front.land, left, meshing, layering.matte.rim.view(np.uint8))
    } | objects


def _lifted_rims(
    rgb: np.ndarray,
    background: np.ndarray,
    layering: Layering,
    cutouts: Sequence[cutting.Cutout],
    pool: ThreadPoolExecutor,
) -> dict[int | None, Future[Texture]]:
    """By their owners' numbers. They come off from front to back, and the `background` is given what they leave."""
    is_open = layering.front.inverse_depth == 0
    mattes = {cutout.number: cutout.matte(is_open) for cutout in cutouts} | {None: layering.matte}
    rest, is_left, textures = rgb.copy(), np.zeros_like(is_open), {}
    for owner, matte in mattes.items():
        if matte.rim.any():
            textures[owner] = pool.submit(encoded, lift_rim(rest, background, matte))
            is_left |= matte.rim
    cv2.copyTo(rest, resize_nearest(is_left, size_of(rgb)).view(np.uint8), background)
    return textures


def _close_behind(sky: Sheet, land: list[Sheet]) -> Sheet:
    """Behind far land the sky needs no room for parallax, and would only dwarf the scene in a viewer."""
    farthest = min(float(sheet.inverse_depth.min(initial=1)) for sheet in land)
    return replace(sky, inverse_depth=np.maximum(sky.inverse_depth, min(farthest / SKY_GAP, 2 / FAR_LIMIT)))


def _layer(
    role: Role, placed: Placement, sheet: Sheet, texture_uv: np.ndarray, texture: Texture, number: int | None = None
) -> Layer:
    vertices = placed.camera.world_points(sheet.uv, placed.subject_distance / sheet.inverse_depth.astype(np.float64))
    uv = np.column_stack([texture_uv[:, 0], 1 - texture_uv[:, 1]]).astype(np.float32)
    return Layer(role, vertices, np.ascontiguousarray(sheet.faces, np.int32), uv, texture, sheet.uv, number)
