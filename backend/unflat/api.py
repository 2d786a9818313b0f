"""The four verbs. Each returns its result, and also writes it when given an output.

Further keywords are the fields of `unflat.options.Options`, such as `fov`, `focal`, `model` and `quality`.
A failure that the caller can act on raises `UnflatError`.
"""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from unflat_models.base import Progress, silent

from unflat.depth_maps.maps import DepthMap
from unflat.geometry.scene import Scene
from unflat.options import MapKind, Options, check_choice
from unflat.run import Run

FileName = str | PathLike[str]


def mesh(
    photo: FileName,
    output: FileName | None = None,
    *,
    depth: FileName | None = None,
    clean_plate: FileName | None = None,
    masks: Sequence[FileName] = (),
    layers: Sequence[str] | None = None,
    relief: bool = False,
    prop: bool = False,
    prop_height: float | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Scene:
    """A textured scene with its camera, as .glb, .obj, .ply, .stl or a web page; with `relief`, a plaque to print.

    With `prop`, or a `prop_height` in metres, its objects alone, standing on the origin.
    """
    run = Run(
        [Path(photo)],
        Options(**options),
        progress,
        overwrite=overwrite,
        depth=_path(depth),
        clean_plate=_path(clean_plate),
        masks=[Path(mask) for mask in masks],
    )
    return run.mesh(Path(photo), _path(output), layers, relief, prop, prop_height)


def points(
    photo: FileName,
    output: FileName | None = None,
    *,
    depth: FileName | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Scene:
    """A coloured point cloud, as .ply or .glb."""
    run = Run([Path(photo)], Options(**options), progress, overwrite=overwrite, depth=_path(depth))
    return run.points(Path(photo), _path(output))


def splats(
    photo: FileName,
    output: FileName | None = None,
    *,
    depth: FileName | None = None,
    clean_plate: FileName | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Scene:
    """The whole layered scene as Gaussian splats, in a .ply."""
    files = {"depth": _path(depth), "clean_plate": _path(clean_plate)}
    run = Run([Path(photo)], Options(**options), progress, overwrite=overwrite, masks=(), **files)
    return run.splats(Path(photo), _path(output))


def depth(
    photo: FileName,
    output: FileName | None = None,
    *,
    map: str = MapKind.DEPTH,
    depth: FileName | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> DepthMap:
    """A depth map, or another `map`, as .npy, .exr or .png with a .json beside it."""
    check_choice("map", map, list(MapKind))
    run = Run([Path(photo)], Options(**options), progress, overwrite=overwrite, depth=_path(depth))
    return run.depth(Path(photo), _path(output), MapKind(map))


def _path(name: FileName | None) -> Path | None:
    return None if name is None else Path(name)
