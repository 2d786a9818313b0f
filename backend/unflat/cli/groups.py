"""Options that several commands share, declared once as the fields of a dataclass. Typer has nothing for this."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from functools import wraps
from typing import Annotated, Any, get_args

import typer

from unflat.flags import Flag


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Typer sees the fields of each dataclass parameter in its place, and the command gets them as that dataclass."""
    own = inspect.signature(command).parameters
    kinds = {name: own[name].annotation for name in own if is_dataclass(own[name].annotation)}
    groups = {name: list(_parameters(kind, command.__name__)) for name, kind in kinds.items()}

    @wraps(command)
    def gathered(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = kinds[name](**{field.name: given.pop(field.name) for field in group})
        command(**given)

    spread = [each for name in own for each in groups.get(name, [own[name]])]
    vars(gathered)["__signature__"] = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in spread])
    gathered.__annotations__ = {each.name: each.annotation for each in spread}
    return gathered


def _parameters(group: type, command: str) -> Iterator[inspect.Parameter]:
    """The fields that are marked for Typer, or with a Flag for this command."""
    for field in inspect.signature(group).parameters.values():
        match get_args(field.annotation):
            case kind, Flag() as flag if command in flag.commands:
                option = typer.Option(help=flag.help, metavar=flag.metavar, rich_help_panel=flag.panel)
                yield field.replace(annotation=Annotated[kind, option])
            case _, typer.models.ParameterInfo():
                yield field
