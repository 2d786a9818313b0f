"""One way from a photo to a scene, timed cold and warm. timing.time_worker() starts each in a new process."""

import io
import json
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path

from benchmarks.timing import UNFLAT, Job, Timing, seconds_of, warm_seconds

POLL_SECONDS = 0.02
ADDON = "bl_ext.user_default.unflat"
DEPTH_ANYTHING_SHORT_SIDE = 518
PATCH = 14


def _cold_then_warm(work: Callable[[], object], started: float) -> Timing:
    work()
    cold_seconds = time.time() - started
    return Timing(cold_seconds, warm_seconds(work))


def python(job: Job, started: float) -> Timing:
    """The stages are the steps that the progress callback hears of."""
    import unflat

    runs: list[dict[str, float]] = []

    def work() -> None:
        marks = [("Starting and opening the photo", time.time() if runs else started)]
        options = {"model": job.model, "quality": job.quality, "overwrite": True}
        unflat.mesh(job.photo, job.output, progress=lambda step, _: marks.append((step, time.time())), **options)
        stages: dict[str, float] = {}
        for (step, start), (_, end) in pairwise([*marks, ("", time.time())]):
            stages[step] = stages.get(step, 0) + end - start
        runs.append(stages)

    timing = _cold_then_warm(work, started)
    timing.cold_stages, timing.warm_stages = runs[0], runs[-1]
    timing.output_bytes = Path(job.output).stat().st_size
    return timing


def http(job: Job, started: float) -> Timing:
    """From the photo's file to the result's bytes. Cold counts from the start of the server."""
    import httpx
    import numpy as np

    token = secrets.token_hex()
    request = json.dumps({"protocol": 1, "kind": "mesh", "model": job.model, "quality": job.quality}).encode()
    results: list[int] = []

    def work() -> None:
        body = io.BytesIO()
        np.savez(body, request=np.frombuffer(request, np.uint8), photo=np.fromfile(job.photo, np.uint8))
        path = "/jobs/" + client.post("/jobs", content=body.getvalue()).raise_for_status().json()["id"]
        while (status := client.get(path).json())["state"] in ("queued", "running"):
            time.sleep(POLL_SECONDS)
        if status["error"]:
            raise SystemExit(status["error"])
        results.append(len(client.get(f"{path}/result").raise_for_status().content))
        client.delete(path)

    client = httpx.Client(headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=None)
    command = [UNFLAT, "serve", "--port", "0", "--exit-with-stdin"]
    started = time.time()
    variables = os.environ | {"UNFLAT_TOKEN": token}
    with subprocess.Popen(command, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        client.base_url = server.stdout.readline().split()[-1]
        timing = _cold_then_warm(work, started)
    timing.output_bytes = results[-1]
    return timing


def addon(job: Job, started: float) -> Timing:
    """From the import operator to objects in the scene. Cold counts the backend's start but not Blender's."""
    profile = Path(job.output).with_name("blender")
    profile.mkdir(exist_ok=True)
    os.environ.update(BLENDER_USER_RESOURCES=str(profile), UNFLAT_EXECUTABLE=UNFLAT)
    import bpy

    import build_addon

    archive = build_addon.build(profile, with_backend=False)
    bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=False)
    enabling = seconds_of(lambda: bpy.ops.preferences.addon_enable(module=ADDON))
    bpy.context.preferences.addons[ADDON].preferences.model = job.model
    timing = _cold_then_warm(
        lambda: bpy.ops.unflat.import_photo(filepath=job.photo, quality=job.quality.upper()), time.time()
    )

    settings = sys.modules[f"{ADDON}.photo.photos"].active_photo(bpy.context).unflat
    timing.others["Enabling the add-on"] = enabling
    settings.focal_length = 50
    timing.others["Changing the lens in Blender"] = seconds_of(bpy.ops.unflat.rebuild)
    settings.faces = 100_000
    timing.others["Changing the face budget in Blender"] = seconds_of(bpy.ops.unflat.rebuild)
    sys.modules[f"{ADDON}.connection"].shutdown()
    with suppress(ChildProcessError):  # the backend's memory counts as ours only once it has been waited for
        while True:
            os.wait()
    return timing


def depth_anything(job: Job, started: float) -> Timing:
    """What today's add-ons do: Depth Anything V2 Small from transformers, a vertex for each pixel, and trimesh."""
    import numpy as np
    import torch
    import trimesh
    from PIL import Image
    from transformers import DepthAnythingForDepthEstimation

    model = DepthAnythingForDepthEstimation.from_pretrained(job.model)

    def work() -> None:
        photo = Image.open(job.photo)
        width, height = (
            round(side * DEPTH_ANYTHING_SHORT_SIDE / min(photo.size) / PATCH) * PATCH for side in photo.size
        )
        rgb = np.asarray(photo.resize((width, height), Image.Resampling.BICUBIC), np.float32) / 255
        with torch.inference_mode():
            disparity = model(torch.from_numpy(rgb).permute(2, 0, 1)[None]).predicted_depth[0].numpy()
        u, v = np.meshgrid(np.linspace(0, 1, width), np.linspace(1, 0, height))
        corners = np.arange(width * height).reshape(height, width)[:-1, :-1].reshape(-1, 1)
        faces = (corners + np.array([0, width, 1, 1, width, width + 1])).reshape(-1, 3)
        texture = trimesh.visual.TextureVisuals(uv=np.dstack([u, v]).reshape(-1, 2), image=photo)
        vertices = np.dstack([u, v, disparity]).reshape(-1, 3)
        trimesh.Trimesh(vertices, faces, visual=texture, process=False).export(job.output)

    timing = _cold_then_warm(work, started)
    timing.output_bytes = Path(job.output).stat().st_size
    return timing


if __name__ == "__main__":
    name, job_json, start_time, report = sys.argv[1:]
    worker = {worker.__name__: worker for worker in (python, http, addon, depth_anything)}[name]
    Path(report).write_text(json.dumps(asdict(worker(Job(**json.loads(job_json)), float(start_time)))))
    os._exit(0)  # the bpy wheel can hang while Python shuts down
