"""`unflat render`, `train` and `evaluate`: for those who make models."""

import json
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer
from unflat_models.base import Quality, UnflatError
from unflat_models.store.stage_files import Stage

from unflat.cli import terminal
from unflat.failures import printable

Data = Annotated[list[Path], typer.Argument(help="Folders of frames in the RGB-D layout.", show_default=False)]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N or mps.")]


def render(
    folder: Annotated[Path, typer.Argument(help="Where the frames go.")],
    scenes: Annotated[int, typer.Option(min=1, help="How many scenes, of up to 8 frames each.")] = 1000,
    first: Annotated[int, typer.Option(min=0, help="The first scene's number, which is its seed.")] = 0,
    pixels: Annotated[int, typer.Option(min=4096, max=16_000_000, help="In each frame.")] = 120_000,
    threads: Annotated[int, typer.Option(min=0, max=1024, help="0 uses every core.")] = 0,
    samples: Annotated[int, typer.Option(min=1, max=1024, help="In each pixel. More give smoother outlines.")] = 1,
    sphere_width: Annotated[
        int, typer.Option(min=0, max=8192, help="Also render each scene all round, this many pixels wide.")
    ] = 0,
    cutouts: Annotated[
        bool,
        typer.Option("--cutouts", help="In place of frames, one RGBA picture of hair, fur or a plant for each scene."),
    ] = False,
    shapes: Annotated[
        bool, typer.Option("--shapes", help="In place of frames, one whole model, person or animal for each scene.")
    ] = False,
) -> None:
    """Render random scenes with their true depth, to train on. Run it again to go on where it stopped."""
    if find_spec("bpy") is None:
        raise UnflatError('Rendering scenes needs Blender\'s Python module: pip install ".[render]", on Python 3.11.')
    from unflat_models.training.scenes.figures.cutouts import render_cutouts
    from unflat_models.training.scenes.generate import RenderOptions, generate
    from unflat_models.training.scenes.whole_shapes import write_shapes

    numbers = range(first, first + scenes)
    with terminal.progress_display() as progress:
        if cutouts:
            render_cutouts(folder.resolve(), numbers, threads, progress)
        elif shapes:
            write_shapes(folder.resolve(), numbers, progress)
        else:
            generate(folder.resolve(), numbers, RenderOptions(pixels, samples, threads, sphere_width), progress)


def train(
    data: Data,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for weights and checkpoints.")],
    stage: Annotated[list[Stage] | None, typer.Option(help="Train only these networks. Default: all.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Of each stage. Default: as for the shipped model.")] = None,
    batch: Annotated[int | None, typer.Option(min=1, help="Pictures a step, in each process.")] = None,
    rate: Annotated[float | None, typer.Option(min=0, help="The highest learning rate.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    save_every: Annotated[int, typer.Option(min=1, help="Steps between checkpoints.")] = 100,
    workers: Annotated[int, typer.Option(min=0, help="Processes that prepare batches.")] = 0,
    ordinal_loss: Annotated[bool, typer.Option(help="Use the sparse ordinal loss.")] = True,
    high_input: Annotated[bool, typer.Option(help="Give the SI network the high-resolution estimate.")] = True,
    by_frame: Annotated[bool, typer.Option(help="Draw each frame equally often, not each data set.")] = False,
    fine_tune: Annotated[bool, typer.Option(help="Begin with the shipped weights, not with random ones.")] = False,
    device: Device = "auto",
) -> None:
    """Train the built-in model's networks. Run it again to go on from the last checkpoint."""
    from unflat_models.training.train import train as train_stages

    def report(stage: Stage, step: int, losses: dict[str, float]) -> None:
        print(stage, f"step {step}:", ", ".join(f"{name} {value:.4f}" for name, value in losses.items()), flush=True)

    given = {"steps": steps, "batch": batch, "rate": rate, "seed": seed, "save_every": save_every, "workers": workers}
    changes = {name: value for name, value in given.items() if value is not None}
    stages = [each for each in Stage if each in (stage or Stage)]
    train_stages(
        data, output, stages, report, device, ordinal_loss, high_input, by_frame, fine_tunes=fine_tune, **changes
    )


def evaluate(
    data: Data,
    model: Annotated[str, typer.Option(help="A model's name, or a folder.")] = "auto",
    quality: Quality = Quality.STANDARD,
    known_lens: Annotated[bool, typer.Option(help="Tell the model each frame's true lens.")] = False,
    noise: Annotated[float, typer.Option(min=0, help="Add Gaussian noise of this many levels in 255.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")] = False,
    device: Device = "auto",
) -> None:
    """Measure a model against true depth, by the paper's metrics."""
    from unflat_models import estimator
    from unflat_models.training.evaluate import evaluate as evaluate_views

    estimate = partial(estimator.estimate, model=model, quality=quality, device=device)
    with terminal.progress_display() as progress:
        results = evaluate_views(data, estimate, known_lens, noise, progress)
    if as_json:
        print(json.dumps({str(folder): figures for folder, figures in results.items()}, indent=2))
        return
    names = list(dict.fromkeys(name for figures in results.values() for name in figures))
    print("| data set |", " | ".join(names), "|\n|" + "---|" * (len(names) + 1))
    for folder, figures in results.items():
        cells = (f"{figures[name]:.4g}" if name in figures else "" for name in names)
        print(f"| {printable(folder.name)} |", " | ".join(cells), "|")
