"""`unflat models`: list, download and remove."""

from typing import Annotated

import typer

from unflat.cli import terminal

app = typer.Typer()


@app.callback(invoke_without_command=True)
def _models(context: typer.Context) -> None:
    """List, download and remove depth models."""
    if context.invoked_subcommand is None:
        list_models()


@app.command("list")
def list_models() -> None:
    """Show each model with its size, its licence and whether it is installed."""
    from rich.console import Console
    from rich.table import Table
    from unflat_models.store import catalogue

    table = Table("Name", "Model", "Size", "Licence", "State", box=None)
    table.columns[0].no_wrap = True
    for model in catalogue.models():
        state = model.problem or ("installed" if model.installed else "not installed")
        table.add_row(model.name, model.title, f"{model.size_bytes / 1e6:.0f} MB", model.licence, state)
    Console(markup=False).print(table)


@app.command()
def download(
    name: Annotated[
        str, typer.Argument(help="A name from the list; else the one that suits the device.")
    ] = "recommended",
    device: Annotated[str, typer.Option(metavar="NAME", help="auto, cpu, cuda or mps.")] = "auto",
) -> None:
    """Download a model and test it."""
    from unflat_models import manager

    with terminal.progress_display() as progress:
        installed = manager.download(name, progress, device)
    typer.echo(f"{installed} is ready.")


@app.command()
def remove(name: Annotated[str, typer.Argument(help="A name from the list.")]) -> None:
    """Delete a downloaded model."""
    from unflat_models import manager

    manager.remove(name)
    typer.echo(f"{name} is removed.")
