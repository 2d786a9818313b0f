"""What the operators that ask for a file share."""

from pathlib import Path

import bpy

PICTURE_SUFFIXES = ".jpg;.jpeg;.jfif;.png;.tif;.tiff;.webp;.heic;.heif;.hif;.avif;.bmp;.tga;.gif;.psd;.exr;.hdr"
PICTURE_FILTER = PICTURE_SUFFIXES.replace(".", "*.")
ONCE = {"HIDDEN", "SKIP_SAVE"}


def path_of(text: str) -> Path:
    """Absolute, since the backend works in another folder."""
    return Path(bpy.path.abspath(text)).absolute()
