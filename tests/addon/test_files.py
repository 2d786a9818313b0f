"""Deleting and scratch folders, with Windows' ways imitated."""

import errno
import itertools
from pathlib import Path, PureWindowsPath

import pytest


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "environment").mkdir()
    (tmp_path / "environment" / "torch.dll").touch()
    return tmp_path / "environment"


@pytest.fixture
def refuse(monkeypatch):
    """Makes a method of Path fail this many times before it works."""

    def patch(method, code, times):
        real, calls = getattr(Path, method), itertools.count()

        def stand_in(path):
            if next(calls) < times:
                raise OSError(code, "In use", str(path))
            real(path)

        monkeypatch.setattr(Path, method, stand_in)

    return patch


@pytest.mark.parametrize(("method", "code"), [("unlink", errno.EACCES), ("rmdir", errno.ENOTEMPTY)])
def test_deleting_waits_for_a_file_in_use_without_blocking(addon, folder, refuse, method, code):
    job = addon("backend.jobs").Job(addon("backend.files").delete([folder]))
    refuse(method, code, times=5)
    assert not any(job.poll() for _ in range(5))
    job.result()
    assert not folder.exists()


def test_deleting_gives_up_on_a_file_that_stays_in_use(addon, folder, refuse, monkeypatch):
    monkeypatch.setattr(addon("backend.files"), "IN_USE_SECONDS", 0.05)
    refuse("unlink", errno.EACCES, times=1000)
    with pytest.raises(PermissionError):
        addon("backend.jobs").Job(addon("backend.files").delete([folder])).result()


@pytest.mark.parametrize(
    ("path", "long"),
    [
        (r"C:\Users\Zoë\..\Unflat", r"\\?\C:\Users\Unflat"),
        (r"\\studio\share\Unflat", r"\\?\UNC\studio\share\Unflat"),
        (r"\\?\C:\Unflat", r"\\?\C:\Unflat"),
    ],
)
def test_windows_paths_are_freed_from_the_length_limit(addon, path, long):
    assert addon("backend.platforms").Platform("Windows", "amd64").long_path(PureWindowsPath(path)) == long


def test_a_scratch_folder_has_the_rights_of_any_other_and_goes_away(addon, folder):
    with addon("backend.scratch").scratch_folder(folder.parent) as scratch:
        assert scratch.stat().st_mode == folder.stat().st_mode
        (scratch / "draft").touch()
    assert not scratch.exists()
