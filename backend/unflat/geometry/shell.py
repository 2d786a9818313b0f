"""A room as a layer of quads. Each plane has a square-on page in one texture, and all pages have the same scale."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from unflat_models.estimate import Estimate
from unflat_models.imaging import (
    Size,
    dilate,
    erode,
    fit_size,
    hysteresis,
    pixel_centres,
    resize_area,
    resize_nearest,
    size_of,
)
from unflat_models.inpainting.holes import Holes
from unflat_models.painter import Painter
from unflat_models.room import UP, Room

from unflat.geometry.camera import Camera
from unflat.geometry.effort import Effort
from unflat.geometry.rooms.survey import dot
from unflat.geometry.scene import Layer, Role
from unflat.photo import Photo
from unflat.textures import encoded

GUTTER = 4  # texels round each page
MASK_SIZE = 256  # pixels along the photo's longer side, at which furniture is told from the room
FRINGE = 2  # pixels of that size: how far a thing's colours may reach past its depth
ON_PLANE = 0.07  # in log distance
LEAST_FACING = 0.75  # the cosine between a pixel's normal and its plane's
LAB_WEIGHTS = (0.4, 1, 1)  # light varies over a wall
OTHER_COLOUR, OTHER_SPREAD = 12, 3  # another colour is this far from a plane's, and so many times as far as is usual
FURNITURE, FITTING, BARE = range(3)  # what a pixel shows. A fitting, such as a window, stays but is not painted from.
QUAD = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
TRIANGLES = np.array([(0, 1, 2), (0, 2, 3)], np.int32)


@dataclass(frozen=True)
class Page:
    """The faces in one plane, as seen from inside the room."""

    faces: np.ndarray  # their numbers
    axes: np.ndarray  # (3, 3): right, up and the normal, in the room's axes
    corners: np.ndarray  # (n, 4, 3) in those axes, anticlockwise

    @property
    def origin(self) -> np.ndarray:
        return self.corners.min(axis=(0, 1))

    @property
    def extent(self) -> np.ndarray:
        return np.ptp(self.corners, axis=(0, 1))[:2]

    def points(self, size: Size) -> np.ndarray:
        """float32 (h, w, 3): where its texels lie in the room."""
        places = (pixel_centres(size) * (1, -1) + (0, 1)) * self.extent
        return (np.einsum("...i,ij", places, self.axes[:2]) + self.origin @ self.axes).astype(np.float32)


def shell_layer(photo: Photo, estimate: Estimate, camera: Camera, effort: Effort, painter: Painter) -> Layer:
    """`camera` stands in the turned scene, and its height gives the size. Each quad has four vertices of its own."""
    assert estimate.room is not None
    room, longest = estimate.room, min(effort.fine_size, 2 * max(photo.size))
    pages = _pages(room)
    density = longest / _shelved(np.array([page.extent for page in pages]))[1].max()
    sizes = np.ceil([page.extent * density for page in pages]).astype(int)
    places, atlas_size = _shelved(sizes + 2 * GUTTER)
    views = _Views(photo.rgb(longest), estimate, room, camera)
    atlas = np.full((*atlas_size[::-1], 3), views.wall_colour, np.uint8)
    vertices, uv = [], []
    for page, size, (left, top) in zip(pages, sizes.tolist(), places, strict=True):
        picture = views.painted(page, tuple(size), painter, effort.painted_size / effort.fine_size)
        picture = cv2.copyMakeBorder(picture, GUTTER, GUTTER, GUTTER, GUTTER, cv2.BORDER_REPLICATE)
        atlas[top : top + len(picture), left : left + picture.shape[1]] = picture
        corners = page.corners.reshape(-1, 3)
        vertices.append(corners @ page.axes)
        bottom_left = left + GUTTER, atlas_size[1] - top - GUTTER - size[1]
        uv.append(((corners - page.origin)[:, :2] / page.extent * size + bottom_left) / atlas_size)
    world = (np.concatenate(vertices) / room.camera_height + (0, 0, 1)) * camera.to_world[UP, 3]
    faces = np.arange(len(world), dtype=np.int32).reshape(-1, 4)[:, TRIANGLES].reshape(-1, 3)
    return Layer(Role.SHELL, world.astype(np.float32), faces, np.concatenate(uv, dtype=np.float32), encoded(atlas))


def _pages(room: Room) -> list[Page]:
    planes = np.column_stack([room.normals, dot(room.faces[:, 0], room.normals)])
    pages = []
    for plane in np.unique(planes, axis=0):
        faces, normal = np.flatnonzero((planes == plane).all(axis=1)), plane[:3]
        up = np.array([0, 1, 0] if normal[UP] else [0, 0, 1])
        axes = np.array([np.cross(up, normal), up, normal])
        ends = np.sort(room.faces[faces] @ axes.T, axis=1)
        pages.append(Page(faces, axes, np.where(np.c_[QUAD, np.zeros(4)], ends[:, 1:], ends[:, :1])))
    return pages


def _shelved(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Shelf packing, the tallest first: each rectangle's top left corner, and the size of the whole."""
    width = max(sizes[:, 0].max(), math.sqrt(1.3 * sizes.prod(axis=1).sum()))
    places, left, top, bottom = np.zeros_like(sizes), 0, 0, 0
    for number in np.argsort(-sizes[:, 1], kind="stable"):
        if left + sizes[number, 0] > width:
            left, top = 0, bottom
        places[number] = left, top
        left, bottom = left + sizes[number, 0], max(bottom, top + sizes[number, 1])
    return places, (places + sizes).max(axis=0)


class _Views:
    """What the photo shows of each page."""

    def __init__(self, rgb: np.ndarray, estimate: Estimate, room: Room, camera: Camera) -> None:
        self._rgb, self._room, self._camera = rgb, room, camera
        size = fit_size(size_of(estimate.sky), round(MASK_SIZE * camera.size_factor))
        inverse_depth = resize_nearest(np.where(estimate.is_sky, np.float32(1e-9), estimate.inverse_depth), size)
        planes, self._faces = room.cast(camera.rays(pixel_centres(size)))
        nearer = np.log(inverse_depth / np.maximum(planes, 1e-9))
        is_facing = dot(camera.normals(inverse_depth), (room.normals @ room.axes)[self._faces]) > LEAST_FACING
        self._is_flush, self._is_before = (np.abs(nearer) < ON_PLANE) & is_facing, nearer > ON_PLANE
        colours = resize_area(rgb, size)
        self._lab = cv2.cvtColor(colours, cv2.COLOR_RGB2LAB) * LAB_WEIGHTS
        is_wall = self._is_flush & (room.normals[self._faces, UP] == 0)
        self.wall_colour = np.median(colours[is_wall | ~is_wall.any()], axis=0)

    def _shows(self, page: Page) -> np.ndarray:
        """Depth hardly tells what stands close to a wall. It is whatever has another colour and touches furniture."""
        is_own = np.isin(self._faces, page.faces)
        is_flush, is_before = self._is_flush & is_own, self._is_before & is_own
        if not is_flush.any():
            return np.where(is_own & ~is_before, FITTING, FURNITURE)
        misses = np.linalg.norm(self._lab - np.median(self._lab[is_flush], axis=0), axis=-1)
        is_other = misses > max(OTHER_COLOUR, OTHER_SPREAD * np.median(misses[is_flush]))
        is_thing = is_before | (is_other & is_own)
        is_furniture = dilate(hysteresis(is_thing, erode(is_before, 1)) | is_before, FRINGE) | ~erode(is_own, 1)
        is_bare = is_flush & ~dilate(is_other, 1)
        is_fitting = dilate(erode(~is_furniture & ~is_bare, FRINGE), FRINGE) | ~dilate(is_furniture, 2 * FRINGE)
        return np.select([is_furniture, is_bare, is_fitting], [FURNITURE, BARE, FITTING], FURNITURE)

    def painted(self, page: Page, size: Size, painter: Painter, share: float) -> np.ndarray:
        """uint8 RGB. The network works at this `share` of the size."""
        points = np.einsum("...i,ij", page.points(size), self._room.axes.astype(np.float32))
        with np.errstate(divide="ignore", invalid="ignore"):
            uv = self._camera.project(points).astype(np.float32)
        is_seen = (self._camera.depth_of(points) > 0) & (np.abs(uv - 0.5).max(axis=-1) <= 0.5)
        uv[~is_seen] = 0
        shows = _sampled(self._shows(page).astype(np.uint8), uv, cv2.INTER_NEAREST) * is_seen
        picture = _sampled(self._rgb, uv, cv2.INTER_LINEAR)
        picture[shows == FURNITURE] = self.wall_colour  # which stays only if nothing of the plane is seen
        holes = replace(Holes.on_a_plane(shows == FURNITURE), known=shows == BARE)
        return painter.paint(picture, holes, math.ceil(share * max(size)))


def _sampled(picture: np.ndarray, uv: np.ndarray, interpolation: int) -> np.ndarray:
    x, y = np.moveaxis(uv * np.array(size_of(picture), np.float32) - 0.5, -1, 0)
    return cv2.remap(picture, x.copy(), y.copy(), interpolation, borderMode=cv2.BORDER_REPLICATE)
