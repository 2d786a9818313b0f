"""The way of one photo: lay out, analyse, edit, build. Only this package knows the order of the steps.

Each is a function from values to a value. All work is on the window, and products are then set in the whole picture.
"""

import threading
from contextlib import suppress
from dataclasses import replace

import numpy as np
from unflat_models.base import Progress, UnflatError

from unflat.analysis import estimating
from unflat.depth_maps import maps
from unflat.geometry.effort import EFFORTS
from unflat.geometry.splats import splats_of
from unflat.options import MapKind, SceneKind
from unflat.photo import Photo
from unflat.pipeline import building, editing
from unflat.pipeline.analysing import analyse
from unflat.pipeline.editing import edit
from unflat.pipeline.layouts import Inputs, lay_out


def scene(kind: SceneKind, inputs: Inputs, progress: Progress, with_picture: bool = False) -> building.Built:
    """`with_picture` is for a caller that will ask for the photo's texture, whatever the kind."""
    if inputs.options.shell and kind is not SceneKind.MESH:
        raise UnflatError(f"A shell goes only with a mesh, not with the kind '{kind}'.")
    if kind is SceneKind.SPLATS:
        built = scene(SceneKind.MESH, inputs, progress)
        return replace(
            built, scene=replace(built.scene, splats=splats_of(built.scene, inputs.options.splats, progress))
        )
    layout = lay_out(inputs, progress, building.needing_a_photo(kind, inputs.options))
    building.check(kind, layout, inputs)
    effort = EFFORTS[inputs.options.quality]
    sizes = (effort.surface_size, effort.fill_texture) if kind is SceneKind.MESH and not layout.inside.panorama else ()
    is_textured = with_picture or kind in (SceneKind.MESH, SceneKind.RELIEF)
    if is_textured and not inputs.has_removal:
        _start_on_texture(layout.inside, *sizes)
    edited = edit(layout, analyse(layout, inputs, progress), inputs, progress)
    if is_textured and inputs.has_removal:
        _start_on_texture(edited.photo, *sizes)
    return building.build(kind, edited, inputs, progress)


def depth_map(kind: MapKind, inputs: Inputs, progress: Progress) -> maps.DepthMap:
    if kind not in (MapKind.SSI_LOW, MapKind.SSI_BOOSTED):
        layout = lay_out(inputs, progress)
        edited = edit(layout, analyse(layout, inputs, progress), inputs, progress)
        return building.build_map(kind, edited, inputs.options, progress)
    layout = lay_out(inputs, progress, f"the {kind} map")
    if inputs.depth_file:
        raise UnflatError(f"The {kind} map comes from a model, so it cannot be made from a depth file.")
    coarse, low, boosted = estimating.ssi_maps(layout.inside, inputs.options, progress)
    disparity = maps.normalised(low if kind is MapKind.SSI_LOW else boosted, layout.inside)
    return building.as_map(kind, disparity, edit(layout, layout.of_whole(coarse), inputs, progress), inputs.options)


def layers(inputs: Inputs, progress: Progress) -> tuple[dict[str, np.ndarray], np.ndarray]:
    layout = lay_out(inputs, progress, "layer pictures")
    edited = edit(layout, analyse(layout, inputs, progress), inputs, progress)
    return building.build_layers(edited, inputs, progress)


def rough_mask(inputs: Inputs, progress: Progress) -> np.ndarray:
    layout = lay_out(inputs, progress)
    return editing.rough_mask(layout, analyse(layout, inputs, progress), inputs, progress)


def _start_on_texture(photo: Photo, *sizes: int | None) -> None:
    """Decoding, turning and encoding 12 megapixels takes as long as a draft's network, and can go on beside it."""

    def make() -> None:
        with suppress(UnflatError, MemoryError):  # whoever asks for the texture meets the same error
            for size in filter(None, sizes):
                photo.rgb(size)
            photo.texture()

    threading.Thread(target=make, name="texture").start()
