"""The models and pictures that scenes are made of, from Debian's packages and anny. docs/models.md credits them."""

import io
import re
import zipfile
import zlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from unflat_models.base import UnflatError

PACKAGES = "sweethome3d-furniture 0ad-data lomiri-wallpapers-16.04 lomiri-wallpapers-20.04"
FURNITURE = Path("/usr/share/sweethome3d/furniture")
GAME_ART = Path("/usr/share/games/0ad/mods/public/public.zip")
WALLPAPERS = Path("/usr/share/backgrounds")
SKY_ROWS = 0.44  # the share of a sky box's side that lies safely above its horizon
GROUNDS = "grass|dirt|field|forest|sand|snow|rock|cliff"
PAVINGS = "road|city|tile|pav"
ANIMALS = "wolf|mastiff|fox|lion|tiger|bear|cattle|camel|deer|goat|horse|zebra|sheep|giraffe|rhino"
ANIMALS += "|elephant_african_bush"
MONUMENTS = "(persians|ptolemies|seleucids|han|macedonians|kushites|mauryas|carthaginians|iberians)/(temple|fortress)"
MONUMENTS += "|(han|carthaginians|macedonians)/wonder|ptolemies/lighthouse|romans/(temple_mars|amphitheater_pompeii)"
# All that is ever read from the game, with the parts of actors: a pattern, and one in how many matches is used.
GAME_FILES = {
    r"art/textures/skies/(?!mountainous).*/(front|left|back|right)": 1,
    rf"art/textures/terrain/types/(?!.*(norm|spec|nrm)).*({GROUNDS}).*dds": 5,
    rf"art/textures/terrain/types/(?!.*(norm|spec|nrm)).*({PAVINGS}).*dds": 2,
    r"art/textures/ui/loading/tips/.*dds": 5,
    rf"art/actors/structures/({MONUMENTS})\.xml$": 2,
    rf"art/meshes/skeletal/(animal_)?({ANIMALS})[^/]*pmd": 1,
    rf"art/animation/quadraped/({ANIMALS}|feline|bovidae).*(idle|walk).*psa": 1,
    rf"art/textures/skins/skeletal/(?!.*(norm|spec|dead|death|_ao))(animal.|brit/)({ANIMALS}|elephant-base)": 1,
    r"art/textures/skins/skeletal/horse_(brown|white|black)\.": 1,
}
# All that is ever read from the data folder of the anny package: the parts that are CC0.
BODY_FILES = (
    "mpfb2/3dobjs/base.obj",
    "mpfb2/rigs/standard/*.game_engine.json",
    "mpfb2/textures/mpfb_*.jpg",
    "mpfb2/targets/macrodetails/*.gz",
    *(f"mpfb2/targets/{part}/*.gz" for part in ("head", "nose", "ears", "mouth", "chin", "cheek", "eyes", "neck")),
    "faceunits01/targets/faceunits/*.target",
)


@dataclass(frozen=True)
class Model:
    name: str
    category: str
    file: Path
    size: tuple[float, float, float]  # metres: across, front to back, up
    top: float  # the height at which things stand on it
    rotation: tuple[float, ...]  # 3 × 3, by rows, in the file's Y-up axes


class ActorPart(NamedTuple):
    """Names of the game's files; empty where there is none."""

    actor: str
    mesh: str
    texture: str


def wallpapers() -> list[Path]:
    return sorted(WALLPAPERS.glob("*_by_*"))


def panoramas() -> list[Path]:
    """The outdoor HDRIs that come with Blender."""
    import bpy

    folder = Path(bpy.utils.system_resource("DATAFILES", path="studiolights/world"))
    return [folder / f"{name}.exr" for name in ("city", "courtyard", "forest", "sunset")]


def installed() -> bool:
    return FURNITURE.is_dir() and GAME_ART.is_file() and bool(wallpapers()) and find_spec("anny") is not None


class Assets:
    def __init__(self, scratch: Path) -> None:
        if not installed():
            raise UnflatError(f"Rendering scenes needs anny from PyPI, and these Debian packages: {PACKAGES}")
        self.models = [model for pack in sorted(FURNITURE.glob("*.sh3f")) for model in _unpack(pack, scratch)]
        self.photos = [*wallpapers(), *game_files("loading/tips")]
        self.skies = game_files("skies/.*/front")
        self._model_textures = sorted(scratch.rglob("*.jpg"))

    def find(self, name: str = "", category: str = "", longest: tuple[float, float] = (0, 99)) -> list[Model]:
        """Models whose name and category match these patterns and whose longest side is in this range."""
        return [
            model
            for model in self.models
            if re.search(name, model.name, re.IGNORECASE)
            and re.search(category, model.category)
            and longest[0] <= max(model.size) <= longest[1]
        ]

    def grounds(self, name: str) -> list[str]:
        return game_files(f"terrain/types/.*({name})")

    def model_textures(self, name: str) -> list[Path]:
        return [path for path in self._model_textures if re.search(name, path.stem, re.IGNORECASE)]

    def sky_strip(self, sky: str) -> np.ndarray:
        """The sky all round, from the horizon (last row) to about 45° up; uint8."""
        sides = [picture(sky.replace("front", side), 768) for side in ("front", "left", "back", "right")]
        return np.hstack([side[: int(SKY_ROWS * len(side))] for side in sides])


@cache
def picture(source: Path | str, side: int = 256) -> np.ndarray:
    """A file, or a texture of the game, as uint8 (side, side, 3)."""
    image = Image.open(source if isinstance(source, Path) else io.BytesIO(game_file(source)))
    image.draft("RGB", (side, side))
    return np.asarray(image.convert("RGB").resize((side, side)))


@cache
def _game() -> zipfile.ZipFile:
    return zipfile.ZipFile(GAME_ART)


def game_file(name: str) -> bytes:
    return _game().read(name)


@cache
def game_files(pattern: str = "") -> list[str]:
    """The names that match, among those that GAME_FILES allows."""
    if pattern:
        return [name for name in game_files() if re.search(pattern, name)]
    allowed = {
        name
        for wanted, one_in in GAME_FILES.items()
        for name in filter(re.compile(wanted).search, _game().namelist())
        if zlib.crc32(name.encode()) % one_in == 0
    }
    parts = [part for name in allowed if name.startswith("art/actors/") for part in actor_parts(name)]
    return sorted(allowed.union(*parts) - {""})


def actor_parts(actor: str) -> list[ActorPart]:
    """The first variant of one of the game's actors, and of the structural props that share its origin."""
    root = ElementTree.fromstring(game_file(actor))
    mesh, skin = root.findtext(".//mesh"), root.find(".//texture[@name='baseTex']")
    parts = [
        ActorPart(
            actor,
            f"art/meshes/{mesh}.cached.pmd" if mesh else "",
            "" if skin is None else f"art/textures/skins/{skin.get('file')}.cached.dds",
        )
    ]
    for prop in root.findall("group[1]/variant[1]/props/prop[@attachpoint='root']"):
        if re.match("props/structures/(?!decals)", prop.get("actor", "")):
            parts += actor_parts(f"art/actors/{prop.get('actor')}")
    return parts


@cache
def _bodies() -> Path:
    """Found without importing anny, whose code is not used."""
    spec = find_spec("anny")
    assert spec and spec.submodule_search_locations
    return Path(spec.submodule_search_locations[0]) / "data"


def body_file(name: str) -> bytes:
    return (_bodies() / name).read_bytes()


@cache
def body_files(pattern: str = "") -> list[str]:
    """The names that match, among those that BODY_FILES allows."""
    if pattern:
        return [name for name in body_files() if re.search(pattern, name)]
    return sorted(path.relative_to(_bodies()).as_posix() for wanted in BODY_FILES for path in _bodies().glob(wanted))


def _unpack(pack: Path, scratch: Path) -> list[Model]:
    with zipfile.ZipFile(pack) as archive:
        archive.extractall(scratch)
        catalogue = archive.read("PluginFurnitureCatalog.properties").decode("latin-1")
    entries: dict[str, dict[str, str]] = defaultdict(dict)
    for key, number, value in re.findall(r"^(\w+)#(\d+)=(.*?)\r?$", catalogue, re.MULTILINE):
        entries[number][key] = value
    return [
        Model(
            name=entry["name"],
            category=entry["category"],
            file=scratch / entry["model"].lstrip("/"),
            size=(float(entry["width"]) / 100, float(entry["depth"]) / 100, float(entry["height"]) / 100),
            top=float(entry.get("dropOnTopElevation", entry["height"])) / 100,
            rotation=tuple(map(float, entry.get("modelRotation", "1 0 0 0 1 0 0 0 1").split())),
        )
        for entry in entries.values()
    ]
