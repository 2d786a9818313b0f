"""The temples, fortresses and wonders of 0 A.D."""

import numpy as np

from unflat_models.training.scenes.assets import actor_parts, game_file, picture
from unflat_models.training.scenes.modelling.pmd import read_pmd
from unflat_models.training.scenes.modelling.scene import Pose, Scene


def game_monument(scene: Scene, actor: str, middle: Pose, width: float) -> None:
    meshes = [
        (read_pmd(game_file(part.mesh)), part.texture) for part in actor_parts(actor) if part.mesh and part.texture
    ]
    scale = width / np.ptp(np.vstack([mesh.points for mesh, _ in meshes]), axis=0).max()
    for source, texture in meshes:
        material = scene.textured(picture(texture, 512), roughness=0.9)
        scene.instance(scene.mesh(source.points, source.faces, material, uv=source.uv[source.faces]), middle, scale)
