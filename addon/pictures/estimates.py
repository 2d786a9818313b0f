"""A photo's stored depth estimate, and making it anew when the artist asks for a higher quality."""

import bpy

from ..backend.results import SceneResult
from ..photo.options import QUALITIES, Values
from . import canvases

RANKS = {name: rank for rank, (name, *_) in enumerate(QUALITIES)}
PAINTED_NOTE = "The depth was not estimated again, as you have painted on it. Discard the painting for that"


def store(photo: bpy.types.Collection, result: SceneResult) -> None:
    """Any canvas is unpainted, and of the old estimate."""
    settings = photo.unflat
    settings.estimate, settings.depth_canvas, settings.sky_canvas = result.estimate, None, None
    settings.estimated_at = settings.quality if result.is_renewable else QUALITIES[-1][0]
    canvases.store_maps(photo, result)


def is_too_coarse(photo: bpy.types.Collection, changes: Values) -> bool:
    """A lower quality keeps the better estimate, and only makes a lighter scene of it."""
    return RANKS[changes.get("quality", photo.unflat.quality)] > RANKS.get(photo.unflat.estimated_at, len(RANKS))
