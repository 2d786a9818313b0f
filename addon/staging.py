"""Setting the scene and the viewport up to show a photo, and back."""

import bpy

from .blender.editors import fit_camera_view, main_viewport, select_only
from .looks import catcher, lamplight
from .photo import kinds, photos, replaced, roles, turns
from .pictures import worlds

PLAIN_RENDER = {
    "render.resolution_percentage": 100,
    "render.pixel_aspect_x": 1,
    "render.pixel_aspect_y": 1,
    "render.use_border": False,
    "view_settings.view_transform": "Standard",
    "view_settings.look": "None",
    "view_settings.exposure": 0,
    "view_settings.gamma": 1,
}


def select(context: bpy.types.Context, photo: bpy.types.Collection) -> None:
    """Selects the root, which moves the whole photo and draws no outline over it."""
    turns.give(context.scene, photo)
    handles = photos.parts(photo, (roles.ROOT, *roles.GEOMETRY)).values()
    if handle := next((part for part in handles if part.name in context.view_layer.objects), None):
        select_only(context, handle)


def show_from_above(context: bpy.types.Context, thing: bpy.types.Object) -> None:
    """Filling the viewport, and shaded so that its shape shows."""
    select_only(context, thing)
    if bpy.app.background or (area := main_viewport(context)) is None:
        return
    _set_viewport(context, {"shading.type": "SOLID", "shading.light": "STUDIO"})
    view = area.spaces.active.region_3d
    view.view_perspective, view.view_rotation = "PERSP", (1, 0, 0, 0)
    with context.temp_override(area=area, region=next(each for each in area.regions if each.type == "WINDOW")):
        bpy.ops.view3d.view_selected()


def match_scene(scene: bpy.types.Scene, photo: bpy.types.Collection) -> None:
    """Makes a render show exactly the photo."""
    size = {"render.resolution_x": photo.unflat.width, "render.resolution_y": photo.unflat.height}
    replaced.assign(scene, {"camera": photos.part(photo, roles.CAMERA) or scene.camera, **size, **PLAIN_RENDER})
    if photo.unflat.world is not None:
        worlds.line_up(photo)
        replaced.assign(scene, {"world": photo.unflat.world})


def restore_scene(context: bpy.types.Context) -> None:
    """Puts back all that Unflat has replaced. Two looks go too, as they live in the scene's settings."""
    for photo in photos.photos_in(context.scene):
        if photo.unflat.look in ("CATCHER", "LAMPLIT") and photos.why_locked(photo) is None:
            photo.unflat.look = "UNLIT"
    catcher.switch(context.scene, catching=False)
    lamplight.switch(context.scene, is_lamplit=False)
    area = main_viewport(context)
    replaced.restore(context.scene, area and area.spaces.active)


def _set_viewport(context: bpy.types.Context, values: dict[str, object]) -> None:
    if (area := main_viewport(context)) is not None:
        paths = {replaced.VIEWPORT + path: value for path, value in values.items()}
        replaced.assign(context.scene, paths, area.spaces.active)


def look_through(context: bpy.types.Context, photo: bpy.types.Collection, camera: bpy.types.Object | None) -> None:
    """Shows all that the photo's own camera, or its shot's, takes in."""
    if camera is None:
        return
    turns.give(context.scene, photo)
    # The other's outline would cross the picture, and a hidden camera does not hold the photo up behind a catcher.
    for each in (photos.part(photo, roles.CAMERA), photo.unflat_shot.camera):
        if each is not None and each.name in context.view_layer.objects:
            each.hide_set(each != camera)
    if (area := main_viewport(context)) is None:
        return
    space = area.spaces.active
    if context.scene.camera != camera:
        _set_viewport(context, {"use_local_camera": True})
    if space.use_local_camera:
        space.camera = camera
    space.region_3d.view_perspective = "CAMERA"
    # Without use_dof, Solid view ignores the camera's depth of field.
    _set_viewport(context, {"clip_end": max(space.clip_end, camera.data.clip_end), "shading.use_dof": True})
    fit_camera_view(context)


def show_photo(context: bpy.types.Context, photo: bpy.types.Collection) -> None:
    look_through(context, photo, photos.part(photo, roles.CAMERA))
    show_colours(context, photo)
    # The grid lies in the photo's floor, and would be drawn across it.
    _set_viewport(context, {f"overlay.show_{name}": False for name in ("floor", "axis_x", "axis_y")})


def show_colours(context: bpy.types.Context, photo: bpy.types.Collection) -> None:
    """Solid view needs no shaders compiled, but it shows no lights, haze or colours of points."""
    if photo.unflat.look == "LAMPLIT":  # Material Preview has a World of its own, and no lamps
        _set_viewport(context, {"shading.use_scene_world": True, "shading.use_scene_lights": True})
    area = main_viewport(context)
    if area is None or area.spaces.active.shading.type in {"MATERIAL", "RENDERED"}:
        return
    is_plain = photo.unflat.look == "UNLIT" and photo.unflat_shot.haze is None
    if not is_plain or photo.unflat.mode in (kinds.POINTS.id, kinds.SPLATS.id):
        _set_viewport(context, {"shading.type": "MATERIAL"})
    else:
        flat = {"type": "SOLID", "light": "FLAT", "color_type": "TEXTURE", "show_object_outline": False}
        _set_viewport(context, {f"shading.{name}": value for name, value in flat.items()})
