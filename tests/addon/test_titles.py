"""Titles, judged by renders with the photo and without it."""

import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree
from PIL import Image


@pytest.fixture
def portrait(work, tmp_path):
    """A figure whose head, this wide, nearly reaches the top, before a wall. Nothing in it is white."""

    def start(head_width=0.16):
        down, across = (np.mgrid[:108, :144] + 0.5) / np.array([108, 144])[:, None, None]
        head = np.hypot((across - 0.5) / head_width, (down - 0.3) / 0.4) < 0.5
        figure = head | ((abs(across - 0.5) < head_width) & (down > 0.48))
        colours = np.where(figure[..., None], (150, 60, 40), (40, 60, 110))
        grain = np.random.default_rng(0).integers(-25, 26, colours.shape)  # or the wall would be taken for bars
        Image.fromarray((colours + grain).astype(np.uint8)).save(tmp_path / "figure.png")
        np.save(tmp_path / "figure.npy", np.where(figure, 2, 5).astype(np.float32))
        return work.start(tmp_path / "figure.png").photo.unflat_shot

    return start


def letters_of(ink):
    """A mask for each 4-connected patch."""
    labels = np.where(ink, np.arange(1, ink.size + 1).reshape(ink.shape), 0)
    while True:
        grown = ink * np.max([np.roll(labels, step, axis) for step in (-1, 0, 1) for axis in (0, 1)], axis=0)
        if (grown == labels).all():
            return [labels == label for label in np.unique(labels[ink]) if (labels == label).sum() > 8]
        labels = grown


@pytest.fixture
def judge(work, render):
    """Over the shot: the most that is hidden of a letter, the least room to an edge, and the least letter height."""

    def run():
        scene, found = bpy.context.scene, []
        scene.render.resolution_percentage = 32_000 // max(scene.render.resolution_x, scene.render.resolution_y)
        for frame in np.linspace(scene.frame_start, scene.frame_end, 3):
            scene.frame_set(round(frame))
            whites = []
            for is_hidden in (True, False):
                for part in work.geometry():
                    part.hide_render = is_hidden
                whites.append(render()[..., :3].min(axis=2) > 200)
            ink, seen = whites
            letters, places = letters_of(ink), np.argwhere(ink) / ink.shape
            height = np.median([np.ptp(np.argwhere(letter)[:, 0]) for letter in letters]) / min(ink.shape)
            hidden = max(1 - seen[letter].mean() for letter in letters)
            found.append((hidden, min(places.min(), 1 - places.max()), height))
        return np.max(found, axis=0)[0], *np.min(found, axis=0)[1:]

    return run


@pytest.mark.parametrize(("preset", "text"), [("PUSH_IN", "APOLLO 11"), ("ORBIT", "HARBOUR")])
def test_a_title_stays_behind_readable_and_safe_through_the_shot_and_its_revisions(portrait, judge, preset, text):
    shot = portrait()
    bpy.ops.unflat.add_title(text=text)
    title = bpy.context.object
    bpy.ops.unflat.add_camera_move(preset=preset, shape="WIDE")
    hidden, room, height = judge()
    assert 0 < hidden <= 1 / 3 and room >= 0.1 and height > 0.06
    assert 2 < title.matrix_world.translation.y < 2.3 and title.data.body == text
    shot.camera.keyframe_insert("location", frame=30)
    shot.seconds, shot.shape = 6, "TALL"
    hidden, room, height = judge()
    assert hidden <= 1 / 3 and room >= 0.1 and height > 0.05


def test_with_no_room_behind_a_title_stands_in_front_and_says_so(addon, portrait, judge):
    photo = portrait(head_width=0.4).id_data
    bpy.ops.unflat.add_camera_move(preset="SLIDE", shape="TALL")
    titles = addon("shots.titles")
    assert titles.add(bpy.context, photo, photo.unflat_shot.camera, "APOLLO 11") == [titles.IN_FRONT]
    hidden, room, height = judge()
    assert hidden == 0 and room >= 0.1 and height > 0.08


def test_a_bold_letter_keeps_its_shape(addon, portrait):
    portrait()
    bpy.ops.unflat.add_title(text="M")
    mesh = bpy.context.object.to_mesh()
    points = addon("blender.meshes").positions_of(mesh)
    letter = BVHTree.FromPolygons(points.tolist(), [face.vertices for face in mesh.polygons])
    places = [points.min(axis=0) + np.ptp(points, axis=0) * (across, 0.3, 2) for across in (0.07, 0.25, 0.75, 0.93)]
    assert [letter.ray_cast(place, (0, 0, -1))[0] is not None for place in places] == [True, False, False, True]


def test_a_title_that_the_artist_has_placed_stays_there(work, portrait):
    shot = portrait()
    bpy.ops.unflat.add_camera_move(preset="SLIDE")
    bpy.ops.unflat.add_title()
    title = bpy.context.object
    title.location.x += 0.1
    before = title.location.copy(), title.data.size
    shot.shape = "TALL"
    work.rebuild()
    assert (title.location, title.data.size) == before


@pytest.mark.parametrize("text", ["", " \n"])
def test_a_title_with_no_letters_is_refused_and_leaves_nothing(portrait, text):
    portrait()
    before = {*bpy.data.objects, *bpy.data.curves, *bpy.data.materials}
    with pytest.raises(RuntimeError, match="Type the title's text"):
        bpy.ops.unflat.add_title(text=text)
    assert {*bpy.data.objects, *bpy.data.curves, *bpy.data.materials} == before
