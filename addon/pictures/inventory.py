"""Every place where a photo holds an image: in its parts and their pieces, in the scene or out of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from typing import Any

import bpy

from ..blender import nodes, slots
from ..photo import materials, photos, roles
from . import solid_view, textures


class Purpose(Enum):
    PICTURE = auto()  # the photo itself, or the whole range of an HDR sphere
    TEXTURE = auto()  # of the Fill, the Sky, the Wisps or a picked object's rim
    SOLID_VIEW = auto()
    GRID_DEPTH = auto()
    CANVAS = auto()
    KEPT = auto()  # a painted one that a rebuild has replaced


@dataclass(frozen=True)
class Use:
    purpose: Purpose
    image: bpy.types.Image
    put: Callable[[bpy.types.Image | None], None]  # another in its place
    role: str | None = None  # of the part or piece that holds it
    is_shown: bool = False  # by an object in the scene


def uses(photo: bpy.types.Collection) -> list[Use]:
    """A matched World is not among them: it is the scene's, and only its image's stamp ties it to a photo."""
    settings = photo.unflat
    things = [*((record.name, record.object) for record in settings.parts if record.object), *photos.members(photo)]
    found = [use for role, thing in dict.fromkeys(things) for use in _of_object(role, thing)]
    found += [_held(Purpose.PICTURE, node) for node in materials.environment_nodes(settings.world)]
    found += [_held(Purpose.PICTURE, settings, "spare_picture")]
    found += [_held(Purpose.CANVAS, settings, name) for name in ("depth_canvas", "sky_canvas")]
    found += [_held(Purpose.KEPT, kept) for kept in settings.kept_images]
    picture = textures.picture_image(photo)  # which a part in any role may share
    return [replace(use, purpose=Purpose.PICTURE) if use.image == picture else use for use in found if use.image]


def _held(purpose: Purpose, holder: Any, name: str = "image", **more: Any) -> Use:
    return Use(purpose, getattr(holder, name), partial(setattr, holder, name), **more)


def _of_object(role: str, thing: bpy.types.Object) -> Iterator[Use]:
    if thing.type == "CAMERA":
        yield from (_held(Purpose.PICTURE, background) for background in thing.data.background_images)
    if role == roles.DISPLACED and (modifier := nodes.modifier_with(thing, "Frame Width")):
        put = partial(nodes.set_input, modifier, "Depth")
        yield Use(Purpose.GRID_DEPTH, nodes.get_input(modifier, "Depth"), put, role, bool(thing.users_collection))
    for material in slots.materials_of(thing):
        is_shown = bool(thing.users_collection) or material.users > 1
        if node := materials.texture_node(material):
            purpose = Purpose.TEXTURE if textures.is_made(role, material) else Purpose.PICTURE
            yield _held(purpose, node, role=role, is_shown=is_shown)
        if node := solid_view.node_of(material):
            yield Use(Purpose.SOLID_VIEW, node.image, partial(solid_view.put, material), role, is_shown)
