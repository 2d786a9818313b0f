"""What the backend answers, typed. docs/http-api.md describes each field and array."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, TypeVar

from .picks import Pick, from_result

if TYPE_CHECKING:  # too slow for enabling the add-on
    from numpy import ndarray

Record = TypeVar("Record")
Manifest = Mapping[str, Any]
Arrays = Mapping[str, "ndarray"]


@dataclass(frozen=True)
class Texture:
    data: bytes  # a JPEG or PNG file
    has_alpha: bool
    is_picture: bool  # the photo itself, which layers share
    unblended: bytes | None = None  # a PNG to show in its place where nothing can be blended


@dataclass(frozen=True)
class Camera:
    width: int
    height: int
    fov_x_degrees: float
    to_world: list[list[float]]


@dataclass(frozen=True)
class Panorama:
    projection: str
    degrees: float  # across
    top: float  # the latitudes of its edges, in degrees
    bottom: float
    width: int
    height: int
    to_world: list[list[float]]  # the result's camera is an ordinary one that stands at its centre


@dataclass(frozen=True)
class Layer:
    role: str  # in capitals
    number: int | None  # of the picked object that it belongs to
    vertices: "ndarray"
    faces: "ndarray"
    uv: "ndarray"
    texture: Texture


@dataclass(frozen=True)
class Points:
    positions: "ndarray"
    colours: "ndarray"
    normals: "ndarray"
    radii: "ndarray"
    uv: "ndarray"
    depths: "ndarray"
    objects: "ndarray"


@dataclass(frozen=True)
class SceneResult:
    """Lengths are in metres."""

    kind: str
    camera: Camera
    window: list[float]  # the part of the camera's frame that lies inside any border
    fov_from: str
    focal_35mm: float
    picture: Texture
    estimate: bytes
    is_renewable: bool  # whether a higher quality can estimate its depth again
    depth_map: "ndarray"  # inverse depth scaled to 0..1, for painting on
    sky: "ndarray"
    unpainted_depth_map: "ndarray"  # these two are sent only after a removal
    unpainted_sky: "ndarray"
    retouched: "ndarray | None"  # bool: where the picture was painted on since the last build
    removed: "ndarray | None"  # the same, for what was removed
    picks: list[Pick]
    layers: tuple[Layer, ...]  # of a mesh
    points: Points | None
    splats: bytes  # a PLY file; else empty
    depth: "ndarray | None"  # of a displaced grid
    clean_plate: bytes  # without its metadata; empty if there is none
    subject_distance: float
    covered_move: float  # how far a camera can leave the photo's before a hole shows; 0 if unknown
    risks: list[float]  # left, down, right and up: how much a move uncovers; 0 if unknown
    notes: list[str]
    panorama: Panorama | None
    light: bytes  # a Radiance file with the whole range of an EXR or HDR sphere; else empty


@dataclass(frozen=True)
class Model:
    name: str
    title: str
    size_bytes: int
    licence: str
    installed: bool
    problem: str | None
    removable: bool


@dataclass(frozen=True)
class ModelReport:
    device: str
    models: list[Model]
    notes: list[str]


def scene_result(manifest: Manifest, arrays: Arrays) -> SceneResult:
    def texture(entry: Manifest) -> Texture:
        unblended = arrays[entry["unblended"]].tobytes() if "unblended" in entry else None
        return Texture(arrays[entry["array"]].tobytes(), entry["has_alpha"], entry["array"] == "picture", unblended)

    def layer(entry: Manifest) -> Layer:
        vertices, faces, uv = (arrays[f"{entry['name']}.{part}"] for part in ("vertices", "faces", "uv"))
        return Layer(entry["role"].upper(), entry["number"], vertices, faces, uv, texture(entry["texture"]))

    return SceneResult(
        kind=manifest["kind"],
        camera=_record(Camera, manifest["camera"]),
        window=manifest["window"],
        fov_from=manifest["fov_from"],
        focal_35mm=manifest["focal_35mm"],
        picture=texture(manifest["picture"]),
        estimate=arrays["estimate"].tobytes(),
        is_renewable=manifest["is_renewable"],
        depth_map=arrays["inverse_depth"],
        sky=arrays["sky"],
        unpainted_depth_map=arrays.get("unpainted.inverse_depth", arrays["inverse_depth"]),
        unpainted_sky=arrays.get("unpainted.sky", arrays["sky"]),
        retouched=arrays.get("retouched"),
        removed=arrays.get("removed"),
        picks=from_result(manifest.get("picks", ()), arrays),
        layers=tuple(layer(entry) for entry in manifest["layers"]),
        points=_record(Points, arrays) if "positions" in arrays else None,
        splats=arrays["splats"].tobytes() if "splats" in arrays else b"",
        depth=arrays.get("depth"),
        clean_plate=arrays["clean_plate"].tobytes() if "clean_plate" in arrays else b"",
        subject_distance=manifest["subject_distance"],
        covered_move=manifest.get("covered_move", 0) * manifest["subject_distance"],
        risks=manifest.get("risks") or [0, 0, 0, 0],
        notes=manifest["notes"],
        panorama=_record(Panorama, manifest["panorama"]) if "panorama" in manifest else None,
        light=arrays["light"].tobytes() if "light" in arrays else b"",
    )


def model_report(manifest: Manifest) -> ModelReport:
    return ModelReport(manifest["device"], [_record(Model, model) for model in manifest["models"]], manifest["notes"])


def _record(cls: type[Record], values: Mapping[str, Any]) -> Record:
    """Takes the fields that the class has, since a newer backend may send more."""
    return cls(**{field.name: values[field.name] for field in fields(cls)})  # type: ignore[arg-type]
