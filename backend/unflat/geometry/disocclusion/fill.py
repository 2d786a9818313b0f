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

from unflat.geometry.disocclusion.first_guess import blend_to_local_mean
from unflat.geometry.disocclusion.grid import PaddedGrid, TexturedSheet
from unflat.geometry.disocclusion.layered_depth import OUTSIDE, HiddenLayer, VisibleLayer, hidden_layers
from unflat.geometry.disocclusion.patchmatch import PATCH, STRIDE, Guide, patchmatch_inpaint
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
WIDE = (0.015, 0.06)  # of the longer side: how far in the fill begins to be free invention, and is wholly so
RETOUCHED = 10  # of 255: how much a clean plate differs from the photo where something was taken out
FEWEST_FACES = 16  # worth spending on a hidden layer
LAYER_SHARE = 0.6  # of the faces still left, for any layer but the last


class Disocclusion:
    def __init__(self, photo: Photo, surface: Surface, effort: Effort, clean_plate: Photo | None) -> None:
        self._photo, self._surface, self._effort, self._clean_plate = photo, surface, effort, clean_plate
        self._grid = PaddedGrid(
            photo, size_of(surface.inverse_depth), effort.hidden_size, STRIDE << (effort.search_sizes - 1)
        )
        self._visible = self._grid.visible_layer(surface)
        self.size = self._grid.inner
        self._retouched = np.zeros(self.size[::-1], bool) if clean_plate is None else self._differs_from(clean_plate)

    def fill(self, focal: float, subject: np.ndarray | None, budget: int, progress: Progress) -> TexturedSheet | None:
        """`focal` is in picture widths. The `subject` mask is filled behind entirely, and lends the fill nothing."""
        surface, effort, grid, visible = self._surface, self._effort, self._grid, self._visible
        parallax = np.where(grid.padded(self._retouched, 0), OUTSIDE, REACH * focal * self.size[0]).astype(np.float32)
        if subject is not None and surface.under_rim is not None:
            subject = subject & ~surface.under_rim
        self._front = surface.inverse_depth if subject is None else np.where(subject, OUTSIDE, surface.inverse_depth)
        if subject is not None:
            taken_out = dilate(grid.padded(resize_nearest(subject, self.size), 0), 1) & (visible.nearest > 0)
            visible = replace(
                visible,
                nearest=np.where(taken_out, np.float32(OUTSIDE), visible.nearest),
                under_rim=visible.under_rim & ~taken_out,
            )
        count = len(effort.fill_textures)
        layers = hidden_layers(visible, parallax, surface.jump, count, surface.sky, surface.farthest_land)

        backstop, backstop_picture = self._backstop(visible, layers, budget // 8)
        parts = [(NO_SHEET if self._photo.has_alpha else backstop, backstop_picture)]
        meshing = Meshing(2 * surface.jump, FILL_TOLERANCE, (effort.rounds + 1) // 2)
        sources = visible.pure & (visible.nearest < OUTSIDE) & (visible.nearest > surface.sky)
        for index, texture_size in enumerate(effort.fill_textures):
            progress("Filling hidden places", index / count)
            budget -= len(parts[-1][0].faces)
            share = budget if index == count - 1 else int(LAYER_SHARE * budget)
            zoom = grid.zoom_for(texture_size)
            if index < len(layers) and share >= FEWEST_FACES and (layers[index].inverse_depth > surface.sky).any():
                land = layers[index].inverse_depth * (layers[index].inverse_depth > surface.sky)
                sheet = mesh_sheet(land / np.float32(1 + SETBACK * (index + 1)), share, meshing)
                parts.append((sheet, self._texture(replace(layers[index], inverse_depth=land), sources, zoom)))
            else:  # its page stays, so that a painted texture fits the next rebuild too
                parts.append((NO_SHEET, np.zeros_like(grid.picture(zoom))))
        return grid.atlas(parts) if any(len(sheet.faces) for sheet, _ in parts) else None

    def sky(self) -> TexturedSheet:
        """One flat backdrop behind everything."""
        grid, visible, sky = self._grid, self._visible, self._surface.sky
        is_sky = visible.nearest == sky
        clear = erode(is_sky | (visible.nearest == OUTSIDE), 2) & is_sky  # away from the outline's glow
        if not clear.any():
            clear = is_sky if is_sky.any() else visible.farthest == visible.farthest.min()
        hole = dilate(is_sky, grid.margin + PATCH) & ~erode(clear, PATCH)
        flat_depth = damped_log(np.full_like(visible.nearest, sky))
        guess = Guide(cv2.convertScaleAbs(push_pull_fill(visible.features, clear)), flat_depth)
        picture = self._inpaint(1, hole, clear, flat_depth, guess, np.zeros_like(flat_depth))

        # What the photo shows of the sky keeps the photo's own pixels.
        shown = self._photo.rgb(self._effort.sky_texture)
        margin = math.ceil(FRAME_MARGIN * max(size_of(shown)))
        size = np.add(size_of(shown), 2 * margin)
        step = np.divide(self.size, size_of(shown))
        to_grid = np.column_stack([np.diag(step), (0.5 - margin) * step + grid.margin - 0.5])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        picture = cv2.warpAffine(picture, to_grid, size.tolist(), flags=flags, borderMode=cv2.BORDER_REPLICATE)
        frame = picture[margin:-margin, margin:-margin]
        if self._clean_plate is not None:
            plate = resize_linear(self._clean_plate.rgb(max(size_of(shown))), size_of(shown))
            paste_where(frame, plate, self._retouched)
        paste_where(frame, shown, ~self._surface.land)
        flat = _grid_sheet(np.full((4, 4), sky, np.float32))
        uv = np.interp(flat.uv, np.linspace(0, 1, 4), (-SKY_SKIRT, 0, 1, 1 + SKY_SKIRT))
        is_unreduced = max(self._photo.width, self._photo.height) <= self._effort.sky_texture
        texture = encoded(picture, lossless=is_unreduced and math.prod(size_of(picture)) <= LOSSLESS_SKY_PIXELS)
        return TexturedSheet(replace(flat, uv=(uv * size - margin) / size_of(shown)), np.clip(uv, 0, 1), texture)

    def _differs_from(self, plate: Photo) -> np.ndarray:
        """Elsewhere the plate shows the same things as the photo, and so not what is behind them."""
        pictures = (resize_linear(each.rgb(max(self.size)), self.size) for each in (self._photo, plate))
        differs = cv2.blur(cv2.absdiff(*pictures), (3, 3)).max(axis=2) > RETOUCHED
        return erode(dilate(differs, PATCH), PATCH - 2)

    def _texture(self, layer: HiddenLayer, sources: np.ndarray, zoom: int) -> np.ndarray:
        present = layer.inverse_depth > 0
        hole = dilate(present, STRIDE)
        log_inverse_depth = nearest_fill(damped_log(layer.inverse_depth), present)
        features = cv2.copyTo(nearest_fill(blend_to_local_mean(layer), present), hole.view(np.uint8))
        start, full = (share * max(self.size) for share in WIDE)
        freedom = np.clip((layer.travelled - start) / (full - start), 0, 1)
        freedom = np.where(self._visible.nearest == OUTSIDE, np.minimum(layer.travelled / start, 1), freedom)
        guess = Guide(features, log_inverse_depth)
        picture = self._inpaint(zoom, hole, sources, damped_log(self._visible.nearest), guess, freedom)
        if self._clean_plate is not None:
            self._grid.paste(picture, self._clean_plate, self._retouched)
        # Where the layer is not behind the visible surface, it may show in that surface's place.
        front = self._front
        own = resize_nearest(self._grid.cropped(np.where(hole, log_inverse_depth, -np.inf)), size_of(front))
        self._grid.paste(picture, self._photo, damped_log(front) < own + self._surface.jump / 2)
        return picture

    def _inpaint(
        self, zoom: int, hole: np.ndarray, sources: np.ndarray, depth: np.ndarray, guess: Guide, freedom: np.ndarray
    ) -> np.ndarray:
        shown, jump, levels = Guide(self._visible.features, depth), self._surface.jump, self._effort.search_sizes
        return patchmatch_inpaint(self._grid.picture(zoom), hole, sources, shown, guess, freedom, jump, levels)

    def _backstop(self, visible: VisibleLayer, layers: list[HiddenLayer], budget: int) -> tuple[Sheet, np.ndarray]:
        """An uncut sheet behind all land, so that no chink between the layers opens onto nothing."""
        inverse_depth = visible.nearest
        for layer in layers:
            inverse_depth = np.where(layer.inverse_depth > 0, layer.inverse_depth, inverse_depth)
        known = inverse_depth < OUTSIDE
        cells = np.minimum(nearest_fill(inverse_depth, known), visible.farthest)
        features = cv2.convertScaleAbs(layers[-1].features) if layers else visible.features
        picture = cv2.cvtColor(nearest_fill(features, known), cv2.COLOR_RGBA2RGB)
        if self._clean_plate is not None:
            self._grid.paste(picture, self._clean_plate, self._retouched)

        columns, rows = fit_size(self._grid.size, max(min(BACKSTOP_CELLS, math.isqrt(budget // 2)), 1))
        for axis, count in enumerate((rows, columns)):
            cells = np.minimum.reduceat(cells, np.arange(count) * cells.shape[axis] // count, axis)
        on_land = cells > self._surface.sky  # elsewhere the sky is the backstop
        around = np.pad(np.where(on_land, cells, np.float32(OUTSIDE)), 1, mode="edge")
        corners = np.minimum.reduce([around[:-1, :-1], around[1:, :-1], around[:-1, 1:], around[1:, 1:]])
        return _grid_sheet(corners / (1 + BACKSTOP_SETBACK)).only(np.repeat(on_land.ravel(), 2)), picture


def _grid_sheet(corners: np.ndarray) -> Sheet:
    """Two faces for each cell, row by row, from the inverse depth at the cells' corners."""
    rows, columns = corners.shape
    uv = np.stack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)), axis=-1).reshape(-1, 2)
    top_left = np.arange(corners.size).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    faces = (top_left + np.array([0, columns, 1, 1, columns, columns + 1])).reshape(-1, 3)
    return Sheet(uv, corners.ravel(), faces, np.zeros(len(faces), np.uint8))
