"""Pinned files from the Hugging Face hub. They live in the hub's own cache, which HF_HOME moves."""

import hashlib
import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import constants

from unflat_models.base import Progress, UnflatError, silent


@dataclass(frozen=True)
class HubFile:
    title: str
    repository: str
    filename: str
    revision: str
    sha256: str
    size_bytes: int

    @property
    def path(self) -> Path:
        """Where the file is once downloaded. Asking the hub's client would cost a slow import on every start."""
        folder = "models--" + self.repository.replace("/", "--")
        return Path(constants.HF_HUB_CACHE) / folder / "snapshots" / self.revision / self.filename

    def fetch(self, progress: Progress = silent) -> Path:
        """The file, downloaded and checked if it is not there yet."""
        if not self.path.is_file():
            self._download(progress)
            if self.remove_if_damaged():
                raise UnflatError(f"The download of {self.title} does not match its checksum. Try again.")
        return self.path

    def remove_if_damaged(self) -> bool:
        """Whether the file was there with a wrong checksum, and is now gone."""
        if not self.path.is_file():
            return False
        with self.path.open("rb") as file:
            damaged = hashlib.file_digest(file, "sha256").hexdigest() != self.sha256
        if damaged:
            self.remove()
        return damaged

    def remove(self) -> None:
        """Delete our revision. Other programs' revisions in the same cache stay."""
        from huggingface_hub import scan_cache_dir

        if self.path.is_file():
            scan_cache_dir(constants.HF_HUB_CACHE).delete_revisions(self.revision).execute()
        if self.path.is_file():  # the client only logs a refusal
            raise UnflatError(f"{self.title} could not be removed. Close other programs that use it, and try again.")

    def _download(self, progress: Progress) -> None:
        from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
        from tqdm import tqdm

        step = f"Downloading {self.title} ({self.size_bytes / 1e6:.0f} MB)"
        cancellations: list[Exception] = []

        class Reporter(tqdm):
            def __init__(bar, *args: Any, initial: int = 0, **kwargs: Any) -> None:
                super().__init__(initial=initial, file=io.StringIO())

            def update(bar, n: float | None = 1) -> None:
                bar.n += n or 0
                try:
                    progress(step, min(bar.n / self.size_bytes, 1.0))
                except Exception as cancellation:
                    cancellations.append(cancellation)
                    raise

        progress(step, 0.0)
        source: dict[str, Any] = {"repo_id": self.repository, "filename": self.filename, "revision": self.revision}
        try:
            with _plain_client():
                # With no connection this fails at once, where the download would go on trying for half a minute.
                get_hf_file_metadata(hf_hub_url(**source), token=False)
                hf_hub_download(**source, token=False, tqdm_class=Reporter)
        except Exception as error:  # the client passes on the errors of whichever transport it used
            if cancellations:
                raise cancellations[0] from None
            raise UnflatError(f"Could not download {self.title}: {_cause(error)}") from error
        # The client never resumes or clears what a killed download left.
        for leftover in self.path.parents[2].glob(f"blobs/{self.sha256}*.incomplete"):
            leftover.unlink(missing_ok=True)


@contextmanager
def _plain_client() -> Iterator[None]:
    client_log = logging.getLogger("huggingface_hub")
    level, is_xet_off = client_log.level, constants.HF_HUB_DISABLE_XET
    client_log.setLevel(logging.ERROR)  # it warns at length of every retry, and asks for a token
    constants.HF_HUB_DISABLE_XET = True  # Xet reports progress by a native callback, which is no place to cancel from
    try:
        yield
    finally:
        client_log.setLevel(level)
        constants.HF_HUB_DISABLE_XET = is_xet_off


def _cause(error: Exception) -> str:
    if constants.HF_HUB_OFFLINE:
        return "online access is switched off."
    if isinstance(error, OSError) and error.errno and error.strerror:
        return f"{error.strerror.lower()} ({constants.HF_HUB_CACHE})."
    return "the model hub did not send it. Check the internet connection and try again."


DINOV2_SMALL = HubFile(
    "DINOv2 Small",
    "facebook/dinov2-small",
    "model.safetensors",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    88_249_960,
)
DINOV2_BASE = HubFile(
    "DINOv2 Base",
    "facebook/dinov2-base",
    "model.safetensors",
    "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    "d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
    346_345_912,
)
RESNET18 = HubFile(
    "ResNet-18",
    "timm/resnet18.a1_in1k",
    "model.safetensors",
    "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
    46_807_446,
)
SAM_TINY = HubFile(
    "SAM 2.1 Tiny",
    "facebook/sam2.1-hiera-tiny",
    "model.safetensors",
    "de431c4043854a71d8101e17995dfe596bf101a5",
    "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
    155_908_064,
)
BACKBONES = (DINOV2_SMALL, DINOV2_BASE)  # frozen, under the shipped networks
