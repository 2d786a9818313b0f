"""What the second Blender does for a video."""

from pathlib import Path
from typing import Any

import bpy

from . import output, sampling


def work(folder: Path, job: dict[str, Any]) -> None:
    """The file `frames` gets a dot for each."""
    settings = output.Output(**job["output"])
    scene = bpy.data.scenes[settings.scene]
    output.configure(scene, settings)
    sampling.economise(scene, job["has_gpu"])
    (folder / "engine").write_text(scene.render.engine, "utf-8")
    with (folder / "frames").open("wb", buffering=0) as counter:
        bpy.app.handlers.render_write.append(lambda *_: counter.write(b"."))
        bpy.ops.render.render(animation=True, scene=scene.name)
