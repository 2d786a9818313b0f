"""Where an installed backend lies, and whether it is the one that this add-on carries."""

import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from pathlib import Path

from .jobs import BackendError
from .platforms import Platform
from .scratch import scratch_folder, writing

CONSTRAINTS = Path(__file__).with_name("constraints.txt")


class State(Enum):
    MISSING = auto()
    UNFINISHED = auto()  # cancelled or failed part-way, or the Python that it was made from is gone
    OUTDATED = auto()
    READY = auto()


@dataclass(frozen=True)
class Installation:
    home: Path
    bundle: Path  # the wheels that came in the add-on's zip
    platform: Platform

    @property
    def environment(self) -> Path:
        return self.home / "environment"

    @property
    def python(self) -> Path:
        return self.platform.python_in(self.environment)

    @property
    def uv(self) -> Path:
        return self.home / "installer" / self.platform.program("uv")

    @property
    def downloads(self) -> Path:
        return self.home / "downloads"

    @property
    def pythons(self) -> Path:
        return self.home / "pythons"

    @property
    def models(self) -> Path:
        return self.home / "models"

    @property
    def record(self) -> Path:
        """Written last, so that it vouches for a whole installation."""
        return self.home / "installed.json"

    @property
    def folders(self) -> list[Path]:
        """All that set-up makes, and so all that Remove deletes."""
        return [self.environment, self.uv.parent, self.downloads, self.pythons, self.models]

    def command(self) -> list[str]:
        return [str(self.python), "-I", "-X", "utf8", "-u", "-m", "unflat"]

    def variables(self, environ: Mapping[str, str] = os.environ) -> dict[str, str]:
        """Keeps the models beside the backend, so that Remove frees them, unless the user has chosen a place."""
        return {} if "HF_HOME" in environ else {"HF_HOME": str(self.models)}

    def wheel(self, pattern: str) -> Path:
        for path in self.bundle.glob(pattern):
            return path
        raise BackendError("This copy of the add-on lacks its backend. Install the whole unflat zip")

    def state(self) -> State:
        installed = self._installed_build()
        if installed is None or not self._has_python():
            return State.UNFINISHED if self.uv.exists() or self.environment.exists() else State.MISSING
        return State.READY if not self.bundle.exists() or installed == self._bundled_build() else State.OUTDATED

    def mark_ready(self) -> None:
        with writing(self.record), scratch_folder(self.home) as folder:
            (folder / "record").write_text(json.dumps({"build": self._bundled_build()}), "utf-8")
            (folder / "record").replace(self.record)

    def base_python_folder(self) -> Path | None:
        """The folder of the Python that the environment was made from, and still needs."""
        try:
            lines = (self.environment / "pyvenv.cfg").read_text("utf-8").splitlines()
        except OSError:
            return None
        return next((Path(line.partition("=")[2].strip()) for line in lines if line.startswith("home")), None)

    def _has_python(self) -> bool:
        base = self.base_python_folder()
        return self.python.exists() and base is not None and base.exists()

    def _installed_build(self) -> str | None:
        try:
            return json.loads(self.record.read_text("utf-8"))["build"]
        except (OSError, ValueError, KeyError):
            return None

    def _bundled_build(self) -> str:
        wheel = self.wheel("unflat-*.whl")
        return _build_name(wheel, wheel.stat().st_mtime_ns, CONSTRAINTS)


@cache
def _build_name(wheel: Path, modified_ns: int, constraints: Path) -> str:
    """The version and a checksum of the contents, so that a rebuilt wheel or a changed pin counts as new."""
    with zipfile.ZipFile(wheel) as archive:
        contents = repr([(member.filename, member.CRC) for member in archive.infolist()])
    contents += constraints.read_text("utf-8")
    return f"{wheel.name.split('-')[1]}+{zlib.crc32(contents.encode()):08x}"
