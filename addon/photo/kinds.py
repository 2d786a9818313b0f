"""The kinds of scene that a photo can be built as. In the interface and in a .blend, a kind is the photo's `mode`."""

from dataclasses import dataclass

import bpy

from . import roles


@dataclass(frozen=True)
class Kind:
    id: str  # in lower case, the `kind` of a request
    label: str
    description: str
    icon: str
    role: str  # of the part that every scene of this kind has
    live_inputs: tuple[str, ...] = ()  # of that part's modifier, which the panel shows


# fmt: off
MESH = Kind("MESH", "Mesh", "A light mesh, cut at outlines, with the background continued behind them", "MESH_DATA",
            roles.SURFACE)
DISPLACED = Kind("DISPLACED", "Displaced", "A grid whose depth you can change and animate live", "MOD_DISPLACE",
                 roles.DISPLACED, ("Resolution", "Depth Strength", "Edge Cutting", "Flat Relief"))
POINTS = Kind("POINTS", "Points", "A cloud of coloured points", "POINTCLOUD_DATA", roles.POINTS, ("Point Size",))
SPLATS = Kind("SPLATS", "Splats", "Gaussian splats, in the photo's own light", "OUTLINER_OB_POINTCLOUD",
              roles.SURFACE)
# fmt: on

KINDS = (MESH, DISPLACED, POINTS, SPLATS)  # a .blend holds the index, so add at the end
WITH_OBJECTS = (MESH.id, POINTS.id, SPLATS.id)  # the modes in which objects can be picked
WITH_FILL = (MESH.id, SPLATS.id)
OFFERED = [kind for kind in KINDS if kind is not SPLATS or bpy.app.version >= (5, 3)]
ENUM_ITEMS = [(kind.id, kind.label, kind.description, kind.icon, KINDS.index(kind)) for kind in OFFERED]


def named(name: str) -> Kind:
    """By a photo's `mode` or a result's `kind`. A mode that this Blender does not offer reads as no name."""
    return next((kind for kind in KINDS if kind.id == name.upper()), MESH)
