"""`unflat mesh`, `unflat points`, `unflat splats` and `unflat depth`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from unflat.cli import terminal
from unflat.cli.groups import with_groups
from unflat.failures import printable
from unflat.options import MESH_FORMATS, POINT_FORMATS, SPLAT_FORMATS, MapKind, Options

if TYPE_CHECKING:
    from unflat.run import Run


@dataclass
class Files:
    photos: Annotated[list[Path], Argument(metavar="PHOTO", help="Photos, or folders of them.", readable=False)]
    out: Annotated[str, Option("--out", "--output", "-o", metavar="OUT", help="A file; for several photos, a folder.")]
    overwrite: Annotated[bool, Option("--overwrite", help="Replace existing files.")] = False
    depth: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Your own depth, from any tool: a picture, .npy, .npz, .exr, .pfm or .tif.",
            rich_help_panel="Depth",
        ),
    ] = None


CleanPlate = Annotated[
    Path | None, Option(metavar="FILE", help="The same view without its foreground, for the hidden layer.")
]


def _format(formats: Sequence[str]) -> Any:
    return Option("--format", metavar="|".join(formats), help=f"For outputs in a folder; {formats[0]} unless given.")


@with_groups
def mesh(
    files: Files,
    options: Options,
    file_format: Annotated[str | None, _format(MESH_FORMATS)] = None,
    layers: Annotated[
        str | None, Option(metavar="LIST", help="The layers to write, such as surface,subject,fill,sky,shell.")
    ] = None,
    clean_plate: CleanPlate = None,
    masks: Annotated[
        list[Path] | None,
        Option("--mask", metavar="FILE", help="Split off what is white in this picture. Repeat it for more objects."),
    ] = None,
    relief: Annotated[bool, Option("--relief", help="Make a solid relief for 3D printing.")] = False,
    relief_width_mm: Annotated[
        float | None,
        Option("--relief-width", metavar="MM", help=f"Make a relief this wide; else {Options.relief_width_mm:g} mm."),
    ] = None,
    prop: Annotated[bool, Option("--prop", help="Write the objects alone, standing on the origin.")] = False,
    prop_height: Annotated[float | None, Option(metavar="METRES", help="Write a prop that is this high.")] = None,
) -> None:
    """Make a textured mesh: .glb with the camera, .obj, .ply, .stl, or a web page as .html."""
    names = None if layers is None else [name.strip() for name in layers.split(",")]
    is_relief = relief or relief_width_mm is not None
    if relief_width_mm is not None:
        options = replace(options, relief_width_mm=relief_width_mm)

    def verb(run: "Run", photo: Path, output: Path) -> None:
        from unflat.export import model_viewer

        scene = run.mesh(photo, output, names, is_relief, prop, prop_height)
        if output.suffix.lower() == ".glb" and scene.has_camera and not is_relief:
            terminal.say(f"To open {output.name} as the photo in <model-viewer>: {model_viewer.attributes(scene)}")

    _for_each_photo(files, file_format, MESH_FORMATS, options, verb, clean_plate, masks or ())


@with_groups
def points(
    files: Files,
    options: Options,
    file_format: Annotated[str | None, _format(POINT_FORMATS)] = None,
) -> None:
    """Make a coloured point cloud: .ply or .glb."""
    _for_each_photo(files, file_format, POINT_FORMATS, options, lambda run, photo, output: run.points(photo, output))


@with_groups
def splats(files: Files, options: Options, clean_plate: CleanPlate = None) -> None:
    """Make Gaussian splats of the whole scene, with what is hidden and the sky: .ply."""
    _for_each_photo(files, None, SPLAT_FORMATS, options, lambda run, photo, out: run.splats(photo, out), clean_plate)


@with_groups
def depth(
    files: Files,
    options: Options,
    file_format: Annotated[str | None, _format(MapKind.DEPTH.formats)] = None,
    kind: Annotated[MapKind, Option("--map", help="What to write.")] = MapKind.DEPTH,
) -> None:
    """Make a depth map, with the camera in a .json beside it: .npy, .exr or .png."""
    _for_each_photo(files, file_format, kind.formats, options, lambda run, photo, out: run.depth(photo, out, kind))


def _for_each_photo(
    files: Files,
    chosen_format: str | None,
    formats: Sequence[str],
    options: Options,
    verb: Callable[["Run", Path, Path], object],
    clean_plate: Path | None = None,
    masks: Sequence[Path] = (),
) -> None:
    """One bad photo does not stop the rest."""
    from unflat_models.estimator import ModelUnavailable

    from unflat.cli.batch import pair_up
    from unflat.run import Run

    outputs = pair_up(files.photos, files.out, chosen_format, formats)
    run = Run(
        list(outputs), options, overwrite=files.overwrite, depth=files.depth, clean_plate=clean_plate, masks=masks
    )
    has_failed = False
    for number, (photo, output) in enumerate(outputs.items(), 1):
        is_batch = len(outputs) > 1
        try:
            with terminal.progress_display(f"{photo.name} ({number}/{len(outputs)})" if is_batch else "") as progress:
                run.progress = progress
                verb(run, photo, output)
        except ModelUnavailable:
            raise  # it would be the same for every photo
        except Exception as error:
            terminal.report(error, subject=photo.name if is_batch else "")
            has_failed = True
        else:
            typer.echo(printable(str(output)))
    raise typer.Exit(int(has_failed))
