"""From an exporter's draft to the artist's folder. No path of theirs goes along, and no file of theirs is replaced."""

import json
import os
import re
import shutil
from itertools import count
from pathlib import Path

import bpy

from ..backend.files import refuse_if_in_use
from ..background.launching import BLEND

LONGEST_NAME = 48  # leaves room for a suffix in Blender's 63 bytes, and in any file name
OWNER_LINE = b"# Unflat wrote this file and its textures for "  # then, as JSON: the OBJ's name, and the textures'


def plain_name(name: str) -> str:
    """Formats such as OBJ cannot quote one: white space would split it, # start a comment and - an option."""
    plain = re.sub(r"[\s#%\"\\/:*?<>|]+|^[-.]", "_", name)
    return plain.encode(errors="replace")[:LONGEST_NAME].decode(errors="ignore")


def draft_name(path: Path, file_format: str) -> str:
    stem = plain_name(path.stem)
    if file_format == "USDZ":  # on Windows, USD cannot open its own file if the name is not ASCII
        stem = re.sub(r"[^ -~]", "_", stem)
    return f"{stem}.{file_format.lower()}"


def publish(draft: Path, path: Path, nearby: Path) -> None:
    """Everything is whole in the empty folder `nearby`, on the same disk, before any of it takes its name."""
    outdated: set[Path] = set()
    if draft.suffix == ".obj":
        outdated = _prepare_obj(draft, path, nearby)
    elif draft.suffix == ".fbx":
        (nearby / path.name).write_bytes(_without_paths(draft))
    else:
        shutil.copyfile(draft, nearby / path.name)
    for name in [file.name for file in (*nearby.iterdir(), *outdated)]:  # or an OBJ could get another's textures
        refuse_if_in_use(path.with_name(name))
    for file in sorted(nearby.iterdir(), key=lambda file: file.name == path.name):
        file.replace(path.with_name(file.name))
    for file in outdated:
        file.unlink(missing_ok=True)


def _without_paths(fbx: Path) -> bytes:
    """An FBX is full of offsets, so each path gives way to filler of its own length."""
    data, folder = fbx.read_bytes(), os.fsencode(fbx.parent)
    blends = (bpy.data.filepath, fbx.parents[1] / BLEND)  # this Blender's, or a second's
    for blend in map(os.fsencode, filter(None, blends)):
        data = data.replace(blend, b" " * len(blend))
    return data.replace(folder, b".".ljust(len(folder), b"/"))


def _prepare_obj(draft: Path, path: Path, nearby: Path) -> set[Path]:
    """Returns the textures of an earlier export to this path that the new one lacks."""
    library = draft.with_suffix(".mtl")
    textures = [file for file in draft.parent.iterdir() if file not in (draft, library)]
    endings = [file.name.removeprefix(draft.stem) for file in textures]
    stem, earlier = _free_stem(path, draft.stem, endings)
    names = [stem + ending for ending in endings]
    for file, name in zip(textures, names, strict=True):
        shutil.copyfile(file, nearby / name)

    renamed = {os.fsencode(file.name): os.fsencode(name) for file, name in zip(textures, names, strict=True)}
    lines = [line.split() for line in library.read_bytes().splitlines() if not line.startswith(b"#")]
    text = b"\n".join(b" ".join(renamed.get(word, word) for word in line) for line in lines)
    (nearby / f"{stem}.mtl").write_bytes(OWNER_LINE + json.dumps([path.name, *names]).encode() + b"\n" + text + b"\n")

    with draft.open("rb") as source, (nearby / path.name).open("wb") as target:
        next(line for line in source if line.startswith(b"mtllib"))  # only comments come before
        target.write(b"mtllib " + os.fsencode(f"{stem}.mtl") + b"\n")
        shutil.copyfileobj(source, target)
    return {file for file in path.parent.iterdir() if file.name in earlier - set(names) and file.name.startswith(stem)}


def _free_stem(path: Path, wanted: str, endings: list[str]) -> tuple[str, set[str]]:
    """One under which every companion is new, or was written for this same OBJ. With the textures that were."""
    for number in count(1):
        stem = wanted if number == 1 else f"{wanted}_{number}"
        earlier = _textures_written_for(path, path.with_name(f"{stem}.mtl"))
        names = {stem + ending for ending in endings}
        if earlier is not None and not any(os.path.lexists(path.with_name(name)) for name in names - earlier):
            break
    return stem, earlier or set()


def _textures_written_for(path: Path, library: Path) -> set[str] | None:
    """None if the material file is there, and is not this OBJ's."""
    if not os.path.lexists(library):
        return set()
    try:
        with library.open("rb") as file:
            owner, *textures = json.loads(file.readline(1 << 16).removeprefix(OWNER_LINE))
        return set(textures) if owner == path.name else None
    except (OSError, TypeError, ValueError):
        return None
