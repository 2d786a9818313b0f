"""The mode, the selection and the 3D Viewport."""

import math

import bpy

CAMERA_VIEW_SHARE = 0.92  # of the free part of the viewport


def leave_edit_mode(context: bpy.types.Context) -> None:
    if context.mode != "OBJECT" and bpy.ops.object.mode_set.poll():
        bpy.ops.object.mode_set(mode="OBJECT")


def select_only(context: bpy.types.Context, thing: bpy.types.Object) -> None:
    for selected in context.selected_objects:
        selected.select_set(False)
    thing.select_set(True)
    context.view_layer.objects.active = thing


def main_viewport(context: bpy.types.Context) -> bpy.types.Area | None:
    screen = context.window.screen if context.window else None
    areas = [area for area in screen.areas if area.type == "VIEW_3D"] if screen else []
    return max(areas, key=lambda area: area.width * area.height, default=None)


def fit_camera_view(context: bpy.types.Context) -> None:
    """Blender's own Frame Camera Bounds would put part of the photo under the sidebar."""
    if (area := main_viewport(context)) is None:
        return
    aspect = context.scene.render.resolution_x / context.scene.render.resolution_y
    regions = {region.type: region for region in area.regions}
    window, left, right = regions["WINDOW"], regions["TOOLS"], regions["UI"]
    covered = [side.width if window.x <= side.x < window.x + window.width else 0 for side in (left, right)]
    share = CAMERA_VIEW_SHARE * min(window.width - sum(covered), window.height * aspect) / max(window.width, 1)
    if share > 0:
        view = area.spaces.active.region_3d
        view.view_camera_zoom = 50 * (math.sqrt(4 * share) - math.sqrt(2))  # Blender's scale for it
        view.view_camera_offset = ((covered[1] - covered[0]) / (4 * share * window.width), 0)
