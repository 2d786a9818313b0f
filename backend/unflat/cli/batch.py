"""Which photos a command line means, and where the output of each goes."""

import os
from collections.abc import Sequence
from pathlib import Path

from unflat_models.base import UnflatError

from unflat.photo.decoding import looks_like_picture

# Beside a photo or a .json of the same name, these are its depth or its working file.
COMPANIONS = (".exr", ".hdr", ".pfm", ".pgm", ".psd", ".gif")


def pair_up(given: Sequence[Path], out: str, chosen_format: str | None, formats: Sequence[str]) -> dict[Path, Path]:
    """The output of each photo. The first of `formats` is the default."""
    if chosen_format and chosen_format not in formats:
        raise UnflatError(f"The format must be {' or '.join(formats)}, not {chosen_format}.")
    target = Path(out)
    named_format = target.suffix.lower().removeprefix(".")
    means_folder = target.is_dir() or out.endswith(("/", os.sep)) or not named_format

    if len(given) == 1 and not given[0].is_dir() and not means_folder:
        if chosen_format and chosen_format != named_format:
            raise UnflatError(f"{target} does not end in .{chosen_format}, which --format asks for.")
        return {given[0]: target}
    if not means_folder and named_format in formats:
        raise UnflatError(f"Several photos need a folder for their outputs, and {target} names a file.")
    photos = [photo for path in given for photo in (_photos_in(path) if path.is_dir() else [path])]
    return {photo: target / f"{photo.stem}.{chosen_format or formats[0]}" for photo in photos}


def _photos_in(folder: Path) -> list[Path]:
    visible = [path for path in sorted(folder.iterdir()) if path.is_file() and not path.name.startswith(".")]
    pictures = list(filter(looks_like_picture, visible))
    taken = {path.stem for path in pictures if path.suffix.lower() not in COMPANIONS}
    taken |= {path.stem for path in visible if path.suffix == ".json"}
    photos = [path for path in pictures if path.suffix.lower() not in COMPANIONS or path.stem not in taken]
    if not photos:
        raise UnflatError(f"There are no photos in {folder}.")
    return photos
