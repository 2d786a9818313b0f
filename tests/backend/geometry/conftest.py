"""Small pictures whose depth is known, and a plain rasteriser to look at their scenes with."""

import io
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PIL import Image
from unflat.geometry.meshing.rasterise import rasterise
from unflat.photo import read_photo
from unflat.srgb import LIGHT_OF_CODE, codes_from_light
from unflat_models.estimate import Estimate, half_width

FOV = 60


@pytest.fixture(scope="session")
def as_photo():
    def make(pixels, kind="PNG"):
        file = io.BytesIO()
        Image.fromarray(pixels.astype(np.uint8)).save(file, kind)
        return read_photo(file.getvalue(), "photo")

    return make


@pytest.fixture(scope="session")
def as_estimate():
    def make(depth, measured=True, up=(0, 1, 0)):
        """Depth is in metres, and inf in the sky."""
        sky = np.isinf(depth)
        inverse = 1 / np.where(sky, depth[~sky].max(initial=1), depth)
        up = np.array(up, np.float32) / np.linalg.norm(up)
        return Estimate(inverse.astype(np.float32), sky.astype(np.float32), FOV, up, "test", measured=measured)

    return make


@pytest.fixture
def yard():
    """A red post on a grey floor, 1.2 m under a level camera, before a striped green wall and a blue sky."""
    rows, columns = np.mgrid[:144, :192] + 0.5
    focal = 96 / half_width(FOV)
    x, y = (columns - 96) / focal, (72 - rows) / focal
    floor = 1.2 / np.maximum(-y, 1e-6)
    depth = np.minimum(floor, 10)
    rgb = np.where((floor < 10)[..., None], (120, 120, 120), (30, 140, 30) + (rows // 4 % 2)[..., None] * 60)
    sky = y > 0.3
    depth[sky], rgb[sky] = np.inf, (90, 140, 250)
    post = (np.abs(x) < 0.12) & (y < 0.36) & (floor > 3.5)
    depth[post], rgb[post] = 3.5, (240, 10, 10)
    return SimpleNamespace(rgb=rgb, depth=depth, post=post, sky=sky & ~post, floor=(floor < 10) & ~post, focal=focal)


@pytest.fixture(scope="session")
def project():
    def to_picture(scene, points, move=(0, 0, 0)):
        """Pixels (n, 2) and depth (n,), for a camera moved along its own axes."""
        camera = scene.camera
        x, y, z = ((points - camera.to_world[:3, 3]) @ camera.to_world[:3, :3] - move).T
        focal = camera.width / 2 / half_width(camera.fov_x_degrees)
        return np.column_stack([camera.width / 2 - focal * x / z, camera.height / 2 + focal * y / z]), -z

    return to_picture


@pytest.fixture(scope="session")
def look(project):
    def drawn(scene, layer, move):
        """Inverse depth (0 where it is not) and colour (h, w, 4) of the layer's nearest face at each pixel's centre."""
        shape = scene.camera.height, scene.camera.width
        xy, depth = project(scene, layer.vertices, move)
        values = np.array([np.ones(len(depth)), layer.uv[:, 0], 1 - layer.uv[:, 1]]) / depth
        inverse, u, v = (rasterise(xy[layer.faces], each[layer.faces], shape) for each in values)
        nearest = np.zeros(shape)
        np.maximum.at(nearest.ravel(), inverse.pixels, inverse.values)
        front = nearest.ravel()[inverse.pixels] == inverse.values
        texture = np.array(Image.open(io.BytesIO(layer.texture.data)).convert("RGBA"))
        place = np.zeros((2, nearest.size), np.float32)
        for axis, fragments in enumerate((u, v)):
            texels = fragments.values / inverse.values * texture.shape[1 - axis] - 0.5
            place[axis, inverse.pixels[front]] = texels[front]
        return nearest, cv2.remap(texture, *place.reshape(2, *shape), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def render(scene, move=(0, 0, 0), only=None):
        """Depth (inf in holes) and colour (h, w, 4). Wisps are blended in linear light, and count from half opaque."""
        shape = scene.camera.height, scene.camera.width
        nearest, colour = np.zeros(shape), np.zeros((*shape, 4), np.uint8)
        for layer in sorted(scene.layers, key=lambda layer: layer.name.endswith("Wisps")):
            if only is None or layer.name in only:
                inverse_depth, seen = drawn(scene, layer, move)
                shows = counts = inverse_depth > nearest
                if layer.name.endswith("Wisps"):
                    counts, seen = shows & (seen[..., 3] > 127), laid_over(seen, colour)
                nearest[counts], colour[shows] = inverse_depth[counts], seen[shows]
        return np.divide(1, nearest, out=np.full(shape, np.inf), where=nearest > 0), colour.astype(float)

    return render


def laid_over(top, bottom):
    above = top[..., 3:] / 255
    below = bottom[..., 3:] / 255 * (1 - above)
    light = LIGHT_OF_CODE[top[..., :3]] * above + LIGHT_OF_CODE[bottom[..., :3]] * below
    return np.dstack([codes_from_light(light / np.maximum(above + below, 1e-9)), np.rint(255 * (above + below))])
