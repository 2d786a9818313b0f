"""What a photo keeps in the .blend. Nothing here is a path, a program, a host or a model: files come from strangers.

photo/options.py has the options that shape it, and says what in them is part of the format.
"""

import bpy
from bpy import props

from .photo import options

LOOKS = (
    ("UNLIT", "Unlit", "Exactly the photo, whatever the lights", 0),
    ("LIT", "Lit", "Takes your lights and shadows like any other object", 1),
    ("CATCHER", "Shadow Catcher", "The photo as it is, plus the shadows of your own objects. Needs Cycles", 2),
    ("LAMPLIT", "Lamplit", "The photo as it is, and brighter where your lamps shine on it", 3),
)
EXPORT_FORMATS = (
    ("GLB", "GLB", "glTF, for the web and game engines", 0),
    ("FBX", "FBX", "For Unreal, Unity, Maya and Cinema 4D", 1),
    ("USDZ", "USDZ", "For Apple devices and USD pipelines", 2),
    ("OBJ", "OBJ", "Opens almost anywhere", 3),
    ("PLY", "PLY", "For point cloud and scanning tools", 4),
    ("STL", "STL", "For 3D printing tools", 5),
    ("HTML", "Web Page", "One file that opens in any browser, and follows the mouse", 6),
    ("SPLATS", "Splats", "Gaussian splats in a PLY, for splat viewers and game engines", 7),
)


def _apply_look(settings: "UnflatPhoto", context: bpy.types.Context) -> None:
    from . import staging
    from .looks import looks
    from .photo import sharing

    sharing.make_single_user(settings.id_data)
    looks.apply(settings.id_data)
    staging.show_colours(context, settings.id_data)


def _show_shell(settings: "UnflatPhoto", context: bpy.types.Context) -> None:
    from .photo import shells

    shells.show(settings.id_data)


class UnflatPart(bpy.types.PropertyGroup):
    """One object of a photo as it was last built, to tell the artist's changes from ours. Its name is its role."""

    object: props.PointerProperty(type=bpy.types.Object)
    built_matrix: props.FloatVectorProperty(size=(4, 4), subtype="MATRIX")
    built_mesh: props.StringProperty()  # a fingerprint
    built_attributes: props.StringProperty()  # another
    # While it is out of the scene: where it stood in the photo's built space, and what was applied to its mesh.
    rest_matrix: props.FloatVectorProperty(size=(4, 4), subtype="MATRIX")
    applied_matrix: props.FloatVectorProperty(size=(4, 4), subtype="MATRIX")
    rest_collections: props.StringProperty()  # the names of those that it was in, one a line
    has_own_grade: props.BoolProperty(default=True)  # and whether its grade differed from the rest of the photo's


class UnflatPick(bpy.types.PropertyGroup):
    """As in backend/picks.py."""

    number: props.IntProperty()
    use: props.StringProperty()
    is_flat: props.BoolProperty()
    distance: props.FloatProperty(default=1)
    is_solid: props.BoolProperty()
    thickness: options.fixed(props.FloatProperty, **options.THICKNESS)
    coverage: props.StringProperty(subtype="BYTE_STRING")


class UnflatKeptImage(bpy.types.PropertyGroup):
    image: props.PointerProperty(type=bpy.types.Image)


class UnflatReplaced(bpy.types.PropertyGroup):
    """One setting of a scene. Its name is the setting's path."""

    original: props.StringProperty()  # JSON
    assigned: props.StringProperty()
    camera: props.PointerProperty(type=bpy.types.Object)  # the original, if the setting is the scene's camera
    world: props.PointerProperty(type=bpy.types.World)  # or its world


@options.as_properties(options.OPTIONS)
class UnflatPhoto(bpy.types.PropertyGroup):
    format_version: props.IntProperty()  # 0 in a collection that is no photo
    parts: props.CollectionProperty(type=UnflatPart)
    width: props.IntProperty()  # of the upright photo, in pixels
    height: props.IntProperty()
    window: props.FloatVectorProperty(size=4, default=(0, 0, 1, 1))  # left, top, right and bottom, from 0 to 1
    fov_x_degrees: props.FloatProperty()
    # Of a panorama. The size and the lens above are then those of an ordinary view from its centre.
    projection: props.StringProperty()  # equirectangular or cylindrical; empty for a photo
    panorama_size: props.IntVectorProperty(size=2)
    panorama_degrees: props.FloatVectorProperty(size=3)  # across, and the latitudes of its top and bottom edge
    panorama_rotation: props.FloatVectorProperty(size=4, subtype="QUATERNION")  # from its own axes to the built space
    world: props.PointerProperty(type=bpy.types.World)  # that a whole sphere makes
    lens_from: props.StringProperty()  # user, exif or model
    units_per_metre: props.FloatProperty(default=1, min=1e-9)
    covered_move: props.FloatProperty()  # how far a camera can leave the photo's before a hole shows; 0 if unknown
    risks: props.FloatVectorProperty(size=4)  # left, down, right and up: how much such a move uncovers
    built_request: props.StringProperty()  # JSON

    # What the backend needs to rebuild, so that neither the photo's file nor a network is needed again.
    picture: props.StringProperty(subtype="BYTE_STRING")
    estimate: props.StringProperty(subtype="BYTE_STRING")
    estimated_at: props.StringProperty()  # its quality; the best if it cannot be renewed
    clean_plate: props.StringProperty(subtype="BYTE_STRING")
    use_clean_plate: props.BoolProperty()
    picks: props.CollectionProperty(type=UnflatPick)
    use_subject: props.BoolProperty()  # whether it has an object
    subject: props.FloatVectorProperty(size=2, min=0, max=1)  # only for migrations.py
    maps: props.StringProperty(subtype="BYTE_STRING")  # the model's depth and sky, from which a canvas starts
    depth_canvas: props.PointerProperty(type=bpy.types.Image)
    sky_canvas: props.PointerProperty(type=bpy.types.Image)
    spare_picture: props.PointerProperty(type=bpy.types.Image)  # to show while painting, if no part has the picture
    built_painting: props.StringProperty()  # a checksum of the painted picture last built from; empty if unpainted
    retouched: props.StringProperty(subtype="BYTE_STRING")  # a PNG of where it was painted on without the backend
    cloud: props.PointerProperty(type=bpy.types.Object)  # of its splats
    kept_images: props.CollectionProperty(type=UnflatKeptImage)  # painted textures that a rebuild has replaced

    look: options.fixed(props.EnumProperty, name="Look", items=LOOKS, default="UNLIT", update=_apply_look)
    is_empty_room: options.fixed(
        props.BoolProperty,
        name="Empty Room",
        description="Show, render and export the shell alone",
        update=_show_shell,
    )
    photo_opacity: props.FloatProperty(
        name="Photo",
        description="How strongly the photo shows over the depth while you paint",
        subtype="FACTOR",
        default=0.55,
        min=0,
        max=1,
        options=set(),
    )
    export_format: options.fixed(props.EnumProperty, name="Format", items=EXPORT_FORMATS, default="GLB")


def register() -> None:
    bpy.types.Collection.unflat = props.PointerProperty(type=UnflatPhoto)
    bpy.types.Scene.unflat_replaced = props.CollectionProperty(type=UnflatReplaced)


def unregister() -> None:
    del bpy.types.Scene.unflat_replaced
    del bpy.types.Collection.unflat
