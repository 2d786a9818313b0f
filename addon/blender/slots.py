"""An object's materials: those in its slots, and that of a Geometry Nodes modifier."""

import bpy

from . import nodes


def materials_of(part: bpy.types.Object) -> list[bpy.types.Material]:
    modifier = nodes.modifier_with(part, "Material")
    found = [slot.material for slot in part.material_slots] + [modifier and nodes.get_input(modifier, "Material")]
    return [material for material in dict.fromkeys(found) if isinstance(material, bpy.types.Material)]


def swap_materials(part: bpy.types.Object, swaps: dict[bpy.types.Material, bpy.types.Material]) -> None:
    for slot in part.material_slots:
        if slot.material in swaps:
            slot.material = swaps[slot.material]
    modifier = nodes.modifier_with(part, "Material")
    if modifier is not None and (old := nodes.get_input(modifier, "Material")) in swaps:
        nodes.set_input(modifier, "Material", swaps[old])
