"""`unflat convert`, which the add-on runs on a GLB that Blender exported."""

import json
from pathlib import Path


def convert(source: Path, facts: Path, target: Path) -> None:
    """Write a GLB as a web page or as splats, by the new file's suffix. The facts are JSON, about its photo."""
    from unflat_models.base import silent

    from unflat.export.glb_reading import scene_of
    from unflat.export.page import page_bytes
    from unflat.export.untextured import splat_bytes
    from unflat.geometry.splats import splats_of

    known = json.loads(facts.read_bytes())
    scene = scene_of(source, known)
    if target.suffix == ".html":
        target.write_bytes(page_bytes(scene, known["title"], known["shot"]))
    else:
        target.write_bytes(splat_bytes(splats_of(scene, known["splats"], silent)))
