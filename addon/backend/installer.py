"""Installs, updates and removes the backend, with the uv that came in the add-on's zip."""

import os
import re
import shutil
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

from . import torch_build, windows
from .files import delete, disk_errors_explained
from .installation import CONSTRAINTS, Installation
from .jobs import BackendError, Status, Steps, as_part
from .process import Process
from .scratch import scratch_folder, writing

MANAGED_PYTHON = "3.11"
PYTHONS = ("3.11", "3.12", "3.13")  # every wheel is checked to exist for these
TORCH_HOST = "download.pytorch.org"
GIGABYTE = 1e9
MEGABYTES_IN = {"M": 2**20 / 1e6, "G": 2**30 / 1e6}
LOOK_EVERY_SECONDS = 0.25
UNZIP_CHUNK_BYTES = 2 << 20

ADVICE = {
    r"no space left|not enough space|os error (28|112)\b": "the disk is full. Free some space and press Resume",
    r"certificate": "a secure connection was refused. A company proxy or a virus scanner may be in the way",
    r"network connectivity is disabled|network was disabled": "it needs online access. Allow it under "
    "Preferences > System > Network",
    r"proxy|socks|tunnel": "this computer's proxy did not let the download through. Check the proxy and try again",
    r"dns error|error sending request|failed to (fetch|download)|timed out": "the download failed. "
    "Check the internet connection and try again",
    r"permission denied|access is denied|read-only file system": "its folder cannot be written to. "
    "Close any other Blender that uses Unflat and try again",
    r"no solution found": "its packages do not exist for this system. It needs Windows 10, macOS 13, "
    "or a Linux with glibc 2.28",
}


class UvError(BackendError):
    def __init__(self, output: str) -> None:
        self.output = output
        failure = re.split(r"(?im)^(?=error:)", output)[-1]
        advice = next((text for sign, text in ADVICE.items() if re.search(sign, failure, re.IGNORECASE)), None)
        cause = advice or " ".join(failure.split())[-240:]
        super().__init__(windows.explained(f"Unflat could not install its backend: {cause}", failure))


@dataclass(frozen=True)
class Installer:
    installation: Installation
    log_path: Path
    online: bool

    def install(self, python: str = "") -> Steps[list[str]]:
        """Makes the environment from the given Python, or from one that uv downloads. Returns notes for the user.

        Packages that an earlier try finished stay in uv's cache, so running it again resumes.
        """
        self.check_needs(python)
        self._check_space()
        self.installation.record.unlink(missing_ok=True)
        yield from self._unpack_uv()
        yield from as_part(delete([self.installation.environment]), 0.0, 0.02, "Preparing")
        source = ["--python", python] if python else ["--managed-python", "--python", MANAGED_PYTHON]
        make_environment = ["venv", "--no-project", *source, str(self.installation.environment)]
        yield from as_part(self._uv(make_environment, "Setting up Python"), 0.02, 0.05)
        self._check_python_version()
        return (yield from as_part(self._install_packages(), 0.05, 1.0))

    def update(self) -> Steps[None]:
        """Swaps in this add-on's backend. Packages that still fit are kept, so it seldom needs the network."""
        with disk_errors_explained():
            yield from self._unpack_uv()
            yield from as_part(self._install_packages(), 0.0, 0.0, "Updating Unflat")
            self.installation.mark_ready()

    def _install_packages(self) -> Steps[list[str]]:
        # uv splits a constraints path at a space and ends a wheel's at a #, so both are named from its working folder.
        wheel = self.installation.wheel("unflat-*.whl")
        for older in self.installation.uv.parent.glob("*.whl"):
            older.unlink()
        for file in (CONSTRAINTS, wheel):
            shutil.copyfile(file, self.installation.uv.with_name(file.name))
        arguments = ["pip", "install", "--python", str(self.installation.python), "--only-binary", ":all:"]
        arguments += ["--constraints", CONSTRAINTS.name, "--reinstall-package", "unflat", wheel.name]
        arguments += ["--exact"]  # a package that is no longer needed goes, with its flaws
        build = yield from torch_build.choose(self.installation.platform, self.log_path)
        if build is None:
            yield from self._uv(arguments, "Installing packages")
            return []
        try:
            yield from self._uv([*arguments, "--torch-backend", build], "Installing packages")
            return []
        except UvError as error:
            # Only if it was never reached: a download that merely broke off is resumed, not swapped.
            is_out_of_reach = self.online and TORCH_HOST in error.output and "Downloading torch" not in error.output
            if not is_out_of_reach or torch_build.asked_for():
                raise
        yield from self._uv(arguments, "Installing the general PyTorch (up to 3 GB)")
        return ["PyTorch's own server was out of reach, so its general build was installed. Repair tries again"]

    def _uv(self, arguments: list[str], step: str) -> Steps[None]:
        home = self.installation.home
        command = [str(self.installation.uv), *arguments, "--system-certs", *([] if self.online else ["--offline"])]
        variables = {
            "UV_CACHE_DIR": str(self.installation.downloads),
            "UV_PYTHON_INSTALL_DIR": str(self.installation.pythons),
            "UV_HTTP_TIMEOUT": os.environ.get("UV_HTTP_TIMEOUT", "120"),
        }
        if self.installation.platform.system == "Darwin":
            # uv would call install_name_tool, which offers to install Apple's developer tools. It can do without.
            variables["PATH"] = str(self.installation.uv.parent)
        # uv reports no byte counts to a file, but the disk fills as it unpacks what it downloads.
        expected_bytes = torch_build.size_for(self.installation.platform).disk * GIGABYTE / 2
        free_at_start = shutil.disk_usage(home).free
        done = 0.0
        process = Process(command, self.log_path, variables, folder=self.installation.uv.parent)
        try:
            while process.exit_code is None:
                written = max(0, free_at_start - shutil.disk_usage(home).free)
                done = max(done, written / (written + expected_bytes / 3))
                waiting_for = _unfinished_download(process.output())
                status = Status(f"Downloading {waiting_for}" if waiting_for else step, done)
                look_again = time.monotonic() + LOOK_EVERY_SECONDS
                while time.monotonic() < look_again and process.exit_code is None:
                    yield status
            if process.exit_code != 0:
                raise UvError(process.output())
        finally:
            process.kill()

    def _unpack_uv(self) -> Steps[None]:
        """Blender would install the wheel without the program's run bit, so it is taken out by hand."""
        platform, uv = self.installation.platform, self.installation.uv
        if platform.wheel_tag is None:
            raise BackendError(
                "Unflat needs Windows or Linux on an Intel or AMD processor, or a Mac with Apple silicon "
                f"and a Blender made for it; this is {platform.system} on {platform.machine}"
            )
        with zipfile.ZipFile(self.installation.wheel(f"uv-*{platform.wheel_tag}*.whl")) as wheel:
            member = next(name for name in wheel.namelist() if name.endswith(f"/scripts/{uv.name}"))
            uv.parent.mkdir(parents=True, exist_ok=True)
            with writing(uv), scratch_folder(uv.parent) as folder:
                draft = folder / uv.name
                with wheel.open(member) as packed, draft.open("wb") as unpacked:
                    while chunk := packed.read(UNZIP_CHUNK_BYTES):
                        unpacked.write(chunk)
                        yield Status("Preparing", 0.0)
                draft.chmod(0o755)
                draft.replace(uv)

    def check_needs(self, python: str) -> None:
        """What can be refused before anything is deleted or downloaded."""
        if self.installation.platform.system == "Windows" and not windows.has_visual_cpp(os.environ):
            raise BackendError(windows.VISUAL_CPP_ADVICE)
        if python and not (Path(python).is_absolute() and Path(python).is_file()):
            raise BackendError(f"There is no Python program at {python}. Correct or clear 'Use This Python'")

    def _check_python_version(self) -> None:
        settings = (self.installation.environment / "pyvenv.cfg").read_text("utf-8")
        found = re.search(r"^version(?:_info)? = (\d+\.\d+)", settings, re.MULTILINE)
        if found and found[1] not in PYTHONS:
            raise BackendError(
                f"Unflat needs Python {PYTHONS[0]} to {PYTHONS[-1]}, not {found[1]}. Correct or clear 'Use This Python'"
            )

    def _check_space(self) -> None:
        if self.installation.downloads.exists():  # resuming: much of the space is already taken by us
            return
        self.installation.home.mkdir(parents=True, exist_ok=True)
        needed = torch_build.size_for(self.installation.platform).disk
        free = shutil.disk_usage(self.installation.home).free / GIGABYTE
        if free < needed:
            raise BackendError(f"Unflat needs {needed:g} GB in {self.installation.home}, where {free:.1f} GB is free")


def _unfinished_download(output: str) -> str | None:
    """The name and size of the largest package that uv has started on and not finished."""
    finished = set(re.findall(r"Downloaded (\S+)", output))
    started = re.findall(r"Downloading (\S+)[^\n]*?\(([\d.]+)([MG])iB\)", output)
    megabytes = {name: float(size) * MEGABYTES_IN[unit] for name, size, unit in started if name not in finished}
    largest = max(megabytes, key=megabytes.__getitem__, default=None)
    return f"{largest.partition('-')[0]} ({megabytes[largest]:,.0f} MB)" if largest else None
