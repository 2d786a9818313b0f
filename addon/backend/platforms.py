"""What differs between Windows, macOS and Linux."""

import ntpath
import os
import platform
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any, TypeVar

AnyPath = TypeVar("AnyPath", bound=PurePath)

CREATE_NO_WINDOW = 0x08000000  # subprocess has this name on Windows only
LONG_PATH_PREFIX = "\\\\?\\"
NVIDIA_CARDS = Path("/proc/driver/nvidia/gpus")  # a Flatpak sees this, but has no nvidia-smi
OWN_SUBFOLDER = "unflat-backend"  # not "unflat", which may be a checkout with a models/ of its own

# The systems that PyTorch builds for, by (system, machine), with the tag of the uv wheel that the zip holds for each.
WHEEL_TAGS = {
    ("Windows", "amd64"): "win_amd64",
    ("Darwin", "arm64"): "macosx_11_0_arm64",
    ("Linux", "x86_64"): "manylinux2014_x86_64",
}


@dataclass(frozen=True)
class Platform:
    system: str  # as platform.system() spells it
    machine: str  # in lower case
    has_nvidia_driver: bool = False
    has_rocm: bool = False

    @classmethod
    def current(cls) -> "Platform":
        system = platform.system()
        has_rocm = system == "Linux" and shutil.which("rocm_agent_enumerator") is not None  # the program that uv asks
        has_nvidia_driver = shutil.which("nvidia-smi") is not None or NVIDIA_CARDS.is_dir()
        return cls(system, platform.machine().lower(), has_nvidia_driver, has_rocm)

    @property
    def wheel_tag(self) -> str | None:
        return WHEEL_TAGS.get((self.system, self.machine))

    def data_folder(self, user_home: AnyPath, environ: Mapping[str, str]) -> AnyPath:
        """Outside Blender's profile, which is per version and, on Windows, roams between computers."""
        if self.system == "Windows":
            return user_home / environ.get("LOCALAPPDATA", "AppData/Local") / "Unflat"
        if self.system == "Darwin":
            return user_home / "Library" / "Application Support" / "Unflat"
        return user_home / (environ.get("XDG_DATA_HOME") or ".local/share") / "unflat"

    def program(self, name: str) -> str:
        return f"{name}.exe" if self.system == "Windows" else name

    def python_in(self, environment: AnyPath) -> AnyPath:
        return environment / ("Scripts" if self.system == "Windows" else "bin") / self.program("python")

    def long_path(self, path: PurePath) -> str:
        """An absolute path in the form that frees it from Windows' limit of 260 characters."""
        if self.system != "Windows" or str(path).startswith(LONG_PATH_PREFIX):
            return str(path)
        plain = ntpath.normpath(path)  # under the prefix, Windows no longer resolves ".."
        return LONG_PATH_PREFIX + (f"UNC{plain[1:]}" if plain.startswith("\\\\") else plain)

    def process_flags(self) -> dict[str, Any]:
        """Popen's keywords for a child with no console window, out of reach of a Ctrl+C meant for Blender."""
        if self.system == "Windows":
            return {"creationflags": CREATE_NO_WINDOW}
        return {"start_new_session": True}


def absolute(text: str) -> Path:
    """A path from the environment, as a child that starts in another folder needs it. Links are kept."""
    return Path(os.path.expanduser(os.path.expandvars(text))).absolute()  # noqa: PTH111, as Path's can raise


def data_folder(environ: Mapping[str, str]) -> Path:
    """Where the backend is installed. Repair and Remove delete in it, so it is never a folder of the user's."""
    if chosen := environ.get("UNFLAT_HOME"):
        return absolute(chosen) / OWN_SUBFOLDER
    return Platform.current().data_folder(Path.home(), environ)
