"""A photo's options as a request to the backend. It never names a model: a rebuild runs none."""

import json
from typing import Any

import bpy

from . import kinds
from .options import OPTIONS, Option, Values


def request_of(values: Values, options: tuple[Option, ...] = OPTIONS) -> dict[str, Any]:
    kind = kinds.named(values["mode"])
    fields = {option.field: option.sent(values) for option in options if option.field and kind in option.kinds}
    return {field: value for field, value in fields.items() if value is not None}


def rebuild_request(photo: bpy.types.Collection, changes: Values | None = None) -> dict[str, Any]:
    """`changes` are settings to try. The caller keeps them only if the backend accepts them."""
    values = {option.name: getattr(photo.unflat, option.name) for option in OPTIONS}
    return request_of({**values, "units_per_metre": photo.unflat.units_per_metre, **(changes or {})})


def signature(photo: bpy.types.Collection) -> str:
    return json.dumps(rebuild_request(photo))


def built_request(photo: bpy.types.Collection) -> dict[str, Any] | None:
    """The last build's, or None if it is damaged. Only options and kinds of scene pass, as a file may be anyone's."""
    try:
        built = dict(json.loads(photo.unflat.built_request))
    except (TypeError, ValueError):
        return None
    fields = {option.field for option in OPTIONS}
    is_scene = built.get("kind") in [kind.id.lower() for kind in kinds.KINDS]
    return {field: value for field, value in built.items() if field in fields} if is_scene else None


def is_rebuild_due(photo: bpy.types.Collection) -> bool:
    if (built := built_request(photo)) is None:
        return True
    # An option that is newer than the file was at its default when the photo was built.
    defaults = {option.name: photo.unflat.bl_rna.properties[option.name].default for option in OPTIONS}
    unset = rebuild_request(photo, defaults | {"mode": photo.unflat.mode})
    return rebuild_request(photo) != unset | built
