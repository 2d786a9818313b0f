"""A photo with a magenta figure before its wall, and the search for it in a .blend and in exports."""

import io
import zipfile
from unittest import mock

import bpy
import numpy as np
from PIL import Image

PLACE = np.s_[18:38, 8:24]  # all of the figure lies in here
AROUND = np.s_[22:41, 5:27]  # most of it, and else only wall
MAGENTA, GREY = (255, 0, 255), 0.6
SIZE = (96, 64)
RADIANCE = ("radiance:base", "vector", 4)


def magenta_in(pixels):
    """Of 255. It also finds the figure where it shows faintly, as through the sky's canvas."""
    red, green, blue = np.moveaxis(np.asarray(pixels, float)[..., :3], -1, 0)
    is_it = (np.minimum(red, blue) - green > 60) & (np.abs(red - blue) < 30) & (green < 130)
    if np.shape(pixels)[-1] == 4:  # a faint rim may have any colour, but not the figure's own
        alpha, is_own = np.asarray(pixels)[..., 3], np.abs(np.asarray(pixels, float)[..., :3] - MAGENTA).max(-1) < 5
        is_it &= (alpha > 128) | ((alpha > 64) & (red > 170)) | is_own  # mixed with grey, it is at least this red
    return np.count_nonzero(is_it)


def file_pixels(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGBA"))


def around(grid):
    return np.asarray(Image.fromarray(np.asarray(grid, np.float32)).resize(SIZE, Image.Resampling.NEAREST))[AROUND]


class Figure:
    def __init__(self, work, make_photo, folder):
        self.work, self.folder, self.path = work, folder, make_photo(sky=True)
        self.images = work.addon("blender.images")
        self.mask = np.zeros(SIZE[::-1], bool)
        self.mask[18:38, 13:19] = self.mask[24:29, 8:24] = True
        pixels, depth = np.array(Image.open(self.path)), np.load(self.path.with_suffix(".npy"))
        pixels[self.mask], depth[self.mask] = MAGENTA, 3
        Image.fromarray(pixels).save(self.path)
        np.save(self.path.with_suffix(".npy"), depth)
        Image.fromarray(self.mask).convert("L").save(folder / "mask.png")
        pixels[pixels[..., 0] > pixels[..., 2].astype(int) + 120] = (0, 160, 160)  # a plate without the box
        Image.fromarray(pixels).save(folder / "plate.png")

    def start(self, **options):
        return self.work.start(self.path, **{"points": 2000} | options)

    def pick(self):
        bpy.ops.unflat.split_mask(filepath=str(self.folder / "mask.png"), replace_edited=True)
        return self.work.photo.unflat.picks[-1].number

    def remove(self):
        bpy.ops.unflat.remove_object(number=self.pick())

    def paint_out(self):
        textures = self.work.addon("pictures.textures")
        textures.load_picture(self.work.photo)
        self.work.paint(textures.image_to_show(self.work.photo), *PLACE, GREY)

    def save_without_the_backend(self):
        with mock.patch.object(self.work.addon("connection"), "is_set_up", lambda: False):
            return self.work.reopen(self.folder)

    def set_plate(self):
        bpy.ops.unflat.set_clean_plate(filepath=str(self.folder / "plate.png"), replace_edited=True)

    def colour_in_file(self):
        """The names of all that has it."""
        found = {}
        for image in (image for image in bpy.data.images if image.size[0]):
            found[image.name] = self.images.rgba_of(image)
            for name, value in image.items():
                if isinstance(value, bytes) and self.images.suffix_of(value):
                    found[f"{image.name} {name}"] = file_pixels(value)
        for photo in bpy.data.collections:
            for name in (name for name in ("picture", "clean_plate") if getattr(photo.unflat, name)):
                found[f"{photo.name} {name}"] = file_pixels(getattr(photo.unflat, name))
        for mesh in bpy.data.meshes:
            for colours in mesh.color_attributes:
                found[mesh.name] = 255 * self.work.addon("blender.meshes").array_of(colours.data, "color_srgb", 4)
        for cloud in bpy.data.pointclouds:
            found[cloud.name] = 255 * (0.5 + 0.2821 * self.work.addon("blender.meshes").read(cloud, *RADIANCE)[:, :3])
        return {name for name, pixels in found.items() if magenta_in(pixels)}

    def outline_in_file(self):
        """The names of all in which the wall round it is uneven."""
        grids = {}
        for photo in (photo for photo in bpy.data.collections if photo.unflat.format_version):
            for archive in (np.load(io.BytesIO(data)) for data in (photo.unflat.estimate, photo.unflat.maps)):
                grids |= {f"{name} {len(grids)}": archive[name] for name in ("inverse_depth", "sky")}
                if "coverage" in archive:
                    grids["coverage"] = file_pixels(archive["coverage"].tobytes())[..., 0]
            grids |= {f"pick {pick.number}": file_pixels(pick.coverage)[..., 0] for pick in photo.unflat.picks}
        for image in (image for image in bpy.data.images if self.images.have_same_aspect(image.size, SIZE)):
            grids[image.name] = self.images.floats_of(image)[..., 0 if image.is_float else 3]
        found = {name for name, grid in grids.items() if np.ptp(around(grid)) > 0.1 * grid.max()}
        return found | {mesh.name for mesh in bpy.data.meshes if self._has_outline(mesh)}

    def _has_outline(self, mesh):
        """Something stands before the wall there, or the vertices crowd along its outline."""
        charts = self.work.addon("pictures.charts")
        if charts.TO_SIGHT not in mesh or not mesh.vertices:
            return False
        sights = charts.sights_of(mesh)
        across, down = ((0.5 + sights[:, :2] / sights[:, 2:].clip(1e-9)) * SIZE).T
        is_there = (across > 7) & (across < 25) & (down > 20) & (down < 39)
        if "unflat_carving" in mesh:
            heights = self.work.addon("photo.edits").built_positions(mesh)[:, 2]
            return bool(is_there.any() and np.ptp(heights[is_there]) > 0.25 * heights.max())
        if not mesh.polygons:
            return bool(is_there.any() and sights[is_there, 2].max() > 1.3 * sights[is_there, 2].min())
        corners = np.array([(13, 24), (19, 24), (8, 24), (24, 24), (8, 29), (24, 29), (13, 38), (19, 38)])
        distances = np.abs(np.column_stack([across, down])[:, None] - corners).max(axis=2).min(axis=0)
        return (distances < 2.1).sum() >= 6 or bool(is_there.all())

    def colour_in_export(self, suffix):
        folder = self.folder / f"export {len(list(self.folder.iterdir()))}"
        folder.mkdir()
        if suffix == "layers":
            bpy.ops.unflat.export_layers(directory=str(folder))
            return sum(magenta_in(file_pixels(file.read_bytes())) for file in folder.glob("*/*.png"))
        path = self.work.export(folder / f"scene.{suffix}")
        if suffix == "ply":
            with self.work.imported(path):
                return len(self.colour_in_file() & {"scene"})
        files = [file.read_bytes() for file in folder.iterdir()]
        files += (
            [zipfile.ZipFile(path).read(name) for name in zipfile.ZipFile(path).namelist()] if suffix == "usdz" else []
        )
        pictures = [
            start + rest
            for data in files
            for start in (b"\x89PNG\r\n", b"\xff\xd8\xff\xe0")
            for rest in data.split(start)[1:]
        ]
        return sum(magenta_in(file_pixels(picture)) for picture in pictures)
