"""What the operators that ask for a file share."""

from itertools import count
from pathlib import Path

import bpy

PICTURE_SUFFIXES = ".jpg;.jpeg;.jfif;.png;.tif;.tiff;.webp;.heic;.heif;.hif;.avif;.bmp;.tga;.gif;.psd;.exr;.hdr"
PICTURE_FILTER = PICTURE_SUFFIXES.replace(".", "*.")
ONCE = {"HIDDEN", "SKIP_SAVE"}


def path_of(text: str) -> Path:
    """Absolute, since the backend works in another folder."""
    return Path(bpy.path.abspath(text)).absolute()


def free_path(folder: Path, stem: str, suffix: str = "") -> Path:
    """Numbered if the plain name is taken."""
    paths = (folder / (f"{stem}{suffix}" if number == 1 else f"{stem}_{number}{suffix}") for number in count(1))
    return next(path for path in paths if not path.exists())
