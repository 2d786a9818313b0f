"""Every place where a photo holds an image: in its parts and their pieces, in the scene or out of it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from typing import Any

import bpy

from ..blender import nodes, slots
from ..photo import materials, photos, roles
from . import charts, solid_view, textures


class Purpose(Enum):
    PICTURE = auto()  # the photo itself, or the whole range of an HDR sphere
    TEXTURE = auto()  # of the Fill, the Sky, the Wisps or a picked object's rim or back
    SOLID_VIEW = auto()
    GRID_DEPTH = auto()
    CANVAS = auto()
    KEPT = auto()  # a painted one that a rebuild has replaced


@dataclass(frozen=True)
class Use:
    purpose: Purpose
    image: bpy.types.Image
    put: Callable[[bpy.types.Image | None], None]  # another in its place
    role: str = ""  # of the part or piece that holds it
    is_shown: bool = False  # by an object in the scene
    chart: Callable[[], charts.Chart] = charts.Chart.empty  # of the faces that have it
    is_back: bool = False  # of a solid


def things(photo: bpy.types.Collection, earlier_source: str | None = None) -> list[tuple[str, bpy.types.Object]]:
    """With their roles: its parts, then its pieces, and then those that were taken out of its collection."""
    recorded = [(record.name, record.object) for record in photo.unflat.parts if record.object]
    found = dict.fromkeys([*recorded, *photos.members(photo)])
    others = [other for other in photos.every_photo() if other != photo]
    known = {thing for _, thing in found} | photos.objects_of_others(photo)
    known |= {thing for other in others for thing in photos.contents(other)}
    own = {material for _, thing in found for material in slots.materials_of(thing)}
    sources = {photos.source_of(photo), earlier_source} - {None, *map(photos.source_of, others)}

    def is_its(material: bpy.types.Material) -> bool:
        return material in own or any(node.image.get(photos.SOURCE) in sources for node in textures.with_ours(material))

    strays = [thing for thing in bpy.data.objects if photos.ROLE in thing and thing not in known and not thing.library]
    return [*found, *((str(each[photos.ROLE]), each) for each in strays if any(map(is_its, slots.materials_of(each))))]


def offshoots(photo: bpy.types.Collection, source: str) -> list[bpy.types.Object]:
    """Its plaques and clouds of splats, with their duplicates, that were made while its picture had this source."""
    twins = {other for other in photos.every_photo() if other != photo and photos.source_of(other) == source}

    def is_its(thing: bpy.types.Object) -> bool:
        nearby = {each for scene in thing.users_scene for each in photos.photos_in(scene)}
        return not twins & nearby or (photo in nearby and thing.name.startswith(f"{photo.name} "))

    local = [thing for thing in bpy.data.objects if photos.ROLE not in thing and thing.data and not thing.data.library]
    shaped = [thing for thing in local if charts.TO_SIGHT in thing.data]
    return [thing for thing in shaped if thing.data.get(photos.SOURCE) == source and is_its(thing)]


def uses(photo: bpy.types.Collection, earlier_source: str | None = None) -> list[Use]:
    """A matched World is not among them: it is the scene's, and only its image's stamp ties it to a photo."""
    settings, holders, found = photo.unflat, defaultdict(list), []
    for role, thing in things(photo, earlier_source):
        for material in slots.materials_of(thing):
            holders[material].append((role, thing))
        if role == roles.DISPLACED and (modifier := nodes.modifier_with(thing, "Frame Width")):
            put, depth = partial(nodes.set_input, modifier, "Depth"), nodes.get_input(modifier, "Depth")
            found.append(Use(Purpose.GRID_DEPTH, depth, put, role, bool(thing.users_collection)))
    found += [use for material, its_holders in holders.items() for use in _of_material(material, its_holders)]
    for camera in (thing for thing in {*photo.all_objects, photos.part(photo, roles.CAMERA)} if thing):
        found += [_held(Purpose.PICTURE, each) for each in getattr(camera.data, "background_images", ())]
    found += [_held(Purpose.PICTURE, node) for node in materials.environment_nodes(settings.world)]
    found += [_held(Purpose.PICTURE, settings, "spare_picture")]
    found += [_held(Purpose.CANVAS, settings, name) for name in ("depth_canvas", "sky_canvas")]
    found += [_held(Purpose.KEPT, kept) for kept in settings.kept_images]
    picture = textures.picture_image(photo)  # which a part in any role may share
    return [replace(use, purpose=Purpose.PICTURE) if use.image == picture else use for use in found if use.image]


def _held(purpose: Purpose, holder: Any, name: str = "image", **more: Any) -> Use:
    return Use(purpose, getattr(holder, name), partial(setattr, holder, name), **more)


def _of_material(material: bpy.types.Material, holders: list[tuple[str, bpy.types.Object]]) -> Iterator[Use]:
    role, objects = str(material.get(photos.ROLE, holders[0][0])), [thing for _, thing in holders]
    is_shown, chart = any(thing.users_collection for thing in objects), partial(charts.of, objects, material)
    made = textures.made_nodes(role, material)
    for node in textures.nodes_of(material):
        purpose = Purpose.TEXTURE if node in made else Purpose.PICTURE
        yield _held(purpose, node, role=role, is_shown=is_shown, chart=chart, is_back=materials.is_back(material))
    if node := solid_view.node_of(material):
        yield Use(Purpose.SOLID_VIEW, node.image, partial(solid_view.put, material), role, is_shown, chart)
