"""A scene's objects alone, for a game, a printer or another scene."""

from dataclasses import replace

import numpy as np
from unflat_models.base import UnflatError

from unflat.geometry.scene import Layer, Role, Scene

FOOT_SHARE = 0.05  # of the height


def as_prop(scene: Scene, height: float | None, units_per_metre: float = 1) -> Scene:
    """With the middle of their foot at the origin, and so many metres high."""
    layers = without_rims_of_solids(tuple(layer for layer in scene.layers if layer.number))
    if not layers:
        raise UnflatError("The picked object covers nothing of the photo, so there is no prop to write.")
    vertices = np.concatenate([layer.vertices for layer in layers])
    lowest, own_height = vertices[:, 2].min(), max(float(np.ptp(vertices[:, 2])), 1e-9)
    sole = vertices[vertices[:, 2] <= lowest + FOOT_SHARE * own_height]
    foot = np.append((sole.min(axis=0) + sole.max(axis=0))[:2] / 2, lowest)
    scale = np.float32(units_per_metre * (height or own_height) / own_height)
    layers = tuple(replace(layer, vertices=(layer.vertices - foot) * scale) for layer in layers)
    to_world = scene.camera.to_world.copy()
    to_world[:3, 3] = (to_world[:3, 3] - foot) * scale
    camera, distance = replace(scene.camera, to_world=to_world), float(scene.subject_distance * scale)
    return replace(scene, layers=layers, camera=camera, subject_distance=distance, has_camera=False)


def without_rims_of_solids(layers: tuple[Layer, ...]) -> tuple[Layer, ...]:
    """Away from the photo's camera a rim is only a loose fin on a closed mesh."""
    solids = {layer.number for layer in layers if layer.role is Role.BACK}
    return tuple(layer for layer in layers if layer.role is not Role.WISPS or layer.number not in solids)
