"""Where a shot's frame lies: inside the photo all through the move, and round what it has to keep.

A rectangle is (2, 2), its lower left and its upper right corner, in the shot camera's tangents before any zoom. The
frame's size and centre become a focal length and a lens shift, so they do not change the camera's path.
"""

from dataclasses import dataclass

import numpy as np

from .depth_grid import DepthGrid
from .moves import Shot
from .subject import Subject

HEADROOM = 0.05  # of the frame's height
GENEROUS_HEADROOM = 0.15  # depth can miss a thin tip, so a frame rises this far in the photo where that crops nothing
ROOM = np.array([(0.02, 0.02), (0.02, HEADROOM)])  # on each side, of the frame's width or height
KEPT_ROOM = 0.35  # of the photo's own room; the rest pays for the move
TOUCHING = 0.015  # of the frame: what is this close to the photo's edge stays cut as the photographer cut it
HEAD_WIDTH = 0.4  # of the frame's width, kept round the highest point where not all heads fit
TOO_TALL = 1.2  # times the frame's height
FACE_SHARES = (0.95, 0.85, 0.7)  # of the frame's height, that so tall a subject keeps from its top down
CLOSE_UP = 0.4  # of the frame's width; a narrower head needs only the last of those shares
EDGE_SAFETY = 0.005  # of the frame; covers rounded frame sizes and the curves between keys
DRIFT = 0.3  # of its size, how far a frame may lie from where it would be with no move
OPEN_SIDE = 2.0  # times the photo's size, how far a frame may reach where the photo is transparent
OUTWARDS = np.array([[-1.0], [1.0]])

Keep = tuple[np.ndarray, np.ndarray]  # the points (n, 3) that must stay within the frame's width, and its height
Wishes = tuple[list[np.ndarray], list[np.ndarray]]


@dataclass(frozen=True)
class Fit:
    frame: np.ndarray
    zoom: float  # that keeping inside the photo alone takes
    holds: np.ndarray  # bool (2,), whether the frame keeps what it was asked to, across and up


@dataclass(frozen=True)
class Framer:
    grid: DepthGrid
    subject: Subject
    aspect: float
    blur: float
    shows_whole: bool

    @property
    def photo(self) -> np.ndarray:
        return self.grid.centre + OUTWARDS * self.grid.half_tangents

    @property
    def full_size(self) -> np.ndarray:
        """(2,), of the largest frame in the photo."""
        return self._largest_in(self.photo)

    @property
    def subject_height(self) -> float:
        """In frame heights."""
        heights = tangents_of(self.subject.whole)[:, 1]
        return float(np.ptp(heights) / self.full_size[1]) if len(heights) else 0.0

    def _faces(self) -> list[np.ndarray]:
        whole = self.subject.whole
        aside, below_top = ((tangents_of(self.subject.top) - tangents_of(whole)) / self.full_size).T
        is_close_up = np.ptp(aside[below_top < 0.5]) > CLOSE_UP
        return [whole[below_top < share] for share in (FACE_SHARES if is_close_up else FACE_SHARES[-1:])]

    def wishes(self, picked: np.ndarray | None) -> Wishes:
        """What to keep across and what to keep up and down, each from the most to the least."""
        subject = self.subject
        if not len(subject.whole):
            return [subject.centre[None]], [subject.centre[None]]
        from_top = np.abs(tangents_of(subject.heads) - tangents_of(subject.top))[:, 0]
        highest_head = subject.heads[from_top <= HEAD_WIDTH / 2 * self.full_size[0]]
        across, upwards = [subject.heads, highest_head, subject.top], [subject.heads, subject.top]
        if not subject.is_cut[[0, 2]].any():
            across.insert(0, subject.whole)
        if self.subject_height > TOO_TALL:
            upwards = [*self._faces(), *upwards]
        elif not subject.is_cut[1]:
            upwards.insert(0, subject.whole)
        if picked is None:
            return across, upwards
        across, upwards = ([np.vstack([each, picked]) for each in wishes] for wishes in (across, upwards))
        return [*across, picked[None]], [*upwards, picked[None]]

    def fit(self, shot: Shot, keep: Keep) -> Fit:
        """The frame leaves the photo only to show the whole of it, or where the photo is transparent."""
        needed = self.needed(shot, keep)
        bounds = self._bounds(keep)
        inner = self._inside(shot, self.grid.edges, bounds)
        outer = self._outer(shot, inner, bounds)
        least = np.max(np.ptp(needed, axis=0) / self.full_size) * self.full_size
        wanted = np.maximum(self.full_size if self.shows_whole else self._largest_in(inner), least)
        size = np.minimum(wanted, self._largest_in(outer))
        frame = _placed(size, self._aim(), inner, needed, outer)
        slack = 1e-6 * self.full_size
        holds = (OUTWARDS * (frame - needed) >= -slack).all(axis=0)
        usable = outer if self.shows_whole else inner
        zoom = self.full_size[0] / max(self._largest_in(usable)[0], 1e-9)
        return Fit(self._raised(shot, frame, needed, inner), zoom, holds)

    def crown(self) -> np.ndarray:
        """(1, 3), a point well above the subject's top, but still in the photo."""
        [(across, up)] = tangents_of(self.subject.top)
        up = min(up + GENEROUS_HEADROOM * self.full_size[1], self.photo[1, 1])
        return np.array([(across, up, -1)]) * -self.subject.top[:, 2:]

    def _raised(self, shot: Shot, frame: np.ndarray, needed: np.ndarray, inner: np.ndarray) -> np.ndarray:
        if not len(self.subject.top) or self.shows_whole:
            return frame
        wanted = min(np.nanmax(shot.project(self.crown())[..., 1]), inner[1, 1])
        is_precious = self.subject_height > TOO_TALL or not self.subject.is_cut[1]  # what would go at the bottom
        lowest = np.nanmin(shot.project(self.subject.whole)[..., 1]) if is_precious else np.inf
        rise = min(wanted - frame[1, 1], min(needed[0, 1], lowest) - frame[0, 1])
        return frame + np.array([0, max(rise, 0)])

    def needed(self, shot: Shot | None, keep: Keep) -> np.ndarray:
        """Round the points all through the move, or with no move, and with some room."""
        at_rest = _extent([tangents_of(points) for points in keep])
        extent = at_rest if shot is None else _extent([shot.project(points) for points in keep])
        own_room = OUTWARDS * (self.photo - at_rest) / self.full_size
        room = np.where(own_room < TOUCHING, -2 * TOUCHING, np.minimum(ROOM, KEPT_ROOM * (own_room - TOUCHING)))
        return extent + OUTWARDS * room * self.full_size

    def _aim(self) -> np.ndarray:
        """Where the frame's centre would best be."""
        if not len(self.subject.whole):
            return tangents_of(self.subject.centre)
        outline = tangents_of(self.subject.whole)
        return (outline.min(axis=0) + outline.max(axis=0)) / 2

    def _bounds(self, keep: Keep) -> np.ndarray:
        """The photo's edge matters only beside the part of it that a narrow frame shows."""
        still = _placed(self.full_size, self._aim(), self.photo, self.needed(None, keep), self.photo)
        return still + OUTWARDS * DRIFT * self.full_size

    def _outer(self, shot: Shot, inner: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        filled = self.grid.outer_edges if self.shows_whole else None
        outer = self._inside(shot, self.grid.edges if filled is None else filled, bounds, OPEN_SIDE)
        return np.where(OUTWARDS * (outer - inner) < 0, inner, outer)

    def _inside(self, shot: Shot, edges: np.ndarray, bounds: np.ndarray, reach: float = 1.0) -> np.ndarray:
        """The part of `bounds` that the edges never enter, and that lies within `reach` times the photo."""
        reached = OUTWARDS * self.grid.centre + reach * self.grid.half_tangents
        limits = np.minimum(OUTWARDS * bounds, reached)  # each counted outwards
        for index, line in enumerate(edges):
            end, axis = divmod(index, 2)
            places = shot.project(line)
            segments = np.stack([places[:, :-1], places[:, 1:]])
            along = segments[..., 1 - axis]
            is_beside = (along.max(axis=0) >= bounds[0, 1 - axis]) & (along.min(axis=0) <= bounds[1, 1 - axis])
            limits[end, axis] = np.min(OUTWARDS[end] * segments[:, is_beside, axis], initial=limits[end, axis])
        return OUTWARDS * (limits - (EDGE_SAFETY + self.blur) * self.full_size.max())

    def _largest_in(self, rectangle: np.ndarray) -> np.ndarray:
        width, height = np.maximum(rectangle[1] - rectangle[0], 0)
        return min(width, height * self.aspect) * np.array([1, 1 / self.aspect])


def tangents_of(points: np.ndarray) -> np.ndarray:
    return points[..., :2] / -points[..., 2:]


def _extent(places: list[np.ndarray]) -> np.ndarray:
    """The rectangle round the first tangents across, and round the second up and down."""
    return np.transpose([(np.nanmin(each[..., axis]), np.nanmax(each[..., axis])) for axis, each in enumerate(places)])


def _placed(size: np.ndarray, aim: np.ndarray, inner: np.ndarray, needed: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """Each later rectangle overrules the earlier ones. Where `needed` is too large, its top and its middle stay."""
    half = size / 2
    centre = clamped(aim, inner[0] + half, inner[1] - half)
    centre = clamped(centre, needed[1] - half, needed[0] + half)
    centre[1] = max(centre[1], needed[1, 1] - half[1])
    return clamped(centre, outer[0] + half, outer[1] - half) + OUTWARDS * half


def clamped(value: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Midway between limits that cross."""
    return np.where(low <= high, np.clip(value, low, high), (low + high) / 2)
