"""The camera moves, as poses over time. Spaces and units are those of depth_grid.py."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

# From the share of the way, in 0..1, to (right, up, forward) in units of the move's amplitude.
Path = Callable[[float], tuple[float, float, float]]

EASINGS: dict[str, Callable[[float], float]] = {  # from a time in 0..1 to that share
    "SMOOTH": lambda time: time * time * (3 - 2 * time),
    "LINEAR": lambda time: time,
    "EASE_IN": lambda time: time * time,
    "EASE_OUT": lambda time: time * (2 - time),
}
PUSH_TRAVEL = 2.0  # amplitudes forward at Push 1, which uncovers about as much as the move itself
LONGEST_PUSH = 0.5  # of the way to the pivot


def _swing(share: float) -> float:
    """From -1 to 1, through the photo's own view."""
    return 2 * share - 1


@dataclass(frozen=True)
class Move:
    path: Path
    keys: int  # the fewest that trace the path
    orbits: bool = False  # right and up are angles round the pivot
    is_dolly_zoom: bool = False  # the lens keeps the pivot's size
    is_loop: bool = False
    pushes: bool = False  # the subject grows or shrinks in the frame
    turns: bool = False  # right is the share of a turn on the spot, for which only a panorama has room
    swing: int | None = None  # the axis along which it goes to both sides of the photo's own view
    easing: str = "SMOOTH"
    is_reversed: bool = False
    push: float = 0.0  # towards the pivot, on top of the path

    def share(self, time: float) -> float:
        eased = time if self.is_loop else EASINGS[self.easing](time)
        return 1 - eased if self.is_reversed else eased

    def pushed(self, time: float) -> float:
        """In amplitudes. A loop comes back, and a move that is a push already has its strength raised instead."""
        share = np.sin(np.pi * time) ** 2 if self.is_loop else self.share(time)
        return 0.0 if self.pushes else PUSH_TRAVEL * self.push * share


MOVES = {
    "PUSH_IN": Move(lambda share: (0, 0, share), keys=2, pushes=True),
    "PULL_OUT": Move(lambda share: (0, 0, 1 - share), keys=2, pushes=True),
    "SLIDE": Move(lambda share: (_swing(share), 0, 0), keys=3, swing=0),
    "ORBIT": Move(lambda share: (-_swing(share), 0.35 * (1 - _swing(share) ** 2), 0), keys=5, orbits=True, swing=0),
    "CRANE": Move(lambda share: (0, _swing(share), 0), keys=3, swing=1),
    "DOLLY_ZOOM": Move(lambda share: (0, 0, _swing(share)), keys=2, is_dolly_zoom=True),
    "LOOP": Move(
        lambda share: (np.sin(2 * np.pi * share), 0.5 * np.cos(2 * np.pi * share), 0),
        keys=9,
        orbits=True,
        is_loop=True,
    ),
    "SWAY": Move(lambda share: (-np.cos(2 * np.pi * share), 0, 0), keys=5, orbits=True, is_loop=True, swing=0),
    "LOOK_AROUND": Move(lambda share: (share, 0, 0), keys=13, turns=True),
}


@dataclass(frozen=True)
class Pose:
    position: np.ndarray  # (3,)
    rotation: np.ndarray  # (3, 3); its columns are the shot camera's axes
    zoom: float
    offset: np.ndarray = field(default_factory=lambda: np.zeros(2))  # (2,), of the frame, by a keyed lens shift

    def to_camera(self, points: np.ndarray) -> np.ndarray:
        return (points - self.position) @ self.rotation


@dataclass(frozen=True)
class Shot:
    move: Move
    pivot: np.ndarray  # (3,), which keeps its place in the frame
    up: np.ndarray  # (3,)
    amplitude: float = 0.0  # in units of the pivot's depth
    # Tangents (2,) of the frame's centre and of half its sides, before the pose's own zoom.
    centre: np.ndarray = field(default_factory=lambda: np.zeros(2))
    half_tangents: np.ndarray = field(default_factory=lambda: np.ones(2))
    lean: float = 0.0  # in amplitudes: how far the middle of a swing lies to the right of the photo's view, or above
    turn: float = 0.0  # radians to the right
    is_roomy: bool = True  # whether the frame holds every head, and a fair share of the subject's height

    @cached_property
    def poses(self) -> list[Pose]:
        """All through the move."""
        return [self.pose(time) for time in np.linspace(0, 1, 2 * self.move.keys - 1)]

    def project(self, points: np.ndarray) -> np.ndarray:
        """(poses, n, 2), the tangents of (n, 3) points with each pose's zoom; nan behind the camera."""
        positions, rotations, zooms, offsets = self._stacked
        seen = (points - positions[:, None]) @ rotations
        scales = zooms[:, None, None] / np.where(seen[..., 2:] < 0, -seen[..., 2:], np.nan)
        return seen[..., :2] * scales - offsets[:, None]

    @cached_property
    def _stacked(self) -> list[np.ndarray]:
        return [np.array(values) for values in zip(*(vars(pose).values() for pose in self.poses), strict=True)]

    def turned(self, time: float) -> float:
        return self.turn * self.move.path(self.move.share(time))[0]

    def pose(self, time: float) -> Pose:
        pose = self._unpushed(time)
        ahead = pose.rotation @ self.pivot if self.move.turns else self.pivot - pose.position
        pushed = self.move.pushed(time) * min(self.amplitude, LONGEST_PUSH / PUSH_TRAVEL)
        return replace(pose, position=pose.position + pushed * ahead)

    def _unpushed(self, time: float) -> Pose:
        lean = self.lean * (np.arange(3) == self.move.swing)
        right, rise, forward = (self.move.path(self.move.share(time)) + lean) * self.amplitude
        depth = -self.pivot[2]
        if self.move.is_dolly_zoom:  # along the view axis, so that all at the pivot's depth stands still
            return Pose(np.array([0, 0, -forward * depth]), np.eye(3), 1 - forward)
        if self.move.turns:  # on an arm, as a head turns on its neck, so that it always drifts across its view
            level = look_at(np.cross(self.up, [1.0, 0.0, 0.0]), self.up)
            angle = self.turned(time)
            turned = look_at(level @ np.array([np.sin(angle), 0, -np.cos(angle)]), self.up)
            return Pose(-turned[:, 2] * self.amplitude * depth, turned @ level.T, 1.0)
        sight = look_at(self.pivot, self.up)
        if self.move.orbits:
            distance = np.linalg.norm(self.pivot)
            arm = sight @ np.array([right * depth, rise * depth, distance])
            position = self.pivot + distance * arm / np.linalg.norm(arm)
        else:
            level = look_at(np.array([0.0, 0.0, -1.0]), self.up)
            position = (right * level[:, 0] + rise * self.up) * depth + forward * self.pivot
        return Pose(position, look_at(self.pivot - position, self.up) @ sight.T, 1.0)


@dataclass(frozen=True)
class Traced(Shot):
    """A shot that is known by its poses at even steps of time, and not by its move."""

    samples: list[Pose] = field(default_factory=list)

    @cached_property
    def poses(self) -> list[Pose]:
        return self.samples

    def pose(self, time: float) -> Pose:
        place = time * (len(self.samples) - 1)
        index = min(max(int(place), 0), len(self.samples) - 2)
        before, after = (vars(pose).values() for pose in self.samples[index : index + 2])
        return Pose(*(start + (place - index) * (end - start) for start, end in zip(before, after, strict=True)))


def look_at(direction: np.ndarray, up: np.ndarray) -> np.ndarray:
    """The axes, as columns, of an upright camera that looks in this direction."""
    back = -direction / np.linalg.norm(direction)
    above = up - (up @ back) * back
    above /= np.linalg.norm(above)
    x, y, z = above  # np.cross would take most of a plan's time
    return np.array([np.array([(0, -z, y), (z, 0, -x), (-y, x, 0)]) @ back, above, back]).T
