"""The server's queue, limits and stored estimates, without the HTTP around them."""

import io
import threading

import numpy as np
import pytest
from unflat import UnflatError
from unflat.analysis import stored
from unflat.archives import TooLarge, pack, unpack
from unflat.options import Options
from unflat.server import Refusal, jobs, work
from unflat.server.requests import JobRequest

# As version 1 is written. Never change this: it stands for what users have in their .blend files.
VERSION_1 = {
    "facts": {
        "version": 1,
        "width": 300,
        "height": 200,
        "photo_fov_x_degrees": 50.0,
        "fov_from": "exif",
        "fov_x_degrees": 60.0,
        "up": [0, 1, 0],
        "model": "builtin",
        "lens_response": 0.5,
        "measured": False,
    },
    "inverse_depth": np.full((2, 3), 0.25, np.float32),
    "sky": np.array([[255, 255, 255], [0, 0, 0]], np.uint8),
}


@pytest.fixture
def job_request(yard):
    files = {"photo": yard.photo.read_bytes(), "depth_file": yard.depth.read_bytes()}
    return JobRequest("mesh", "yard", Options(faces=300, quality="draft"), files, {})


@pytest.fixture
def held():
    """Jobs whose worker is busy until the test ends."""
    queue, release = jobs.Jobs(), threading.Event()
    queue.photo_queue.submit(release.wait)
    yield queue
    queue.photo_queue.shutdown(wait=False, cancel_futures=True)
    release.set()


def run_watched(job_request, monkeypatch, cancel_at=None):
    job, seen = jobs.Job(job_request), []

    def perform(request, progress):
        def watch(step, done):
            if len(seen) == cancel_at:
                job.cancel()
            progress(step, done)
            seen.append(job.status()["progress"])

        return work.perform(request, watch)

    monkeypatch.setattr(jobs, "perform", perform)
    job.run()
    return job, seen


def test_cancelling_stops_at_every_stage_and_harms_no_later_job(job_request, monkeypatch):
    whole, shares = run_watched(job_request, monkeypatch)
    assert whole.state == "done" and shares == sorted(shares) and 0 < shares[0] < shares[-1] < 1
    for stage in range(len(shares)):
        job, seen = run_watched(job_request, monkeypatch, cancel_at=stage)
        assert len(seen) == stage and job.size_bytes == 0 and job.status()["error"] is None
    assert run_watched(job_request, monkeypatch)[0].result == whole.result


def test_the_number_of_jobs_is_bounded(held, job_request):
    ids = [held.submit(job_request) for _ in range(jobs.MAX_JOBS)]
    with pytest.raises(Refusal, match="too many jobs"):
        held.submit(job_request)
    held.forget(ids[0])
    assert held.find(held.submit(job_request)).state == "queued"


def test_uploads_count_towards_the_memory_bound(held, job_request):
    with held.room_for_upload(jobs.MAX_HELD_BYTES), pytest.raises(Refusal):
        held.submit(job_request)
    assert held.is_idle


def test_the_job_of_a_client_that_vanished_is_dropped(held, job_request):
    left, watched = (held.find(held.submit(job_request)) for _ in range(2))
    left.last_asked -= jobs.ABANDONED_SECONDS + 1
    held.forget_abandoned()
    assert left.is_cancelled and left.size_bytes == 0 and not watched.is_cancelled


def test_an_archive_is_measured_before_it_is_unpacked():
    file = io.BytesIO()
    np.savez_compressed(file, zeros=np.zeros(100_000))
    with pytest.raises(TooLarge):
        unpack(file.getvalue(), 10_000)


def test_version_1_of_a_stored_estimate_still_opens():
    analysis = stored.restore(pack(VERSION_1))
    assert (analysis.width, analysis.fov_x_degrees, analysis.estimate.fov_x_degrees) == (300, 50, 60)
    assert analysis.estimate.sky.tolist() == [[1, 1, 1], [0, 0, 0]] and (analysis.estimate.inverse_depth == 0.25).all()


@pytest.mark.parametrize(
    ("facts", "arrays", "message"),
    [
        ({"version": 99}, {}, "newer Unflat"),
        ({"fov_x_degrees": float("nan")}, {}, "damaged"),
        ({"up": [0, 0, 0]}, {}, "damaged"),
        ({"width": None}, {}, "damaged"),
        ({}, {"inverse_depth": np.zeros((2, 3))}, "damaged"),
        ({}, {"sky": np.zeros(5, np.uint8)}, "damaged"),
    ],
)
def test_an_unsound_stored_estimate_is_refused(facts, arrays, message):
    with pytest.raises(UnflatError, match=message):
        stored.restore(pack(VERSION_1 | arrays | {"facts": VERSION_1["facts"] | facts}))
