"""Photos into the scene: first the backend's work on all of them, then a step for each that makes its objects."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from .. import staging
from ..backend.client import Backend
from ..backend.jobs import JobError, Status, Steps, as_part
from ..backend.results import SceneResult
from ..blender import editors, images
from ..building import builder
from ..photo import options, photos, requests
from ..pictures import owner, purging
from . import placing


@dataclass(frozen=True)
class Source:
    name: str
    read: Callable[[], bytes]


@dataclass(frozen=True)
class Choices:
    options: options.Values  # each of IMPORT_OPTIONS
    request: Mapping[str, Any] = field(default_factory=dict)  # further fields, which the photo does not keep
    depth_path: Path | None = None
    match_scene: bool = True


def file_source(path: Path) -> Source:
    return Source(path.name, partial(images.read_file, path))


def image_source(name: str) -> Source:
    image = bpy.data.images.get(name)
    if image is None:
        raise JobError(f"This file has no image called “{name}”" if name else "Choose an image")
    if image.source not in {"FILE", "GENERATED"}:
        raise JobError(f"“{image.name}” is not a still picture. Save it as one, and import that")
    data = images.file_bytes(image)
    return Source(image.name, lambda: data)


def import_photos(
    backend: Backend, sources: Sequence[Source], choices: Choices, wait: Callable[[], Steps[None]]
) -> Steps[list[str]]:
    """Returns notes for the artist. `wait` runs before the scene is changed.

    Touches the scene only once every photo is back, so that one undo is all. Cancelling leaves nothing.
    """
    scene_uid = bpy.context.scene.session_uid
    if choices.depth_path and len(sources) > 1:
        raise JobError("A depth map belongs to one photo. Import the photos one at a time, or clear Depth Map")
    results, failures = [], []
    for index, source in enumerate(sources):
        label = f"Photo {index + 1} of {len(sources)}: {{}}" if len(sources) > 1 else "{}"
        steps = as_part(_estimate(backend, source, choices), index / len(sources), (index + 1) / len(sources), label)
        try:
            results.append((Path(source.name).stem, (yield from steps)))
        except JobError as error:
            failures.append(str(error))
    if not results:
        raise JobError("\n".join(dict.fromkeys(failures)))
    notes = yield from _add_to_scene(scene_uid, results, choices, wait)
    return list(dict.fromkeys(notes + failures))


def _estimate(backend: Backend, source: Source, choices: Choices) -> Steps[SceneResult]:
    request = {**requests.request_of(choices.options, options.IMPORT_OPTIONS), **choices.request, "name": source.name}
    arrays = {"photo": source.read()}
    if choices.depth_path:
        arrays["depth_file"] = images.read_file(choices.depth_path)
    return (yield from backend.build_scene(request, arrays))


def _add_to_scene(
    scene_uid: int, results: list[tuple[str, SceneResult]], choices: Choices, wait: Callable[[], Steps[None]]
) -> Steps[list[str]]:
    context, notes = bpy.context, []
    added: set[int] = set()
    try:
        for number, (name, result) in enumerate(results, 1):
            if added:
                yield Status(f"Adding photo {number} of {len(results)}", 1.0)
            yield from wait()
            if context.scene.session_uid != scene_uid:
                raise JobError("The scene was switched while the photo was being worked on. Import it again")
            editors.leave_edit_mode(context)
            photo = builder.new_photo(context.scene, name)
            added.add(photo.session_uid)
            notes += _build(context, photo, result, choices)
    except (GeneratorExit, JobError):
        purging.delete([photo for photo in photos.every_photo() if photo.session_uid in added])
        raise
    staging.select(context, photo)
    if choices.match_scene:
        staging.match_scene(context.scene, photo)
    staging.show_photo(context, photo)
    return notes


def _build(context: bpy.types.Context, photo: bpy.types.Collection, result: SceneResult, choices: Choices) -> list[str]:
    for option, value in choices.options.items():
        setattr(photo.unflat, option, value)
    owner.store_import(photo, result)
    notes = builder.Builder(photo, result).build()
    owner.remember_pages(photo)
    return notes + placing.place(context, photo)
