"""What Windows needs for the backend, and what to tell an artist whose Windows refuses it."""

import ctypes
import re
import struct
import sys
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

OLDEST_VISUAL_CPP = (14, 40)  # with an older runtime, PyTorch crashes as it loads
VERSION_SIGNATURE = struct.pack("<II", 0xFEEF04BD, 0x10000)  # how a library's VS_FIXEDFILEINFO begins
BLOCKED = re.compile(r"(error|WinError) 4551\b|Application Control policy", re.IGNORECASE)
EXTENDED_LIMITS = 9
KILL_ON_JOB_CLOSE = struct.pack("<16xI124x", 0x2000)  # a JOBOBJECT_EXTENDED_LIMIT_INFORMATION with that one flag
SET_QUOTA_AND_TERMINATE = 0x0101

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


def tie_family(pid: int) -> Callable[[], None]:
    """Returns what ends this process and all that it starts. They also end with Blender, however Blender ends.

    On Windows, a program in an environment is only a launcher of the real one, so they are put in a job object.
    """
    if sys.platform != "win32":
        return lambda: None
    kernel = ctypes.WinDLL("kernel32")
    kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = ctypes.c_void_p
    job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
    kernel.SetInformationJobObject(job, EXTENDED_LIMITS, KILL_ON_JOB_CLOSE, len(KILL_ON_JOB_CLOSE))
    process = ctypes.c_void_p(kernel.OpenProcess(SET_QUOTA_AND_TERMINATE, False, pid))
    kernel.AssignProcessToJobObject(job, process)
    kernel.CloseHandle(process)
    return cache(lambda: kernel.CloseHandle(job))  # once only: Windows reuses a closed handle's number
