"""Text that stands behind a thing in the photo. It follows the shot, until the artist moves or resizes it."""

import bpy
import numpy as np
from bpy_extras.mesh_utils import mesh_linked_triangles
from mathutils import Matrix, Vector

from ..backend.jobs import JobError
from ..blender import affine, editors, keyframes, meshes, nodes, srgb, transforms
from ..lighting.surroundings import LUMINANCE
from ..photo import materials, photos, roles
from ..planning import lettering, subject
from ..planning.depth_grid import DepthGrid
from ..planning.framing import tangents_of
from ..planning.moves import MOVES, Shot
from . import raycast, tracing

BELOW_TOP = 0.2  # of the thing's height: where the text's middle would best be
BEHIND, BEFORE = 1.03, 0.9  # times the thing's distance, and times that of the nearest thing
LOWER_THIRD = 2 / 3  # from the frame's middle to its bottom: where a title in front would best be
NOT_PICKED = (*roles.SCENERY, *roles.BACKGROUND, *roles.SEE_THROUGH)
WORD_GAPS, WRAPS = (3, 5, 7, 10), (0.7, 0.4)  # in spaces, for a head between two words; and of the line's width
PARTED_WORTH = 0.85  # of a title that is set in one of those ways
BOLDNESS, LETTER_SPACING = 0.014, 1.05  # Blender's own font is too thin for a title
INK_SAMPLES = 80  # for each letter
PLACED = "unflat_placed"  # custom property of a title: a checksum of its place as we left it
THING = "unflat_behind"  # another: the role of the picked object that it stands behind
IN_FRONT = "This shot has no room to read the title behind the subject, so it stands in front. Shorter words may fit"


def add(
    context: bpy.types.Context, photo: bpy.types.Collection, camera: bpy.types.Object | None, text: str
) -> list[str]:
    """Behind the active picked object, else behind any, else behind the subject. Returns notes."""
    grid = raycast.depth_grid(photo)
    picked = {thing: role for role, thing in photos.members(photo) if role not in NOT_PICKED}
    title = _new_text(photo, text)
    if not _has_letters(title):
        bpy.data.batch_remove([title, title.data, title.active_material])
        raise JobError("Type the title's text")
    title[THING] = picked.get(context.active_object, next(reversed(picked.values()), ""))
    editors.select_only(context, title)
    return _place(photo, title, grid, _shot(photo, camera, grid))


def following(photo: bpy.types.Collection) -> list[bpy.types.Object]:
    """Those that are still where we put them."""
    texts = [thing for thing in photo.all_objects if thing.type == "FONT" and thing.mode == "OBJECT"]
    return [title for title in texts if title.get(PLACED) == _checksum(title)]


def refit(photo: bpy.types.Collection, camera: bpy.types.Object | None, grid: DepthGrid) -> list[str]:
    if not (ours := following(photo)):
        return []
    shot = _shot(photo, camera, grid)
    return [note for title in ours for note in _place(photo, title, grid, shot)]


def _has_letters(title: bpy.types.Object) -> bool:
    has_faces = bool(title.to_mesh().polygons)
    title.to_mesh_clear()
    return has_faces


def _checksum(title: bpy.types.Object) -> str:
    curve, keyed = title.data, keyframes.animated_paths(title) & {"location", "rotation_euler", "scale"}
    facts = [*title.location, *title.rotation_euler, *title.scale, curve.size, curve.space_word, curve.bevel_depth]
    return keyframes.checksum([*facts, curve.text_boxes[0].width, bool(keyed)])


def _shot(photo: bpy.types.Collection, camera: bpy.types.Object | None, grid: DepthGrid) -> Shot:
    pivot = np.array([0.0, 0.0, -1.0])
    if camera is not None:
        return tracing.trace(photo, camera, pivot)
    return Shot(MOVES["DOLLY_ZOOM"], pivot, grid.up, centre=grid.centre, half_tangents=grid.half_tangents)  # at rest


def _place(photo: bpy.types.Collection, title: bpy.types.Object, grid: DepthGrid, shot: Shot) -> list[str]:
    if not _has_letters(title):
        return []
    points = _points_of_thing(photo, title, grid)
    tangents = tangents_of(points)
    bottom, top = np.quantile(tangents[:, 1], (0.01, 0.99))
    aim = np.array([np.median(tangents[:, 0]), top - BELOW_TOP * (top - bottom)])
    is_level = np.abs(tangents[:, 1] - aim[1]) <= 1.5 * BELOW_TOP * (top - bottom)
    depth = BEHIND * float(np.quantile(-points[is_level if is_level.any() else ..., 2], 0.95))

    settings, brightness = _settings(title), raycast.colours(photo, grid) @ LUMINANCE
    nearer = raycast.points_before(photo, grid, depth, lettering.FINENESS)
    placement = behind = lettering.place(grid, shot, settings, depth, aim, nearer, brightness)
    if placement is None:
        depth, aim = BEFORE * float(np.nanmin(grid.depth)), shot.centre - (0, LOWER_THIRD * shot.half_tangents[1])
        placement = lettering.place(grid, shot, settings, depth, aim, nearer[:0], brightness)
    assert placement is not None  # nothing can hide it there

    _set_style(title, *placement.setting.style, placement.size * depth)
    title.data.bevel_depth = BOLDNESS * title.data.size  # an Offset would spoil the filling of M and 4
    if title.active_material is not None:
        _set_shade(title.active_material, placement.shade)
    in_camera = Matrix.Translation(Vector((*placement.origin, -1)) * depth)
    title.matrix_basis = transforms.location_space(title).inverted_safe() @ raycast.camera_to_world(photo) @ in_camera
    title[PLACED] = _checksum(title)
    return [] if behind else [IN_FRONT]


def _points_of_thing(photo: bpy.types.Collection, title: bpy.types.Object, grid: DepthGrid) -> np.ndarray:
    """(n, 3), in the camera's space."""
    if (thing := dict(reversed(photos.members(photo))).get(title.get(THING))) is not None:
        to_camera = raycast.camera_to_world(photo).inverted_safe() @ thing.matrix_world
        points = affine.transformed(meshes.positions_of(thing.data), to_camera)
        if (points[:, 2] < 0).any():
            return points[points[:, 2] < 0]
    found = subject.find_subject(grid)
    return found.whole if len(found.whole) else found.centre[None]


def _settings(title: bpy.types.Object) -> list[lettering.Setting]:
    text, plain = title.data.body, _setting(title, 1, 0)
    if " " not in text.strip():
        return [plain]
    line = np.ptp(plain.bounds[:, 0])
    title.data.body = "\n".join(text.split())
    longest_word = np.ptp(_setting(title, 1, 0).bounds[:, 0]) + 0.5  # with room, or Blender would break it
    title.data.body = text
    styles = [(gap, 0) for gap in WORD_GAPS] + [(1, max(share * line, longest_word)) for share in WRAPS]
    return [plain, *(_setting(title, *style) for style in styles)]


def _set_shade(material: bpy.types.Material, shade: float) -> None:
    """Unless the artist has chosen a colour."""
    lights = {each: float(srgb.to_light(np.array(each))) for each in lettering.SHADES}
    for colour in (node.outputs[0] for node in nodes.of_type(material, "RGB")):
        if any(np.allclose(colour.default_value[:3], light) for light in lights.values()):
            colour.default_value = material.diffuse_color = (*[lights[shade]] * 3, 1)


def _set_style(title: bpy.types.Object, gap: float, wrap: float, size: float) -> None:
    title.data.size, title.data.space_word, title.data.text_boxes[0].width = size, gap, wrap * size
    title.data.bevel_depth = 0  # or each letter would be several loose parts


def _setting(title: bpy.types.Object, gap: float, wrap: float) -> lettering.Setting:
    _set_style(title, gap, wrap, 1)
    mesh = title.to_mesh()
    positions, rng, ink = meshes.positions_of(mesh)[:, :2], np.random.default_rng(0), []
    for letter in mesh_linked_triangles(mesh):
        corners = positions[[triangle.vertices for triangle in letter]]
        areas = np.cumsum([triangle.area for triangle in letter])
        chosen = corners[np.searchsorted(areas, (np.arange(INK_SAMPLES) + 0.5) / INK_SAMPLES * areas[-1])]
        ink.append((rng.dirichlet(np.ones(3), INK_SAMPLES)[..., None] * chosen).sum(axis=1))
    title.to_mesh_clear()
    bounds = np.array([positions.min(axis=0) - BOLDNESS, positions.max(axis=0) + BOLDNESS])
    return lettering.Setting((gap, wrap), np.array(ink), bounds, 1 if (gap, wrap) == (1, 0) else PARTED_WORTH)


def _new_text(photo: bpy.types.Collection, text: str) -> bpy.types.Object:
    curve = bpy.data.curves.new("Title", "FONT")
    curve.body, curve.align_x, curve.align_y = text, "CENTER", "CENTER"
    curve.space_character, curve.bevel_resolution = LETTER_SPACING, 0
    material, graph = materials.new_graph("Title")
    white = graph.output("ShaderNodeRGB")
    white.default_value = material.diffuse_color = (1, 1, 1, 1)
    materials.add_output(graph, white, None)
    curve.materials.append(material)
    title = bpy.data.objects.new("Title", curve)
    title.visible_shadow = title.visible_diffuse = False  # it neither shades the photo nor lights it
    title.parent = photos.part(photo, roles.ROOT)
    photo.objects.link(title)
    bpy.context.view_layer.update()
    return title
