"""All that the photo does not show: the fill behind cuts and past the frame, and the whole sky."""

import math
from dataclasses import replace

import cv2
import numpy as np
from unflat_models.base import Progress
from unflat_models.imaging import (
    dilate,
    erode,
    fit_size,
    nearest_fill,
    paste_where,
    push_pull_fill,
    resize_linear,
    resize_nearest,
    size_of,
)

from unflat.geometry.disocclusion.doubt import tempered
from unflat.geometry.disocclusion.hidden import OUTSIDE, HiddenLayer, View, hidden_layers
from unflat.geometry.disocclusion.hidden_grid import HiddenGrid, PaintedSheet
from unflat.geometry.disocclusion.patches import PATCH, STRIDE, UNUSABLE, Canvas, painted
from unflat.geometry.effort import Effort
from unflat.geometry.meshing.mesher import Meshing, mesh_sheet
from unflat.geometry.meshing.outlines import Tolerance
from unflat.geometry.meshing.sheet import NO_SHEET, Sheet
from unflat.geometry.scene import COVERED_MOVE, FRAME_MARGIN
from unflat.geometry.surface.clean import Surface
from unflat.geometry.surface.cuts import damped_log
from unflat.photo import Photo
from unflat.textures import encoded

REACH = 1.4 * COVERED_MOVE  # a move forwards or a turn uncovers more than one sideways
SETBACK = 0.004  # of its distance: how far the fill lies behind a surface that it overlaps
SKY_SKIRT = 0.3  # of its size: past its picture, the sky goes on in the colours of that picture's edge
LOSSLESS_SKY_PIXELS = 1_500_000  # a larger PNG costs megabytes, and ten times a JPEG's time
SKY_FACES = 18
BACKSTOP_SETBACK = 0.05
BACKSTOP_CELLS = 24  # along the longer side
FILL_TOLERANCE = Tolerance(outline=0.6, depth=0.01, uv_error=0.3, span=24)
GAP_REACH = 24  # pixels from the open sky within which a gap between wisps shows sky
WIDE = (0.015, 0.06)  # of the longer side: how far in the fill begins to be free invention, and is wholly so
RETOUCHED = 10  # of 255: how much a clean plate differs from the photo where something was taken out
FEWEST_FACES = 16  # worth spending on a hidden layer
LAYER_SHARE = 0.6  # of the faces still left, for any layer but the last


class Behind:
    def __init__(self, photo: Photo, surface: Surface, effort: Effort, clean_plate: Photo | None) -> None:
        self._photo, self._surface, self._effort, self._clean_plate = photo, surface, effort, clean_plate
        self._grid = HiddenGrid(
            photo, size_of(surface.inverse_depth), effort.hidden_size, STRIDE << (effort.search_sizes - 1)
        )
        self._view = self._grid.view(surface)
        self.size = self._grid.inner
        self._gaps = np.zeros(surface.inverse_depth.shape, bool) if surface.gaps is None else surface.gaps
        self._retouched = np.zeros(self.size[::-1], bool) if clean_plate is None else self._differs_from(clean_plate)

    def fill(self, focal: float, subject: np.ndarray | None, budget: int, progress: Progress) -> PaintedSheet | None:
        """`focal` is in picture widths. The `subject` mask is filled behind entirely, and lends the fill nothing."""
        surface, effort, grid, view = self._surface, self._effort, self._grid, self._view
        parallax = np.where(grid.framed(self._retouched, 0), OUTSIDE, REACH * focal * self.size[0]).astype(np.float32)
        if subject is not None:
            taken_out = dilate(grid.framed(resize_nearest(subject, self.size), 0), 1) & (view.nearest > 0)
            view = replace(view, nearest=np.where(taken_out, np.float32(OUTSIDE), view.nearest))
        count = len(effort.fill_textures)
        layers = hidden_layers(view, parallax, surface.jump, count, surface.sky, surface.farthest_land)

        backstop, backstop_picture = self._backstop(view, layers, budget // 8)
        parts = [(NO_SHEET if self._photo.has_alpha else backstop, backstop_picture)]
        meshing = Meshing(2 * surface.jump, FILL_TOLERANCE, (effort.rounds + 1) // 2)
        usable = view.pure & (view.nearest < OUTSIDE) & (view.nearest > surface.sky)
        sources = Canvas(view.looks, np.where(usable, damped_log(view.nearest), np.float32(UNUSABLE)))
        for index, texture_size in enumerate(effort.fill_textures):
            progress("Filling hidden places", index / count)
            budget -= len(parts[-1][0].faces)
            share = budget if index == count - 1 else int(LAYER_SHARE * budget)
            zoom = grid.zoom_for(texture_size)
            if index < len(layers) and share >= FEWEST_FACES and (layers[index].nearness > surface.sky).any():
                land = layers[index].nearness * (layers[index].nearness > surface.sky)
                sheet = mesh_sheet(land / np.float32(1 + SETBACK * (index + 1)), share, meshing)
                parts.append((sheet, self._texture(replace(layers[index], nearness=land), sources, zoom)))
            else:  # its page stays, so that a painted texture fits the next rebuild too
                parts.append((NO_SHEET, np.zeros_like(grid.picture(zoom))))
        return grid.atlas(parts) if any(len(sheet.faces) for sheet, _ in parts) else None

    def sky(self) -> PaintedSheet:
        """One flat backdrop behind everything."""
        grid, view, sky = self._grid, self._view, self._surface.sky
        is_sky = view.nearest == sky
        clear = erode(is_sky | (view.nearest == OUTSIDE), 2) & is_sky  # away from the outline's glow
        if not clear.any():
            clear = is_sky if is_sky.any() else view.farthest == view.farthest.min()
        level, unusable = damped_log(np.array(sky, np.float32)), np.float32(UNUSABLE)
        needed = dilate(is_sky, grid.margin + PATCH) & ~erode(clear, PATCH)
        guess = Canvas(cv2.convertScaleAbs(push_pull_fill(view.looks, clear)), np.where(needed, level, unusable))
        picture = self._painted(
            Canvas(view.looks, np.where(clear, level, unusable)), guess, np.zeros_like(view.nearest), zoom=1
        )

        # What the photo shows of the sky keeps the photo's own pixels.
        shown = self._photo.rgb(self._effort.sky_texture)
        margin = math.ceil(FRAME_MARGIN * max(size_of(shown)))
        size = np.add(size_of(shown), 2 * margin)
        step = np.divide(self.size, size_of(shown))
        to_grid = np.column_stack([np.diag(step), (0.5 - margin) * step + grid.margin - 0.5])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        picture = cv2.warpAffine(picture, to_grid, size.tolist(), flags=flags, borderMode=cv2.BORDER_REPLICATE)
        picture = cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB)
        frame = picture[margin:-margin, margin:-margin]
        if self._clean_plate is not None:
            paste_where(
                frame, resize_linear(self._clean_plate.rgb(max(size_of(shown))), size_of(shown)), self._retouched
            )
        paste_where(frame, shown, ~self._surface.land | (self._gaps & dilate(~self._surface.land, GAP_REACH)))
        flat = _grid_sheet(np.full((4, 4), sky, np.float32))
        uv = np.interp(flat.uv, np.linspace(0, 1, 4), (-SKY_SKIRT, 0, 1, 1 + SKY_SKIRT))
        is_unreduced = max(self._photo.width, self._photo.height) <= self._effort.sky_texture
        texture = encoded(picture, lossless=is_unreduced and math.prod(size_of(picture)) <= LOSSLESS_SKY_PIXELS)
        return PaintedSheet(replace(flat, uv=(uv * size - margin) / size_of(shown)), np.clip(uv, 0, 1), texture)

    def _differs_from(self, plate: Photo) -> np.ndarray:
        """Elsewhere the plate shows the same things as the photo, and so not what is behind them."""
        pictures = (resize_linear(each.rgb(max(self.size)), self.size) for each in (self._photo, plate))
        differs = cv2.blur(cv2.absdiff(*pictures), (3, 3)).max(axis=2) > RETOUCHED
        return erode(dilate(differs, PATCH), PATCH - 2)

    def _texture(self, layer: HiddenLayer, sources: Canvas, zoom: int) -> np.ndarray:
        present = layer.nearness > 0
        around = dilate(present, STRIDE)
        level = nearest_fill(damped_log(layer.nearness), present)
        looks = cv2.copyTo(nearest_fill(tempered(layer), present), around.view(np.uint8))
        guess = Canvas(looks, np.where(around, level, np.float32(UNUSABLE)))
        start, full = (share * max(self.size) for share in WIDE)
        freedom = np.clip((layer.travelled - start) / (full - start), 0, 1)
        freedom = np.where(self._view.nearest == OUTSIDE, np.minimum(layer.travelled / start, 1), freedom)
        picture = self._painted(sources, guess, freedom, zoom)
        if self._clean_plate is not None:
            self._grid.paste(picture, self._clean_plate, self._retouched)
        # Where the layer is not behind the visible surface, it may show in that surface's place.
        visible = self._surface.inverse_depth
        own = resize_nearest(self._grid.unframed(np.where(around, level, np.float32(-UNUSABLE))), size_of(visible))
        self._grid.paste(picture, self._photo, (damped_log(visible) < own + self._surface.jump / 2) | self._gaps)
        return picture

    def _painted(self, sources: Canvas, guess: Canvas, freedom: np.ndarray, zoom: int) -> np.ndarray:
        effort = self._effort
        return painted(sources, guess, self._grid.picture(zoom), freedom, self._surface.jump, effort.search_sizes)

    def _backstop(self, view: View, layers: list[HiddenLayer], budget: int) -> tuple[Sheet, np.ndarray]:
        """An uncut sheet behind all land, so that no chink between the layers opens onto nothing."""
        nearness = view.nearest
        for layer in layers:
            nearness = np.where(layer.nearness > 0, layer.nearness, nearness)
        known = nearness < OUTSIDE
        cells = np.minimum(nearest_fill(nearness, known), view.farthest)
        looks = nearest_fill(cv2.convertScaleAbs(layers[-1].looks) if layers else view.looks, known)

        if self._clean_plate is not None:
            looks = looks.copy()
            self._grid.paste(looks, self._clean_plate, self._retouched)

        columns, rows = fit_size(self._grid.size, max(min(BACKSTOP_CELLS, math.isqrt(budget // 2)), 1))
        for axis, count in enumerate((rows, columns)):
            cells = np.minimum.reduceat(cells, np.arange(count) * cells.shape[axis] // count, axis)
        on_land = cells > self._surface.sky  # elsewhere the sky is the backstop
        around = np.pad(np.where(on_land, cells, np.float32(OUTSIDE)), 1, mode="edge")
        corners = np.minimum.reduce([around[:-1, :-1], around[1:, :-1], around[:-1, 1:], around[1:, 1:]])
        return _grid_sheet(corners / (1 + BACKSTOP_SETBACK)).only(np.repeat(on_land.ravel(), 2)), looks


def _grid_sheet(corners: np.ndarray) -> Sheet:
    """Two faces for each cell, row by row, from the nearness at the cells' corners."""
    rows, columns = corners.shape
    uv = np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)), axis=-1).reshape(-1, 2)
    top_left = np.arange(corners.size).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    faces = (top_left + np.array([0, columns, 1, 1, columns, columns + 1])).reshape(-1, 3)
    return Sheet(uv, corners.ravel(), faces, np.zeros(len(faces), np.uint8))
