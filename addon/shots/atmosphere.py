"""A photo's haze and dust, fitted to its depth and to its shot."""

import bpy

from ..atmosphere import dust, haze
from ..blender import slots, transforms
from ..photo import materials, photos, roles, sharing
from ..planning import subject
from ..planning.depth_grid import DepthGrid
from . import raycast


def dust_of(photo: bpy.types.Collection) -> bpy.types.Object | None:
    thing = photo.unflat_shot.dust
    return thing if thing is not None and thing.users_collection else None


def add(photo: bpy.types.Collection, has_dust: bool, seconds: float) -> None:
    """What is there already keeps the artist's settings."""
    settings, grid = photo.unflat_shot, raycast.depth_grid(photo)
    colour = haze.far_colour(grid, raycast.colours(photo, grid))
    settings.haze = settings.haze or haze.new_group(f"{photo.name} Haze", colour)
    _wire(photo)
    if has_dust and dust_of(photo) is None:
        settings.dust = dust.new(f"{photo.name} Dust", colour)
        settings.dust.parent = photos.part(photo, roles.ROOT)
        photo.objects.link(settings.dust)
    refit(photo, grid, seconds)


def remove(photo: bpy.types.Collection) -> None:
    settings = photo.unflat_shot
    group, thing = settings.haze, settings.dust
    settings.haze = settings.dust = None
    _wire(photo)
    if thing is not None:
        bpy.data.objects.remove(thing)
    if group is not None and not group.users:
        bpy.data.node_groups.remove(group)


def refit(photo: bpy.types.Collection, grid: DepthGrid, seconds: float) -> None:
    settings, main = photo.unflat_shot, photos.main_role(photo)
    if settings.haze is None or main is None:
        return
    if any(other != photo and other.unflat_shot.haze == settings.haze for other in photos.every_photo()):
        settings.haze = settings.haze.copy()
        _wire(photo)
    to_world = raycast.camera_to_world(photo)
    start, half = haze.reach(grid, subject.find_subject(grid).centre)
    applied_scale = to_world.median_scale / photo.unflat.parts[main].object.matrix_world.median_scale
    haze.fit(settings.haze, start * applied_scale, half * applied_scale)
    if (thing := dust_of(photo)) is not None:
        thing.matrix_parent_inverse = transforms.world_matrix(thing.parent).inverted_safe() @ to_world
        dust.fit(thing, grid.half_tangents, start, half, seconds)


def _wire(photo: bpy.types.Collection) -> None:
    sharing.make_single_user(photo)
    resting = [record.object for record in photo.unflat.parts if record.object]
    for thing in {*resting, *(thing for _, thing in photos.members(photo))}:
        for material in slots.materials_of(thing):
            materials.set_haze(material, photo.unflat_shot.haze)
