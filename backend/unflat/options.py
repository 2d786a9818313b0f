"""Every choice that the three doors share. Light to import, so that a wrong one is refused at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from unflat_models.base import Quality, UnflatError

from unflat.flags import Flag
from unflat.geometry.options import THICKNESS_RANGE, SceneOptions, require_in_picture, require_length, require_within
from unflat.lens import WIDEST_FOV, check_lens

MESH_FORMATS = ("glb", "obj", "ply", "stl", "html")
POINT_FORMATS = ("ply", "glb")
SPLAT_FORMATS = ("ply",)
DEPTH_FORMATS = ("npy", "exr", "png")
LENS_PANEL = "Lens (from EXIF or the model, unless given)"


class MapKind(StrEnum):
    DEPTH = "depth"
    SSI_LOW = "ssi-low"
    SSI_BOOSTED = "ssi-boosted"
    COLOUR = "colour"
    NORMALS = "normals"

    @property
    def formats(self) -> tuple[str, ...]:
        return ("png",) if self is MapKind.COLOUR else DEPTH_FORMATS


class SceneKind(StrEnum):
    MESH = "mesh"
    POINTS = "points"
    DISPLACED = "displaced"
    RELIEF = "relief"
    SPLATS = "splats"


class DepthKind(StrEnum):
    AUTO = "auto"
    METRES = "metres"
    MILLIMETRES = "millimetres"
    DISTANCE = "distance"  # of unknown scale and shift; grows away from the camera
    DISPARITY = "disparity"  # of unknown scale and shift; shrinks away from the camera


class Projection(StrEnum):
    AUTO = "auto"
    PERSPECTIVE = "perspective"
    EQUIRECTANGULAR = "equirectangular"
    CYLINDRICAL = "cylindrical"
    FISHEYE = "fisheye"


class PairSize(StrEnum):
    AUTO = "auto"
    FULL = "full"
    HALF = "half"  # each picture is squeezed, so that both fit the frame of one


@dataclass(frozen=True)
class Options(SceneOptions):
    """Each field is a keyword in Python and a field of an HTTP request; with a Flag, a command's option too."""

    model: Annotated[str, Flag("See 'unflat models'. auto takes the best installed.", "NAME_OR_FOLDER", "Depth")] = (
        "auto"
    )
    depth_kind: Annotated[DepthKind, Flag("What --depth holds; auto tells from the photo.", panel="Depth")] = (
        DepthKind.AUTO
    )
    whole_picture: Annotated[bool, Flag("Keep borders, and both halves of a side-by-side picture.")] = False
    pair: Annotated[PairSize, Flag("half stretches a side-by-side picture's squeezed halves back.")] = PairSize.AUTO
    device: Annotated[str, Flag("auto, cpu, cuda or mps.", "NAME", "Depth")] = "auto"
    fov: Annotated[float | None, Flag("Field of view across the upright photo.", "DEGREES", LENS_PANEL)] = None
    focal: Annotated[float | None, Flag("Focal length, 35 mm equivalent.", "MM", LENS_PANEL)] = None
    subject: Annotated[
        tuple[float, float] | None,
        Flag("Split off the object at this point, 0 to 1 from the top left.", "U V", commands=("mesh",)),
    ] = None
    solid: Annotated[bool, Flag("Close each object, or a cut-out, with a back.", commands=("mesh",))] = False
    thickness: Annotated[float, Flag("Of solids, against the estimated one.", "FACTOR", commands=("mesh",))] = 1.0
    objects_only: bool = False  # of a relief
    projection: Annotated[
        Projection, Flag("A photo, a 360° sphere, a sweep or a fisheye; auto tells them apart.", panel=LENS_PANEL)
    ] = Projection.AUTO

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("projection", self.projection, list(Projection))
        check_choice("pair", self.pair, list(PairSize))
        could_be_straight = self.projection in (Projection.AUTO, Projection.PERSPECTIVE)
        check_lens(self.fov, self.focal, WIDEST_FOV if could_be_straight else 360)
        if self.subject is not None:
            require_length("The subject", self.subject, "u, v")
            require_in_picture("The subject", self.subject)
        require_within("The thickness", self.thickness, THICKNESS_RANGE)
        if self.thickness != 1 and not self.solid:
            raise UnflatError("Only a solid has a thickness. Ask for one too (--solid).")
        check_choice("quality", self.quality, list(Quality))
        check_choice("depth kind", self.depth_kind, list(DepthKind))


def check_choice(what: str, given: str, choices: Sequence[str]) -> None:
    if given not in choices:
        raise UnflatError(f"There is no {what} called '{given}'. Choose from {', '.join(choices)}.")


def check_format(output: Path, formats: Sequence[str]) -> None:
    if output.suffix.lower().removeprefix(".") not in formats:
        raise UnflatError(f"Cannot write {output}: its name must end in .{' or .'.join(formats)}.")
