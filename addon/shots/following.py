"""Keeps what shows and renders in step with the scene, however the artist or a script changes that."""

import bpy

from ..photo import turns
from . import stages, strips

HANDLERS = (bpy.app.handlers.depsgraph_update_post, bpy.app.handlers.frame_change_post)

_cameras: dict[int, int] = {}  # each scene's camera as last seen, both by session_uid


@bpy.app.handlers.persistent
def _follow_camera(scene: bpy.types.Scene, *_: object) -> None:
    """Only as it changes, so that the artist can show any other photo by hand."""
    if strips.STAGE in scene or scene.camera is None or bpy.app.is_job_running("RENDER"):
        return
    if _cameras.get(scene.session_uid) != scene.camera.session_uid:
        _cameras[scene.session_uid] = scene.camera.session_uid
        turns.follow_camera(scene)


@bpy.app.handlers.persistent
def _follow_scene(scene: bpy.types.Scene, *_: object) -> None:
    if not strips.markers(scene) and not strips.slides(scene):
        return
    if scene.library is None and not bpy.app.is_job_running("RENDER"):
        from . import slideshow

        slideshow.close_gaps(scene)
        stages.keep_up(scene)


def register() -> None:
    bpy.app.handlers.depsgraph_update_post.append(_follow_scene)
    for handlers in HANDLERS:
        handlers.append(_follow_camera)


def unregister() -> None:
    for handlers in HANDLERS:
        handlers.remove(_follow_camera)
    bpy.app.handlers.depsgraph_update_post.remove(_follow_scene)
