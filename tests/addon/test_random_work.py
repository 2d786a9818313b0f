"""Seeded random sequences of ordinary work. Nothing of the artist's is gone, and nothing that they took out is left."""

import os

import bpy
import numpy as np
import pytest

SEEDS = range(int(os.environ.get("UNFLAT_TEST_SEEDS", "4")))
ALIKE = 1.5  # mean difference of two renders, of 255
GREEN = (0, 1, 0)


class Artist:
    def __init__(self, work, render, folder, rng):
        self.work, self.render, self.folder, self.rng = work, render, folder, rng
        self.names = set()  # of what they made or renamed
        self.strokes = []  # rows and columns of the picture
        self.marked = set()  # roles whose mesh they have worked on, in the current scene
        self.earlier_views = {}  # by scene

    def choose(self, things):
        return things[self.rng.integers(len(things))]

    def any_mesh(self):
        return self.choose(self.work.addon("photo.photos").members(self.work.photo))

    def transform(self):
        root = self.work.part("ROOT")
        thing = self.choose([root, root, self.any_mesh()[1]])
        reach = 1.0 if thing == root else 0.03
        thing.location = np.add(thing.location, reach * self.rng.normal(size=3))
        thing.rotation_euler = np.add(thing.rotation_euler, 0.3 * reach * self.rng.normal(size=3))
        thing.scale *= 2 ** (reach * self.rng.uniform(-1, 1))

    def apply(self):
        things = self.choose([list(self.work.photo.objects), [self.any_mesh()[1]], [self.work.part("ROOT")]])
        things = [thing for thing in things if thing.data is None or thing.data.users == 1]
        if things:
            self.keeping_the_view(lambda: self.work.run(bpy.ops.object.transform_apply, *things))

    def set_origin(self):
        mesh = self.any_mesh()[1].data
        things = [thing for thing in bpy.context.scene.objects if thing.data == mesh]  # or the others would jump
        self.keeping_the_view(lambda: self.work.run(bpy.ops.object.origin_set, *things, type="ORIGIN_GEOMETRY"))

    def separate(self):
        role, thing = self.any_mesh()
        if len(thing.data.polygons) > 8:
            piece = self.work.separate(thing)
            self.names.add(piece.name)
            self.note_edit(role, thing)
            self.set_apart(piece)

    def duplicate(self):
        piece = self.work.duplicate(self.any_mesh()[1], linked=bool(self.rng.integers(2)))
        self.names.add(piece.name)
        self.set_apart(piece)

    def set_apart(self, piece):
        """Two faces in one place render as either."""
        piece.location = np.add(piece.location, 0.05 * self.rng.normal(size=3))

    def mark_a_seam(self):
        role, thing = self.any_mesh()
        if thing.data.edges:
            thing.data.edges[0].use_seam = True
            self.note_edit(role, thing)

    def note_edit(self, role, thing):
        if (part := self.work.part(role)) is not None and part.data == thing.data:
            self.marked.add(role)

    def rename(self):
        thing = self.choose(list(self.work.photo.objects))
        self.names.discard(thing.name)
        thing.name = f"Mine {self.rng.integers(1 << 30)}"
        self.names.add(thing.name)

    def copy_the_scene(self):
        self.earlier_views[bpy.context.scene.name] = self.render()
        self.keeping_the_view(lambda: bpy.ops.scene.new(type="FULL_COPY"))

    def paint(self):
        if self.earlier_views or self.work.part("POINTS"):
            bpy.ops.unflat.paint(canvas="DEPTH")  # a copy of a scene shares its pictures, as always in Blender
            self.work.paint(self.work.photo.unflat.depth_canvas, *self.patch(), self.rng.random())
            self.rebuild(is_changed=True)
        else:
            self.strokes.append(self.patch())
            self.work.paint(self.work.image(), *self.strokes[-1], GREEN)

    def patch(self):
        row, column = self.rng.integers(20, 56), self.rng.integers(88)
        return slice(row, row + 8), slice(column, column + 8)

    def change_a_setting(self):
        name, values = self.choose(
            [
                ("mode", ["MESH", "DISPLACED", "POINTS"]),
                ("mode", ["MESH", "DISPLACED"]),
                ("faces", [1000, 3000]),
                ("depth_strength", [0.6, 1.4]),
                ("focal_length", [28, 45]),
                ("level", [False, True]),
            ]
        )
        setattr(self.work.photo.unflat, name, self.choose(values))
        self.rebuild(is_changed=True)

    def rebuild(self, is_changed=False):
        if self.marked:
            with pytest.raises(RuntimeError, match="You have edited"):
                bpy.ops.unflat.rebuild()
        before = self.work.positions()
        bpy.ops.unflat.rebuild(replace_edited=bool(self.marked))
        if not (is_changed or self.marked or self.strokes):
            assert self.work.positions() == pytest.approx(before, rel=1e-3, abs=1e-2)
        self.marked.clear()

    def reopen(self):
        self.keeping_the_view(lambda: self.work.reopen(self.folder))

    def keeping_the_view(self, operation):
        before = self.render()
        operation()
        assert difference(self.render(), before) < ALIKE

    def check(self):
        assert self.names <= set(bpy.data.objects.keys())
        picture = self.work.addon("pictures.textures").picture_image(self.work.photo)
        for stroke in self.strokes:
            assert (self.work.addon("blender.images").pixels_of(picture)[stroke] == GREEN).all()
        path = self.work.export(self.folder / "scene.glb")
        seen, roles = self.render(), {role for role, _ in self.work.addon("photo.photos").members(self.work.photo)}
        if "POINTS" not in roles:  # Blender renders no imported points
            with self.work.imported(path):
                assert difference(self.render(), seen) < ALIKE

    def check_earlier_scenes(self):
        for name, view in self.earlier_views.items():
            bpy.context.window.scene = bpy.data.scenes[name]
            assert difference(self.render(), view) < ALIKE


class Retoucher(Artist):
    """Also takes a marked figure out of the photo, and paints well clear of it."""

    def __init__(self, figure, render, folder, rng):
        super().__init__(figure.work, render, folder, rng)
        self.figure, self.number = figure, None
        self.is_painted_out = self.is_removed = False
        self.fill_strokes = []

    def patch(self):
        row, column = self.rng.integers(20, 56), self.rng.integers(40, 88)
        return slice(row, row + 8), slice(column, column + 8)

    def as_a_mesh(self):
        if self.work.photo.unflat.mode != "MESH":
            self.work.photo.unflat.mode = "MESH"
            self.rebuild(is_changed=True)
        self.marked.clear()  # the next operator replaces them

    def pick(self):
        if not self.is_removed:
            self.as_a_mesh()
            self.number = self.figure.pick()

    def remove(self):
        if self.number is None:
            self.pick()
        bpy.ops.unflat.remove_object(number=self.number, replace_edited=True)
        self.marked.clear()
        self.is_removed = True

    def paint_out(self):
        self.figure.paint_out()
        self.is_painted_out = True

    def paint_the_fill(self):
        if self.work.part("FILL"):
            self.fill_strokes.append((slice(0, 3), slice(column := self.rng.integers(40, 88), column + 3)))
            self.work.paint(self.work.image("FILL"), *self.fill_strokes[-1], GREEN)

    def paint_the_sky(self):
        bpy.ops.unflat.paint(canvas="SKY")
        self.work.paint(self.work.photo.unflat.sky_canvas, slice(14, 18), slice(80, 90), 1)

    def set_a_plate(self):
        if not (self.is_painted_out or self.is_removed or self.fill_strokes):  # it shows the figure, and is a new Fill
            self.as_a_mesh()
            self.figure.set_plate()

    def match_light(self):
        bpy.ops.unflat.match_light()

    def add_a_relief(self):
        bpy.ops.unflat.add_relief()

    def change_the_look(self):
        self.work.photo.unflat.look = self.choose(["UNLIT", "LIT", "CATCHER"])

    def delete_an_object(self):
        role, thing = self.any_mesh()
        if len(self.work.geometry()) > 1:
            self.names.discard(thing.name)
            self.marked -= {role} if thing == self.work.part(role) else set()
            self.work.run(bpy.ops.object.delete, thing)

    def move_to_a_copy(self):
        original = bpy.context.scene
        bpy.ops.scene.new(type="FULL_COPY")
        bpy.data.scenes.remove(original)
        self.names.clear()

    def rebuild(self, is_changed=True):
        bpy.ops.unflat.rebuild(replace_edited=True)
        self.marked.clear()

    def reopen(self):
        """The first save, whatever came before it."""
        self.choose([self.figure.save_without_the_backend, lambda: self.work.reopen(self.folder)])()
        assert self.names <= set(bpy.data.objects.keys())
        assert not (self.is_painted_out or self.is_removed) or self.figure.colour_in_file() == set()
        assert not self.is_removed or self.figure.outline_in_file() == set()

    def export(self):
        found = self.figure.colour_in_export(self.choose(["glb", "fbx", "usdz", "obj", "ply", "layers"]))
        assert not (found and (self.is_painted_out or self.is_removed))

    def check_strokes(self):
        self.work.photo.unflat.mode = "MESH"
        self.rebuild()
        for role, strokes in (("SURFACE", self.strokes), ("FILL", self.fill_strokes)):
            pixels = self.figure.images.pixels_of(self.work.image(role))
            assert all((pixels[stroke] == GREEN).all() for stroke in strokes)


RETOUCHING = (
    *("pick", "remove", "paint_out", "paint", "paint_the_fill", "paint_the_sky", "set_a_plate", "match_light"),
    *("change_the_look", "change_a_setting", "change_a_setting", "duplicate", "duplicate", "separate", "transform"),
    *("delete_an_object", "move_to_a_copy", "add_a_relief", "reopen", "reopen", "export"),
)
OPERATIONS = (
    *("transform", "apply", "set_origin", "separate", "duplicate", "mark_a_seam", "rename", "copy_the_scene"),
    *("paint", "change_a_setting", "change_a_setting", "rebuild", "reopen"),
)


def unlink_objects(photo):
    for thing in list(photo.objects):
        photo.objects.unlink(thing)


def difference(first, second):
    return np.abs(first[..., :3].astype(float) - second[..., :3]).mean()


@pytest.mark.parametrize("seed", SEEDS)
def test_ordinary_work_loses_nothing_and_exports_whole(work, render, tmp_path, seed):
    rng = np.random.default_rng(seed)
    artist = Artist(work.start(sky=True, points=2000), render, tmp_path, rng)
    for operation in rng.permutation(OPERATIONS):
        print("Step:", operation)
        getattr(artist, operation)()
        artist.check()
    artist.check_earlier_scenes()


@pytest.mark.parametrize("seed", SEEDS)
def test_what_is_taken_out_is_in_no_save_or_export_and_other_strokes_stay(figure, render, tmp_path, seed):
    rng = np.random.default_rng(seed)
    figure.start(**{"quality": "STANDARD", "faces": 20_000} if seed % 2 else {})
    artist = Retoucher(figure, render, tmp_path, rng)
    for operation in (*rng.permutation(RETOUCHING), "reopen", "export", "check_strokes"):
        print("Step:", operation)
        getattr(artist, operation)()
    photo = figure.work.photo
    picture = photo.unflat.picture
    artist.choose([bpy.data.collections.remove, unlink_objects])(photo)
    assert picture not in figure.work.reopen(tmp_path).read_bytes()
    assert all("Relief" in mesh.name for mesh in bpy.data.meshes)
    assert not [image for image in bpy.data.images if image.packed_file and not image.is_float]
