"""Photo files to finished videos, with the same steps as the buttons. It empties the open file as it goes."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

from .. import connection
from ..backend.files import disk_errors_explained
from ..backend.jobs import JobError, Steps
from ..backend.scratch import writing
from ..importing import importing
from ..photo import photos, roles, turns
from ..shots import camera, slideshow
from . import formats, overlays, rendering

SPACING = 6  # between photos that reach 1 from their origins, so that none lies within another's far clip


@dataclass(frozen=True)
class Recipe:
    choices: importing.Choices
    shot: Mapping[str, Any]  # shot settings
    dissolve_seconds: float
    short_side: int
    stereo: str
    overwrite: bool
    fps: float
    music: Path | None
    captions: Mapping[Path, str]  # by photo


@dataclass(frozen=True)
class Reporter:
    run: Callable[[str, Steps[Any]], Any]  # shows the progress of steps under a title, and gives their result
    note: Callable[[str], None]
    fail: Callable[[str], None]
    saved: Callable[[Path], None]


def photo_files(given: Sequence[Path], suffixes: Sequence[str]) -> Iterator[Path]:
    """A folder gives its pictures in the order in which a file browser shows them: 2 before 10."""
    for path in given:
        if not path.is_dir():
            yield path
            continue
        with disk_errors_explained():
            found = [file for file in path.iterdir() if file.suffix.lower() in suffixes and file.name[0] != "."]
        yield from sorted((file for file in found if not file.is_dir()), key=_natural_order)


def _natural_order(path: Path) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", path.name.casefold()))]


def one_each(files: Sequence[Path], folder: Path, suffix: str) -> dict[Path, list[Path]]:
    """A video for each photo, named after it. Photos of one name are numbered."""
    videos: dict[Path, list[Path]] = {}
    taken: set[str] = set()
    for file in files:
        name, number = file.stem, 1
        while name.casefold() in taken:
            number += 1
            name = f"{file.stem}_{number}"
        taken.add(name.casefold())
        videos[folder / f"{name}{suffix}"] = [file]
    return videos


def make_videos(videos: Mapping[Path, Sequence[Path]], recipe: Recipe, reporter: Reporter) -> None:
    """Each video from its photos. It goes on past a photo or a video that fails."""
    connection.backend()  # says once if Unflat is not set up
    if recipe.music is not None:
        _check_music(recipe.music, videos)
    inputs = {file.resolve() for files in videos.values() for file in files}
    for target, files in videos.items():
        try:
            if target.resolve() in inputs:
                raise JobError(f"Will not replace {target}: it is one of the photos")
            _make_video(target, files, recipe, reporter)
        except JobError as error:
            reporter.fail(str(error))


def _check_music(music: Path, targets: Iterable[Path]) -> None:
    for target in targets:
        if target.suffix.lower() not in formats.TAGGED:
            raise JobError(f"A {target.suffix} holds no music. Choose {' or '.join(formats.TAGGED)}")
        if target.resolve() == music.resolve():
            raise JobError(f"Will not replace {target}: it is the music")
    overlays.add_music(_empty_scene(), music)  # so that it fails before any photo's work


def _empty_scene() -> bpy.types.Scene:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene


def _make_video(target: Path, files: Sequence[Path], recipe: Recipe, reporter: Reporter) -> None:
    formats.check_target(target, recipe.overwrite)
    scene, fps = _empty_scene(), math.ceil(recipe.fps)
    scene.render.fps, scene.render.fps_base = fps, round(fps / recipe.fps, 4)  # 29.97 is 30 over 1.001
    captions: dict[bpy.types.Collection, str] = {}
    for file in files:
        _import(file, recipe, reporter)
        captions = dict.fromkeys(photos.photos_in(scene), recipe.captions.get(file, "")) | captions
    imported, has_captions = list(captions), any(captions.values())
    if not imported:
        return
    if len(files) == 1:
        camera.configure(imported[0], recipe.shot)
        notes = [f"{files[0].name}: {note}" for note in camera.make(imported[0])]
        if has_captions:  # which need a strip to lie over
            slideshow.add(scene, {}, 0, as_strips=True)
    else:
        _pack(imported)
        notes = slideshow.add(scene, recipe.shot, recipe.dissolve_seconds, as_strips=has_captions)
    if has_captions:
        overlays.add_captions(scene, {camera.current(photo): text for photo, text in captions.items()})
    if recipe.music is not None:
        overlays.add_music(scene, recipe.music)
    for note in notes:
        reporter.note(note)
    with writing(target):
        target.parent.mkdir(parents=True, exist_ok=True)
    steps = rendering.render(scene, target, recipe.short_side, recipe.stereo, replace=recipe.overwrite)
    reporter.run(target.name, steps)
    reporter.saved(target)


def _pack(imported: Sequence[bpy.types.Collection]) -> None:
    """Scaled to one size, on a grid. At their real sizes they would take turns, each in a scene of its own."""
    turns.end(bpy.context.scene)
    bpy.context.view_layer.update()
    side = math.ceil(math.sqrt(len(imported)))
    for index, photo in enumerate(imported):
        root = photo.unflat.parts[roles.ROOT].object
        corners = [part.matrix_world @ Vector(corner) for part in photos.geometry(photo) for corner in part.bound_box]
        root.scale *= 1 / max((corner - root.location).length for corner in corners)
        row, column = divmod(index, side)
        root.location = Vector((column - side // 2, 0, row - side // 2)) * SPACING
    bpy.context.view_layer.update()


def _import(file: Path, recipe: Recipe, reporter: Reporter) -> None:
    steps = importing.import_photos(connection.backend(), [importing.file_source(file)], recipe.choices, _no_wait)
    try:
        for note in reporter.run(file.name, steps):
            reporter.note(f"{file.name}: {note}")
    except JobError as error:
        reporter.fail(str(error) if file.name in str(error) else f"{file.name}: {error}")


def _no_wait() -> Steps[None]:
    yield from ()
