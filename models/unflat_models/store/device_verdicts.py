"""Whether each shipped network has agreed with the CPU on each device. A verdict lapses when its weights change."""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path

from unflat_models.store.catalogue import SELF_TEST_VERSION, verdict_path
from unflat_models.store.stage_files import SHIPPED, Stage

FILE_NAME = "devices"


def stored(device: str, stage: Stage) -> bool | None:
    return _verdicts(verdict_path(FILE_NAME)).get(_key(device, stage))


def store(device: str, stage: Stage, agrees: bool) -> None:
    path = verdict_path(FILE_NAME)
    _verdicts(path)[_key(device, stage)] = agrees
    with suppress(OSError):  # with a read-only cache, it holds until the process ends
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(_verdicts(path), indent=1))


def forget() -> None:
    _verdicts(verdict_path(FILE_NAME)).clear()
    with suppress(OSError):
        verdict_path(FILE_NAME).unlink()


@cache
def _verdicts(path: Path) -> dict[str, bool]:
    try:
        return dict(json.loads(path.read_text()))
    except (OSError, ValueError, TypeError):
        return {}


def _key(device: str, stage: Stage) -> str:
    return f"{device}; {stage} of {stage.file_in(SHIPPED).stat().st_mtime_ns}; test {SELF_TEST_VERSION}"
