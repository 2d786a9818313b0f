"""The one set-up job that may be running, and how the last one ended."""

from dataclasses import dataclass, field

from ..backend.files import disk_errors_explained
from ..backend.jobs import Job, JobError, Steps
from ..backend.results import ModelReport
from ..controls import progress


@dataclass
class TaskState:
    job: Job[ModelReport | None] | None = None
    report: ModelReport | None = None  # the device and the models, as the backend last told them
    notes: list[str] = field(default_factory=list)
    error: str = ""


state = TaskState()


def is_running() -> bool:
    return state.job is not None and not state.job.is_over


def start(steps: Steps[ModelReport | None]) -> None:
    state.job = Job(_recorded(steps))
    progress.drive(state.job)


def run(steps: Steps[ModelReport | None]) -> list[str]:
    """For scripts: blocks, and gives the notes or raises the JobError of a failure."""
    state.job = Job(_recorded(steps))
    state.job.result()
    return state.notes


def _recorded(steps: Steps[ModelReport | None]) -> Steps[ModelReport | None]:
    state.notes, state.error = [], ""
    try:
        with disk_errors_explained():
            state.report = yield from steps
    except JobError as error:
        state.error = str(error)
        raise
    state.notes = list(state.report.notes) if state.report else []
    return state.report
