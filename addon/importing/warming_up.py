"""Loading the model while the artist is still choosing a photo. A failure is left for the import to report."""

from .. import connection
from ..backend.jobs import Job, Steps
from ..controls import timers
from ..setup import preferences


def warm_up(quality: str) -> None:
    if connection.is_set_up():
        timers.drive(Job(_loading(quality)), is_shown=False)


def _loading(quality: str) -> Steps[None]:
    yield from connection.backend().warm_up({**preferences.request_defaults(), "quality": quality.lower()})
