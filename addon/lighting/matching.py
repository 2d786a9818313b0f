"""Match Light: a world from the photo and its sky, and a sun from a shadow in it."""

import math

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..backend.jobs import JobError
from ..blender import images, srgb, working_space
from ..looks import lamplight, looks
from ..photo import materials, optics, panoramas, photos, placement, replaced, roles, sharing, surface
from ..photo.panoramas import Point
from ..pictures import canvases, grids, made, strokes, textures, worlds
from . import sunlight, surroundings
from .surroundings import LUMINANCE, View

# A photo does not tell a pale floor from a bright light. These are the most that a floor is taken to reflect.
PALEST_FLOOR, PALEST_FLOOR_UNDER_SKY = 0.5, 0.9
SUN_WIDTH = math.radians(2)
SUN_HEIGHT_METRES = 3.0
AROUND_TOP = [(across, down) for across in (0, -0.003, 0.003) for down in (0, 0.003, 0.006)]  # the click first
SAME_THING = 1.05  # in distance
MATCHED = "unflat_matched"  # custom property of the sun
SUN_ROTATION = (math.radians(45), 0, math.radians(-35))
# A lit floor is then about as bright as in the photo, with what bounces off the walls.
SUN_STRENGTH = 0.85 * math.pi / math.cos(SUN_ROTATION[0])
SOFT_SUN_WIDTH = math.radians(10)  # soft shadows forgive a rough surface


def match(scene: bpy.types.Scene, photo: bpy.types.Collection, shadow_points: tuple[Point, Point] | None) -> None:
    """`shadow_points` are the top of a thing and the tip of its shadow. Without them there is no sun."""
    if panoramas.is_panorama(photo):
        _light_by_sphere(scene, photo)
        return
    view, to_world = _view(photo), placement.built_to_world(photo)
    shadow = shadow_points and sunlight.measure(view, *_offsets(photo, to_world, *shadow_points))
    environment = surroundings.environment(view)
    ambient = np.maximum(surroundings.floor_irradiance(environment), 1e-4)
    total, floor = (ambient * shadow.contrast, shadow.lit) if shadow else (ambient, view.floor)
    reflectance = math.pi * float(floor @ LUMINANCE) / float(total @ LUMINANCE)
    gain = max(1, reflectance / (PALEST_FLOOR_UNDER_SKY if view.has_sky else PALEST_FLOOR))
    environment[: len(environment) // 2] *= gain

    environment, total, ambient = map(working_space.from_linear_srgb, (environment, total, ambient))
    _set_world(scene, photo, environment, to_world, gain * total)
    _set_sun(scene, photo, to_world, shadow, gain * (total - ambient))
    _catch_shadows(photo)


def renew(photo: bpy.types.Collection, earlier_source: str) -> None:
    """Gives a World that was matched to the photo's earlier picture the new one. A floor gets the same light."""
    scenes = [scene for scene in bpy.data.scenes if photo in photos.photos_in(scene)]
    for node in (node for scene in scenes for node in materials.matched_light_nodes(scene.world)):
        old = node.image
        if old.get(photos.SOURCE) == earlier_source and made.is_outdated(photo, old) and made.unpainted(old):
            environment = working_space.from_linear_srgb(surroundings.environment(_view(photo)))
            before, now = (surroundings.floor_irradiance(each) for each in (strokes.page_of(old)[..., :3], environment))
            environment[: len(environment) // 2] *= before / np.maximum(now, 1e-4)
            node.image = made.from_values(photo, old.name, environment, **made.LIGHT)
            if made.is_painted(old) and (painted := strokes.of(old)):
                strokes.put(painted, node.image, node.image)
            made.release(photo, old, node.image, is_superseded=True)


def _light_by_sphere(scene: bpy.types.Scene, photo: bpy.types.Collection) -> None:
    """It shows all its light, so nothing is guessed."""
    if photo.unflat.world is None:
        raise JobError("Only a whole sphere or an ordinary photo can light the scene. Add a sun to this panorama")
    worlds.line_up(photo)
    lamplight.switch(scene, is_lamplit=False)
    replaced.assign(scene, {"world": photo.unflat.world})
    _catch_shadows(photo)


def _catch_shadows(photo: bpy.types.Collection) -> None:
    if photos.why_locked(photo) is None:
        sharing.make_single_user(photo)
        if photo.unflat.look in ("UNLIT", "LAMPLIT"):
            photo.unflat.look = "CATCHER"  # so that the artist's objects have shadows
        looks.apply(photo)


def _view(photo: bpy.types.Collection) -> View:
    settings = photo.unflat
    width, height = size = grids.small((settings.width, settings.height))
    pixels = images.floats_in(textures.picture_file(photo, textures.painting_of(photo)), size)[..., :3]
    left, top, right, bottom = settings.window  # a border is no light, so the picture's edge goes on over it
    rows = np.arange(height).clip(math.ceil(top * height), math.floor(bottom * height) - 1)
    columns = np.arange(width).clip(math.ceil(left * width), math.floor(right * width) - 1)
    sky = canvases.sky_of(photo)
    is_sky = sky[rows * len(sky) // height][:, columns * sky.shape[1] // width]
    turn = np.array(settings.parts[roles.CAMERA].built_matrix.to_3x3())
    extent = optics.extent_of(photo)
    return View(srgb.to_light(pixels[rows][:, columns]), is_sky, extent, turn)


def _offsets(photo: bpy.types.Collection, to_world: Matrix, top: Point, tip: Point) -> tuple[np.ndarray, np.ndarray]:
    """From the camera, in the built space. A top lies on an outline, so a click may fall on what is behind it."""
    camera, to_built = photo.unflat.parts[roles.CAMERA].built_matrix.translation, to_world.inverted_safe()

    def offset(point: Point, around: list[Point]) -> np.ndarray:
        hits = [surface.hit_at(photo, to_world, (point[0] + across, point[1] + down)) for across, down in around]
        distances = [(to_built @ hit.world - camera).length for hit in hits if hit is not None]
        if not distances:
            raise JobError("Nothing solid is at one of the two points. Click on the thing and on the ground")
        return np.array(surface.ray_at(photo, point)) * next(
            each for each in distances if each < SAME_THING * min(distances)
        )

    return offset(top, AROUND_TOP), offset(tip, [(0, 0)])


def _set_world(
    scene: bpy.types.Scene, photo: bpy.types.Collection, environment: np.ndarray, to_world: Matrix, on_floor: np.ndarray
) -> None:
    """Always a new one: the artist may have changed the last, and a copy of the scene may share it."""
    world, old = worlds.new_world(f"{photo.name} World"), scene.world
    world.node_tree.nodes[worlds.PICTURE].image = made.from_values(photo, world.name, environment, **made.LIGHT)
    world.node_tree.nodes[worlds.TURN].inputs["Rotation"].default_value = to_world.to_euler()
    world[materials.EXTRA_ALBEDO] = (math.pi / on_floor - 1).tolist()
    made.remember_page(world.node_tree.nodes[worlds.PICTURE].image)
    lamplight.switch(scene, is_lamplit=False)
    replaced.assign(scene, {"world": world})
    if old is not None and not old.users and materials.EXTRA_ALBEDO in old:
        maps = {node.image for node in materials.environment_nodes(old)}
        bpy.data.worlds.remove(old)
        for image in maps:
            made.discard(image)


def _set_sun(
    scene: bpy.types.Scene,
    photo: bpy.types.Collection,
    to_world: Matrix,
    shadow: sunlight.Shadow | None,
    on_floor: np.ndarray,
) -> None:
    """It lights the whole scene, so it belongs to no photo."""
    sun = next((thing for thing in scene.objects if thing.type == "LIGHT" and MATCHED in thing), None)
    if shadow is None:
        if sun is not None:
            sun.hide_render = sun.hide_viewport = True
        return
    if sun is None:
        sun = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
        sun[MATCHED], sun.data.angle = True, SUN_WIDTH
        sun.location = to_world @ Vector((0, 0, SUN_HEIGHT_METRES * photo.unflat.units_per_metre))
        scene.collection.objects.link(sun)
    sun.data = sun.data.copy() if sun.data.users > 1 else sun.data
    sun.hide_render = sun.hide_viewport = False
    sun.rotation_euler = (to_world.to_3x3() @ Vector(shadow.to_sun)).to_track_quat("Z", "Y").to_euler()
    sun.data.color, sun.data.energy = on_floor / on_floor.max(), on_floor.max() / shadow.to_sun[2]


def add_sun(context: bpy.types.Context, photo: bpy.types.Collection) -> None:
    """It lights the whole scene, so it belongs to no photo."""
    sun = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.data.angle, sun.rotation_euler = SUN_STRENGTH, SOFT_SUN_WIDTH, SUN_ROTATION
    if (root := photos.part(photo, roles.ROOT)) is not None:
        sun.location = root.matrix_world.translation
        sun.rotation_euler.rotate(root.matrix_world.to_quaternion())
    sun.location.z += SUN_HEIGHT_METRES * photo.unflat.units_per_metre
    context.scene.collection.objects.link(sun)
