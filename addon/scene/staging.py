"""Finding a new photo a free spot, and showing it."""

import math

import bpy
import numpy as np

from . import affine, catcher, kinds, panoramas, photos, replaced, roles, worlds

GAP = 0.25  # between two photos, as a share of their widths
STEP_CLEAR_METRES = 0.5
FRAME_FILL = 0.92  # of the free part of the viewport
SOLID_TYPES = {"MESH", "CURVE", "SURFACE", "META", "FONT"}
SUN_ROTATION = (math.radians(45), 0, math.radians(-35))
# A lit floor is then about as bright as in the photo, with what bounces off the walls.
SUN_STRENGTH = 0.85 * math.pi / math.cos(SUN_ROTATION[0])
SUN_WIDTH = math.radians(10)  # soft shadows forgive a rough surface
SUN_HEIGHT_METRES = 3.0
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


def leave_edit_mode(context: bpy.types.Context) -> None:
    if context.mode != "OBJECT" and bpy.ops.object.mode_set.poll():
        bpy.ops.object.mode_set(mode="OBJECT")


def _corners(objects: list[bpy.types.Object], depsgraph: bpy.types.Depsgraph) -> np.ndarray:
    """Of their bounding boxes, in the world: (8·n, 3)."""
    evaluated = [each.evaluated_get(depsgraph) for each in objects]
    return np.concatenate([affine.transformed(np.array(each.bound_box), each.matrix_world) for each in evaluated])


def move_to_free_spot(context: bpy.types.Context, photo: bpy.types.Collection) -> None:
    """Beside earlier photos, and ahead of anything the camera would stand in, such as the default cube."""
    depsgraph = context.evaluated_depsgraph_get()
    offset = np.zeros(3)
    earlier = [part for other in photos.photos_in(context.scene) if other != photo for part in photos.geometry(other)]
    own = photos.geometry(photo)
    if earlier:
        theirs, ours = _corners(earlier, depsgraph)[:, 0], _corners(own, depsgraph)[:, 0]
        offset[0] = theirs.max() - ours.min() + GAP * np.ptp(ours)
    clearance = STEP_CLEAR_METRES * photo.unflat.units_per_metre
    if panoramas.is_panorama(photo):  # it goes on behind the camera
        clearance -= min(_corners(own, depsgraph)[:, 1].min(), 0)
    for other in context.visible_objects:
        if other.type in SOLID_TYPES and other not in own and other not in earlier:
            corners = _corners([other], depsgraph)
            if (corners.min(axis=0)[:2] <= (offset[0], 0)).all() and (corners.max(axis=0)[:2] >= (offset[0], 0)).all():
                offset[1] = max(offset[1], corners[:, 1].max() + clearance)
    if (root := photos.part(photo, roles.ROOT)) is not None:
        root.location = offset
    context.view_layer.update()


def select(context: bpy.types.Context, photo: bpy.types.Collection) -> None:
    """Selects the root, which moves the whole photo and draws no outline over it."""
    handles = photos.parts(photo, (roles.ROOT, *roles.GEOMETRY)).values()
    if handle := next((part for part in handles if part.name in context.view_layer.objects), None):
        select_only(context, handle)


def select_only(context: bpy.types.Context, thing: bpy.types.Object) -> None:
    for selected in context.selected_objects:
        selected.select_set(False)
    thing.select_set(True)
    context.view_layer.objects.active = thing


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
    """Puts back all that Unflat has replaced. Shadow catching goes too, as it lives in the scene's settings."""
    for photo in photos.photos_in(context.scene):
        if photo.unflat.look == "CATCHER" and photos.why_locked(photo) is None:
            photo.unflat.look = "UNLIT"
    catcher.switch(context.scene, catching=False)
    area = main_viewport(context)
    replaced.restore(context.scene, area and area.spaces.active)


def add_sun(context: bpy.types.Context, photo: bpy.types.Collection) -> None:
    """It lights the whole scene, so it belongs to no photo."""
    sun = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.data.angle, sun.rotation_euler = SUN_STRENGTH, SUN_WIDTH, SUN_ROTATION
    if (root := photos.part(photo, roles.ROOT)) is not None:
        sun.location = root.matrix_world.translation
        sun.rotation_euler.rotate(root.matrix_world.to_quaternion())
    sun.location.z += SUN_HEIGHT_METRES * photo.unflat.units_per_metre
    context.scene.collection.objects.link(sun)


def main_viewport(context: bpy.types.Context) -> bpy.types.Area | None:
    screen = context.window.screen if context.window else None
    areas = [area for area in screen.areas if area.type == "VIEW_3D"] if screen else []
    return max(areas, key=lambda area: area.width * area.height, default=None)


def _set_viewport(context: bpy.types.Context, values: dict[str, object]) -> None:
    if (area := main_viewport(context)) is not None:
        paths = {replaced.VIEWPORT + path: value for path, value in values.items()}
        replaced.assign(context.scene, paths, area.spaces.active)


def look_through(context: bpy.types.Context, photo: bpy.types.Collection, camera: bpy.types.Object | None) -> None:
    """Shows the whole frame of the photo's own camera or of its shot's."""
    if camera is None:
        return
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
    fit_frame(context)


def show_photo(context: bpy.types.Context, photo: bpy.types.Collection) -> None:
    look_through(context, photo, photos.part(photo, roles.CAMERA))
    show_colours(context, photo)
    # The grid lies in the photo's floor, and would be drawn across it.
    _set_viewport(context, {f"overlay.show_{name}": False for name in ("floor", "axis_x", "axis_y")})


def fit_frame(context: bpy.types.Context) -> None:
    """Blender's own Frame Camera Bounds would put part of the photo under the sidebar."""
    if (area := main_viewport(context)) is None:
        return
    aspect = context.scene.render.resolution_x / context.scene.render.resolution_y
    regions = {region.type: region for region in area.regions}
    window, left, right = regions["WINDOW"], regions["TOOLS"], regions["UI"]
    covered = [side.width if window.x <= side.x < window.x + window.width else 0 for side in (left, right)]
    share = FRAME_FILL * min(window.width - sum(covered), window.height * aspect) / max(window.width, 1)
    if share > 0:
        view = area.spaces.active.region_3d
        view.view_camera_zoom = 50 * (math.sqrt(4 * share) - math.sqrt(2))  # Blender's scale for it
        view.view_camera_offset = ((covered[1] - covered[0]) / (4 * share * window.width), 0)


def show_colours(context: bpy.types.Context, photo: bpy.types.Collection) -> None:
    """Solid view needs no shaders compiled, but it shows neither lights nor the colours of points."""
    area = main_viewport(context)
    if area is None or area.spaces.active.shading.type in {"MATERIAL", "RENDERED"}:
        return
    if photo.unflat.look != "UNLIT" or photo.unflat.mode == kinds.POINTS.id:
        _set_viewport(context, {"shading.type": "MATERIAL"})
    else:
        flat = {"type": "SOLID", "light": "FLAT", "color_type": "TEXTURE", "show_object_outline": False}
        _set_viewport(context, {f"shading.{name}": value for name, value in flat.items()})
