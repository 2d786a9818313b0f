"""What Windows needs for the backend, and what to tell an artist whose Windows refuses it."""

import re
import struct
from collections.abc import Mapping
from pathlib import Path

OLDEST_VISUAL_CPP = (14, 40)  # with an older runtime, PyTorch crashes as it loads
VERSION_SIGNATURE = struct.pack("<II", 0xFEEF04BD, 0x10000)  # how a library's VS_FIXEDFILEINFO begins
BLOCKED = re.compile(r"(error|WinError) 4551\b|Application Control policy", re.IGNORECASE)

VISUAL_CPP_ADVICE = (
    "Unflat needs the Microsoft Visual C++ Redistributable (x64), version 14.40 or newer. "
    "Install it from https://aka.ms/vs/17/release/vc_redist.x64.exe and try again"
)
BLOCKED_ADVICE = (
    "Windows blocked a part of Unflat's backend, as it does any program that is not signed. Turn off Smart App Control "
    "under Windows Security > App & browser control, or ask your administrator to allow Unflat's backend folder"
)


def has_visual_cpp(environ: Mapping[str, str]) -> bool:
    """PyTorch needs the system's runtime. Blender carries a private copy, so it runs without."""
    try:
        library = Path(environ.get("SYSTEMROOT", "C:/Windows"), "System32", "msvcp140.dll").read_bytes()
    except FileNotFoundError:
        return False
    _, found, version = library.rpartition(VERSION_SIGNATURE)
    return bool(found) and struct.unpack_from("<HH", version)[::-1] >= OLDEST_VISUAL_CPP


def explained(message: str, output: str = "") -> str:
    """The message, unless it or the program's output shows that Smart App Control is the cause."""
    return BLOCKED_ADVICE if BLOCKED.search(f"{message} {output}") else message
