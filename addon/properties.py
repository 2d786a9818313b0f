"""What a photo keeps in the .blend. Nothing here is a path, a program, a host or a model: files come from strangers.

photo/options.py has the options that shape it, and says what in them is part of the format.
"""

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)

from .photo import options

LOOKS = (
    ("UNLIT", "Unlit", "Exactly the photo, whatever the lights", 0),
    ("LIT", "Lit", "Takes your lights and shadows like any other object", 1),
    ("CATCHER", "Shadow Catcher", "The photo as it is, plus the shadows of your own objects. Needs Cycles", 2),
)
EXPORT_FORMATS = (
    ("GLB", "GLB", "glTF, for the web and game engines", 0),
    ("FBX", "FBX", "For Unreal, Unity, Maya and Cinema 4D", 1),
    ("USDZ", "USDZ", "For Apple devices and USD pipelines", 2),
    ("OBJ", "OBJ", "Opens almost anywhere", 3),
    ("PLY", "PLY", "For point cloud and scanning tools", 4),
    ("STL", "STL", "For 3D printing tools", 5),
)


def _apply_look(settings: "UnflatPhoto", context: bpy.types.Context) -> None:
    from . import staging
    from .looks import looks
    from .photo import sharing

    sharing.make_single_user(settings.id_data)
    looks.apply(settings.id_data)
    staging.show_colours(context, settings.id_data)


class UnflatPart(bpy.types.PropertyGroup):
    """One object of a photo as it was last built, to tell the artist's changes from ours. Its name is its role."""

    object: PointerProperty(type=bpy.types.Object)
    built_matrix: FloatVectorProperty(size=(4, 4), subtype="MATRIX")
    built_mesh: StringProperty()  # a fingerprint
    built_attributes: StringProperty()  # another
    # While it is out of the scene: where it stood in the photo's built space, and what was applied to its mesh.
    rest_matrix: FloatVectorProperty(size=(4, 4), subtype="MATRIX")
    applied_matrix: FloatVectorProperty(size=(4, 4), subtype="MATRIX")
    rest_collections: StringProperty()  # the names of those that it was in, one a line
    has_own_grade: BoolProperty(default=True)  # and whether its grade differed from the rest of the photo's


class UnflatPick(bpy.types.PropertyGroup):
    """As in backend/picks.py."""

    number: IntProperty()
    use: StringProperty()
    is_flat: BoolProperty()
    distance: FloatProperty(default=1)
    coverage: StringProperty(subtype="BYTE_STRING")


class UnflatKeptImage(bpy.types.PropertyGroup):
    image: PointerProperty(type=bpy.types.Image)


class UnflatReplaced(bpy.types.PropertyGroup):
    """One setting of a scene. Its name is the setting's path."""

    original: StringProperty()  # JSON
    assigned: StringProperty()
    camera: PointerProperty(type=bpy.types.Object)  # the original, if the setting is the scene's camera
    world: PointerProperty(type=bpy.types.World)  # or its world


@options.as_properties(options.OPTIONS)
class UnflatPhoto(bpy.types.PropertyGroup):
    format_version: IntProperty()  # 0 in a collection that is no photo
    parts: CollectionProperty(type=UnflatPart)
    width: IntProperty()  # of the upright photo, in pixels
    height: IntProperty()
    window: FloatVectorProperty(size=4, default=(0, 0, 1, 1))  # left, top, right and bottom inside any border, 0 to 1
    fov_x_degrees: FloatProperty()
    # Of a panorama. The size and the lens above are then those of an ordinary view from its centre.
    projection: StringProperty()  # equirectangular or cylindrical; empty for a photo
    panorama_size: IntVectorProperty(size=2)
    panorama_degrees: FloatVectorProperty(size=3)  # across, and the latitudes of its top and bottom edge
    panorama_rotation: FloatVectorProperty(size=4, subtype="QUATERNION")  # from its own axes to the built space
    world: PointerProperty(type=bpy.types.World)  # that a whole sphere makes
    lens_from: StringProperty()  # user, exif or model
    units_per_metre: FloatProperty(default=1, min=1e-9)
    covered_move: FloatProperty()  # how far a camera can leave the photo's before a hole shows; 0 if unknown
    built_request: StringProperty()  # JSON

    # What the backend needs to rebuild, so that neither the photo's file nor a network is needed again.
    picture: StringProperty(subtype="BYTE_STRING")
    estimate: StringProperty(subtype="BYTE_STRING")
    estimated_at: StringProperty()  # its quality; the best if it cannot be renewed
    clean_plate: StringProperty(subtype="BYTE_STRING")
    use_clean_plate: BoolProperty()
    picks: CollectionProperty(type=UnflatPick)
    use_subject: BoolProperty()  # whether it has an object
    subject: FloatVectorProperty(size=2, min=0, max=1)  # only for migrations.py
    maps: StringProperty(subtype="BYTE_STRING")  # the model's depth and sky, from which a canvas starts
    depth_canvas: PointerProperty(type=bpy.types.Image)
    sky_canvas: PointerProperty(type=bpy.types.Image)
    spare_picture: PointerProperty(type=bpy.types.Image)  # to show while painting, if no part has the picture
    built_painting: StringProperty()  # a checksum of the painted picture as it was last built from; empty if unpainted
    kept_images: CollectionProperty(type=UnflatKeptImage)  # painted textures that a rebuild has replaced

    look: options.fixed(EnumProperty, name="Look", items=LOOKS, default="UNLIT", update=_apply_look)
    photo_opacity: FloatProperty(
        name="Photo",
        description="How strongly the photo shows over the depth while you paint",
        subtype="FACTOR",
        default=0.55,
        min=0,
        max=1,
        options=set(),
    )
    export_format: options.fixed(EnumProperty, name="Format", items=EXPORT_FORMATS, default="GLB")


def register() -> None:
    bpy.types.Collection.unflat = PointerProperty(type=UnflatPhoto)
    bpy.types.Scene.unflat_replaced = CollectionProperty(type=UnflatReplaced)


def unregister() -> None:
    del bpy.types.Scene.unflat_replaced
    del bpy.types.Collection.unflat
