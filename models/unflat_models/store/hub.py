"""Pinned files from the Hugging Face hub. They live in the hub's own cache, which HF_HOME moves."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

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
        return self.path

    def is_damaged(self) -> bool:
        """A file that cannot be read just now may well be whole."""
        try:
            return not self._matches(self.path)
        except OSError:
            return False

    def remove_if_damaged(self) -> None:
        if self.is_damaged():
            self.remove()

    def remove(self) -> None:
        """Delete our revision. Other programs' revisions in the same cache stay."""
        from huggingface_hub import scan_cache_dir

        if self.path.is_file():
            scan_cache_dir(constants.HF_HUB_CACHE).delete_revisions(self.revision).execute()
        if self.path.is_file():  # the client only logs a refusal
            raise UnflatError(f"{self.title} could not be removed. Close other programs that use it, and try again.")

    def _matches(self, path: Path) -> bool:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256

    def _download(self, progress: Progress) -> None:
        """What an earlier try has left, even a killed one, is carried on."""
        from filelock import FileLock
        from huggingface_hub import hf_hub_url

        from unflat_models.store.downloading import DownloadFailed, download

        step = f"Downloading {self.title} ({self.size_bytes / 1e6:.0f} MB)"
        url = hf_hub_url(self.repository, self.filename, revision=self.revision)
        part = self.path.parents[2] / "blobs" / f"{self.sha256}.incomplete"
        progress(step, 0.0)
        try:
            for folder in (part.parent, self.path.parent):
                folder.mkdir(parents=True, exist_ok=True)
            with FileLock(part.with_suffix(".lock")):  # two Blenders may ask at once
                if not self.path.is_file():
                    download(url, part, lambda size: progress(step, min(size / self.size_bytes, 1.0)))
                    self._install(part)
        except DownloadFailed as error:
            raise UnflatError(f"Could not download {self.title}: {error}") from error
        except OSError as error:
            raise UnflatError(f"Could not download {self.title}: {error.strerror} ({part.parent}).") from error

    def _install(self, part: Path) -> None:
        if not self._matches(part):
            part.unlink()
            raise UnflatError(f"The download of {self.title} does not match its checksum. Try again.")
        part.replace(self.path)  # the cache holds plain files too, as it does wherever there are no links
        for leftover in part.parent.glob(f"{self.sha256}.*.incomplete"):  # of the hub's own client
            leftover.unlink(missing_ok=True)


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
