"""Unlit, lit, lamplit or shadow catcher."""

import bpy

from ..blender.slots import materials_of
from ..photo import materials, panoramas, photos, roles
from . import catcher, lamplight, normals


def apply_to_part(photo: bpy.types.Collection, part: bpy.types.Object, role: str) -> None:
    look = photo.unflat.look
    if role == roles.SKY:
        look = "UNLIT"  # no lamp reaches it
    elif role in roles.SEE_THROUGH:
        # A catcher is opaque, and would show their clear texels as black. So they are laid over the catchers,
        # which must not take them for an object of the artist's.
        part.visible_shadow, part.visible_diffuse = look == "UNLIT", look != "CATCHER"
        look = "UNLIT" if look == "CATCHER" else look
    elif roles.is_subject(role):  # with a rim, the same holds for all of it
        is_laid_over = look == "CATCHER" and any(map(materials.is_rim, materials_of(part)))
        part.visible_shadow = part.visible_diffuse = not is_laid_over or materials.has_back(part)
        look = "UNLIT" if is_laid_over else look
    elif role in roles.SCENERY:
        part.visible_shadow = look not in materials.LIT_LOOKS  # a rough copy of the photo's own shadows is blotches
    is_matched = any(materials.EXTRA_ALBEDO in world for world in bpy.data.worlds)
    for material in materials_of(part):
        materials.set_haze(material, photo.unflat_shot.haze)
        materials.set_look(material, look)
        if is_matched and look != "UNLIT":
            materials.allow_for_matched_light(material)
    part.is_shadow_catcher = look == "CATCHER"
    # A sphere's parts enclose everything. Its world has the same picture, and any range that they lack.
    if panoramas.is_sphere(photo):
        part.visible_shadow = part.visible_diffuse = part.visible_glossy = part.visible_volume_scatter = False


def apply(photo: bpy.types.Collection) -> None:
    for role, part in photos.members(photo):
        apply_to_part(photo, part, role)
    normals.smooth_if_lit(photo)
    for scene in bpy.data.scenes:
        in_scene = photos.photos_in(scene)
        if photo in in_scene:
            catcher.switch(scene, any(other.unflat.look == "CATCHER" for other in in_scene))
            lamplight.switch(scene, any(other.unflat.look == "LAMPLIT" for other in in_scene))
    _show_behind_camera(photo)


def _show_behind_camera(photo: bpy.types.Collection) -> None:
    """A rendered viewport sees through a shadow catcher and runs no passes, so the camera holds the photo up."""
    camera = photos.part(photo, roles.CAMERA)
    front = photos.parts(photo, (roles.SURFACE, roles.DISPLACED)).values()
    pictures = [node.image for part in front for node in materials.texture_nodes_of(part) if node.image]
    if camera is None or not pictures or panoramas.is_panorama(photo):
        return
    backgrounds = camera.data.background_images
    for background in [background for background in backgrounds if background.image == pictures[0]]:
        background.image = None  # or it would stay counted as a user
        backgrounds.remove(background)
    if photo.unflat.look == "CATCHER":
        background = backgrounds.new()
        background.image, background.alpha = pictures[0], 1
        camera.data.show_background_images = True
