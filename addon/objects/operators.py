"""Making, mending and removing a photo's objects. Each changes the photo's picks, and rebuilds."""

import json
from functools import partial
from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, FloatVectorProperty, IntProperty, StringProperty

from ..backend.jobs import JobError, Steps
from ..backend.picks import LAND, OBJECT, REMOVE, SKY, Click, Pick
from ..blender import editors
from ..blender.file_choice import ONCE, path_of
from ..building.operators import AsksForPicture, Rebuild
from ..controls.bases import JobOperator, NeedsPhoto, photo_of
from ..photo import kinds, photos, picks
from ..photo.options import THICKNESS

NO_OBJECTS = "Only a mesh or points have objects to pick. Build the photo as one of those first"
STEP = 1.1  # the ratio of distances by which Nearer and Farther move

_number = partial(IntProperty, min=0, options=ONCE, description="The object's number, or 0 for the selected one")
_clicks = partial(StringProperty, options=ONCE, description="As JSON: [[across, down, adds], ...], from 0 to 1")


def _parsed(clicks: str) -> tuple[Click, ...]:
    try:
        return tuple((float(u), float(v), bool(adds)) for u, v, adds in json.loads(clicks))
    except (TypeError, ValueError) as error:
        raise JobError("The clicks must be JSON, such as [[0.5, 0.6, true]]") from error


def _with_new(photo: bpy.types.Collection, **settings: Any) -> dict[str, Any]:
    if photo.unflat.mode not in kinds.WITH_OBJECTS:
        raise JobError(NO_OBJECTS)
    return {"picks": [*picks.stored(photo), Pick(picks.free_number(photo), **settings)]}


class MakesObject(Rebuild):
    suits_panorama = False

    def work(self: bpy.types.Operator, context: bpy.types.Context) -> Steps[list[str]]:

        uid = photo_of(context).session_uid
        notes = yield from Rebuild.work(self, context)
        photo = photos.find_again(uid)
        part = picks.part_of(photo, picks.stored(photo)[-1])
        if part is not None and part.name in context.view_layer.objects:
            editors.select_only(context, part)
        return notes


class UNFLAT_OT_split_subject(MakesObject, JobOperator):
    """Make what is at a point of the photo an object of its own"""

    bl_idname = "unflat.split_subject"
    bl_label = "Pick Object"

    point: FloatVectorProperty(size=2, min=0, max=1, default=(0.5, 0.5), options=ONCE)  # across and down the photo
    clicks: _clicks()  # in place of the point

    def changes(self, photo: bpy.types.Collection) -> dict[str, Any]:
        return _with_new(photo, clicks=_parsed(self.clicks or "[]") or ((*self.point, True),))


class UNFLAT_OT_split_mask(AsksForPicture, MakesObject, JobOperator):
    """Make an object from a mask of your own: a picture of the photo's shape, white or opaque on the object"""

    bl_idname = "unflat.split_mask"
    bl_label = "Use as Mask"

    def changes(self, photo: bpy.types.Collection) -> dict[str, Any]:
        from ..blender import images

        if not (mask := images.read_file(path_of(self.filepath))):
            raise JobError("That file is empty")
        return _with_new(photo, mask=mask)


class UNFLAT_OT_join_subject(Rebuild, JobOperator):
    """Make it part of the scene again, as the model saw it"""

    bl_idname = "unflat.join_subject"
    bl_label = "Join Object"

    number: _number()

    def changes(self, photo: bpy.types.Collection) -> dict[str, Any]:
        stored = picks.stored(photo)
        joined = picks.chosen(bpy.context, photo, self.number) if stored else None
        return {"picks": [pick for pick in stored if pick != joined]}


class UNFLAT_OT_remove_object(Rebuild, JobOperator):
    """Take the object and its contact shadow out of the picture and the depth. Only Undo brings it back"""

    bl_idname = "unflat.remove_object"
    bl_label = "Remove"

    number: _number()

    def changes(self, photo: bpy.types.Collection) -> dict[str, Any]:
        from ..mending import strokes

        pick = picks.chosen(bpy.context, photo, self.number)
        return {"picks": picks.with_changed(photo, pick, use=REMOVE), "strokes": strokes.away_from(photo, pick)}


class UNFLAT_OT_flatten_object(Rebuild, JobOperator):
    """Lay the object in one plane, as for a painting, a mirror or a sign. Press it again to get its shape back"""

    bl_idname = "unflat.flatten_object"
    bl_label = "Flatten"

    number: _number()

    def changes(self, photo: bpy.types.Collection) -> dict[str, Any]:
        pick = picks.chosen(bpy.context, photo, self.number)
        return {"picks": picks.with_changed(photo, pick, is_flat=not pick.is_flat)}


class UNFLAT_OT_make_solid(Rebuild, JobOperator):
    """Close the object with a back, so that it can be turned, printed or used in a game"""

    bl_idname = "unflat.make_solid"
    bl_label = "Make Solid"
    suits_panorama = False

    number: _number()
    thickness: FloatProperty(options=ONCE, **THICKNESS)  # unless it is given, the object keeps its own
    is_solid: BoolProperty(default=True, options=ONCE, description="Off takes its back away again")

    def changes(self, photo: bpy.types.Collection) -> dict[str, Any]:
        if photo.unflat.mode not in kinds.WITH_FILL:
            raise JobError("Only a mesh can be made solid. Build the photo as one first")
        settings = {"is_solid": self.is_solid}
        settings |= {"thickness": self.thickness} if self.properties.is_property_set("thickness") else {}
        if not self.number and picks.is_unpicked_cut_out(photo):
            return _with_new(photo, mask=photo.unflat.picture, **settings)
        return {"picks": picks.with_changed(photo, picks.chosen(bpy.context, photo, self.number), **settings)}


class UNFLAT_OT_move_object(Rebuild, JobOperator):
    """Change the object's distance. From the photo's camera it looks the same"""

    bl_idname = "unflat.move_object"
    bl_label = "Nearer or Farther"

    number: _number()
    factor: FloatProperty(default=STEP, min=0.05, max=20, options=ONCE, description="Below 1 brings it nearer")

    def changes(self, photo: bpy.types.Collection) -> dict[str, Any]:
        pick = picks.chosen(bpy.context, photo, self.number)
        return {"picks": picks.with_changed(photo, pick, distance=round(pick.distance * self.factor, 5))}


class UNFLAT_OT_mend_sky(Rebuild, JobOperator):
    """Make the object part of the sky"""

    bl_idname = "unflat.mend_sky"
    bl_label = "Turn Object into Sky"

    is_sky: BoolProperty(default=True, options=ONCE)
    number: _number()
    clicks: _clicks()  # in place of an object

    def changes(self, photo: bpy.types.Collection) -> dict[str, Any]:
        use = SKY if self.is_sky else LAND
        if clicks := _parsed(self.clicks or "[]"):
            return _with_new(photo, use=use, clicks=clicks)
        return {"picks": picks.with_changed(photo, picks.chosen(bpy.context, photo, self.number), use=use)}


class UNFLAT_OT_select_object(NeedsPhoto, bpy.types.Operator):
    """Select this object"""

    bl_idname = "unflat.select_object"
    bl_label = "Select Object"
    bl_options = {"UNDO", "INTERNAL"}

    number: _number()

    def execute(self, context: bpy.types.Context) -> set[str]:

        part = picks.part_of(photo_of(context), Pick(self.number, OBJECT))
        if part is None or part.name not in context.view_layer.objects:
            self.report({"INFO"}, "That object is not in the scene. Rebuild brings it back")
            return {"CANCELLED"}
        editors.leave_edit_mode(context)
        editors.select_only(context, part)
        return {"FINISHED"}
