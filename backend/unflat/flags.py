"""How an option appears on the command line. It stands beside the option's field, so that each is declared once."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Flag:
    help: str
    metavar: str | None = None
    panel: str | None = None  # its heading in the help
    commands: tuple[str, ...] = ("mesh", "points", "splats", "depth")


def placement_flag(help: str, metavar: str | None = None) -> Flag:
    return Flag(help, metavar, "Placement", ("mesh", "points", "splats"))
