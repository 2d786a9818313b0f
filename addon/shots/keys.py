"""Whose a shot's keys are, ours or the artist's, and moving all of them in time."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy

from ..blender import keyframes, slots
from ..photo import photos


def ours(photo: bpy.types.Collection) -> set[str]:
    """What is still keyed as we left it: keyframes.PATH, and paths from the camera's data."""
    settings = photo.unflat_shot
    now, recorded = keyframes.checksums(settings.camera), {*settings.key_record.split(), settings.fingerprint}
    is_whole = settings.fingerprint and settings.fingerprint == keyframes.fingerprint(settings.camera)
    return {path for path, checksum in now.items() if is_whole or checksum in recorded}


def artists(photo: bpy.types.Collection) -> set[str]:
    """The paths from the camera's data that the artist has keyed or driven."""
    return keyframes.animated_paths(photo.unflat_shot.camera.data) - ours(photo)


@contextmanager
def changing(photo: bpy.types.Collection) -> Iterator[None]:
    """Afterwards the artist's keys are still theirs, and all others are ours."""
    settings = photo.unflat_shot
    theirs = keyframes.checksums(settings.camera).keys() - ours(photo)
    yield
    for owner in (photo.unflat_shot.camera, photo.unflat_shot.camera.data):
        keyframes.drop_if_empty(owner)
    record(photo, theirs)


def record(photo: bpy.types.Collection, theirs: set[str]) -> None:
    settings = photo.unflat_shot
    checksums = [checksum for path, checksum in keyframes.checksums(settings.camera).items() if path not in theirs]
    settings.key_record, settings.fingerprint = " ".join(checksums), ""


def retime(photo: bpy.types.Collection, old: keyframes.Span, new: keyframes.Span) -> None:
    """All that is keyed in the shot: its camera and rig, the photo's objects and their materials, and its haze."""
    settings = photo.unflat_shot
    things = {thing for thing in photos.contents(photo) if thing.type != "CAMERA"}  # other cameras are kept shots
    thing = settings.camera
    while thing is not None and thing not in things:
        things.add(thing)
        thing = thing.parent
    trees = {material.node_tree for thing in things for material in slots.materials_of(thing)}
    with changing(photo):
        keyframes.retime({*things, *(thing.data for thing in things), *trees, settings.haze} - {None}, old, new)


def follow_reverse(photo: bpy.types.Collection) -> None:
    """Plays the camera's keys backwards, if Reverse has changed since they were set."""
    settings, camera = photo.unflat_shot, photo.unflat_shot.camera
    if settings.use_reverse != settings.keyed_reverse:
        first, last = keyframes.span(camera)
        with changing(photo):
            keyframes.retime({camera, camera.data}, (first, last), (last, first))
        settings.keyed_reverse = settings.use_reverse
