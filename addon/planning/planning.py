"""How far a move can go in a given scene, and what it keeps in frame. Spaces are those of depth_grid.py."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .depth_grid import DepthGrid, unproject
from .framing import Framer, Keep, Wishes, clamped, tangents_of
from .moves import Move, Shot, Traced
from .subject import Subject

# What a move may do at strength 1. The first limit that it reaches sets its usual size.
MAX_PARALLAX = 0.14  # of the photo's longer side, between near and far things, over the whole move
MAX_ZOOM = 1.2  # zooming in is what keeps the photo's edges out of the frame
MAX_WHOLE_ZOOM = 1.03  # where the whole photo is to show
MAX_AMPLITUDE = 0.25  # of the pivot's distance

MAX_RISK = 0.01  # of the picture: what it uncovers, weighted by how much that draws the eye
MAX_LEAN = 0.4  # of its amplitude, to one side of the photo's own view

# Shares of the usual size. How far a move shrinks for its risk, and before it crops the subject.
CALMEST, BEFORE_CROP = 0.55, 0.3

ZOOM_CEILING = 3.0  # at any strength
AMPLITUDE_CEILING = 0.8
STEEPEST_UP = 0.5  # in a view steeper than 60°, the picture's own up serves better than the world's
TOWERING = 2.2  # frame heights of a subject, of which the frame then shows too little
PRECISION = 1.015  # the ratio to which an amplitude is found


@dataclass(frozen=True)
class Request:
    move: Move
    aspect: float  # the frame's width over its height
    strength: float = 1.0
    blur: float = 0.0  # the widest circle of confusion, as a share of the frame
    pivot: np.ndarray | None = None  # (3,), if the artist picked one
    shows_whole: bool = False


@dataclass(frozen=True)
class Sized:
    shot: Shot
    keep: Keep
    is_cramped: bool  # it is smaller for the sake of what it keeps
    merit: tuple[bool, int, float]  # whether it keeps that, how much that is, and its size


def plan(grid: DepthGrid, subject: Subject, request: Request) -> Shot:
    """Sizes the move for the scene, then makes it smaller, and only then crops."""
    framer = Framer(grid, subject, request.aspect, request.blur, request.shows_whole)
    up = grid.up if grid.up[1] > STEEPEST_UP else np.array([0.0, 1.0, 0.0])
    wishes = framer.wishes(request.pivot)
    still = Shot(request.move, subject.centre, up, lean=_safest_lean(grid, request.move))
    keep = _most_that_fits(framer, still, wishes)
    sized = _sized(framer, still, keep, wishes, request)
    if sized.is_cramped and request.move.swing is not None:  # there may be more room on one side
        leaning = (_sized(framer, replace(still, lean=lean), keep, wishes, request) for lean in (-MAX_LEAN, MAX_LEAN))
        sized = max(sized, *leaning, key=lambda each: each.merit)
    still, keep, amplitude = sized.shot, sized.keep, sized.shot.amplitude
    wanted = min(amplitude * request.strength, AMPLITUDE_CEILING)
    if wanted > amplitude:
        wanted = _largest(still, amplitude, wanted, lambda shot: framer.fit(shot, keep).zoom <= ZOOM_CEILING)
        keep = _most_that_fits(framer, replace(still, amplitude=wanted), wishes)

    shot = replace(still, amplitude=wanted)
    low, high = framer.fit(shot, keep).frame
    is_roomy = request.pivot is not None or (len(keep[0]) >= len(subject.heads) and framer.subject_height < TOWERING)
    return replace(shot, centre=(low + high) / 2, half_tangents=(high - low) / 2, is_roomy=is_roomy)


def reframed(grid: DepthGrid, subject: Subject, request: Request, shot: Traced) -> Traced:
    """Round the subject and inside the photo, for a path that stays as it is. Unless that leaves too little of it."""
    framer = Framer(grid, subject, request.aspect, request.blur, request.shows_whole)
    # The framer looks for the subject where the photo has it.
    drift = np.nan_to_num(shot.project(subject.centre[None]).mean(axis=(0, 1)) - tangents_of(subject.centre))
    centred = replace(shot, samples=[replace(pose, offset=pose.offset + drift) for pose in shot.samples])
    for candidate in (centred, Shot(request.move, subject.centre, shot.up)):
        fit = framer.fit(candidate, _most_that_fits(framer, candidate, framer.wishes(request.pivot)))
        if fit.zoom <= ZOOM_CEILING and np.isfinite(fit.frame).all():
            break
    return replace(shot, centre=fit.frame.mean(axis=0) + drift, half_tangents=np.ptp(fit.frame, axis=0) / 2)


def _most_that_fits(framer: Framer, shot: Shot, wishes: Wishes) -> Keep:
    across, upwards = wishes
    upwards_kept = next((each for each in upwards if framer.fit(shot, (across[-1], each)).holds[1]), upwards[-1])
    across_kept = next((each for each in across if framer.fit(shot, (each, upwards_kept)).holds[0]), across[-1])
    return across_kept, upwards_kept


def _pivot_for(framer: Framer, keep: Keep, move: Move) -> np.ndarray:
    """The subject's centre, moved into what is kept, and to where a push has room to enlarge that about it."""
    centre, needed = framer.subject.centre, framer.needed(None, keep)
    place = tangents_of(centre)
    if (move.pushes or move.push) and len(framer.subject.top):
        growth = 1 / (1 - MAX_AMPLITUDE)
        place[1] = max(place[1], (growth * tangents_of(framer.crown())[0, 1] - framer.photo[1, 1]) / (growth - 1))
        highest, lowest = (growth * needed - framer.photo) / (growth - 1)
        place = clamped(place, lowest, highest)
    kept = [tangents_of(points)[:, axis] for axis, points in enumerate(keep)]
    place = np.clip(place, [each.min() for each in kept], [each.max() for each in kept])
    return unproject(place) * -centre[2]


def _safest_lean(grid: DepthGrid, move: Move) -> float:
    """At which both ends of a swing have the same risk. A risk far below the limit is no reason to lean."""
    if move.swing is None:
        return 0.0
    one_side, other_side = grid.risks[move.swing :: 2] + MAX_RISK / 4
    return float(np.clip((one_side - other_side) / (one_side + other_side), -MAX_LEAN, MAX_LEAN))


def _sized(framer: Framer, still: Shot, keep: Keep, wishes: Wishes, request: Request) -> Sized:
    """As large as the scene allows, then smaller for its risk, then smaller for what it keeps."""

    def pivoted(points: Keep) -> Shot:
        return still if request.pivot is not None else replace(still, pivot=_pivot_for(framer, points, request.move))

    def holds(shot: Shot) -> bool:
        return bool(framer.fit(shot, kept).holds.all())

    usual = _largest(pivoted(keep), 0, MAX_AMPLITUDE, lambda shot: _is_within_limits(framer, shot, keep))
    kept = _most_that_fits(framer, replace(pivoted(keep), amplitude=BEFORE_CROP * usual), wishes)
    still = pivoted(kept)
    calm = _largest(still, CALMEST * usual, usual, lambda shot: _risk(framer.grid, shot) <= MAX_RISK)
    shot = replace(still, amplitude=_largest(still, BEFORE_CROP * usual, calm, holds))
    return Sized(shot, kept, shot.amplitude < calm, merit=(holds(shot), sum(map(len, kept)), shot.amplitude))


def _risk(grid: DepthGrid, shot: Shot) -> float:
    sideways = np.array([pose.position[:2] for pose in shot.poses]) / grid.covered_move
    return float((np.hstack([-sideways, sideways]).clip(min=0) @ grid.risks).max())


def _largest(still: Shot, least: float, most: float, is_allowed: Callable[[Shot], bool]) -> float:
    """Bisects by ratio, since a far pivot behind a near foreground allows only a tiny share of its distance."""
    if is_allowed(replace(still, amplitude=most)):
        return most
    low, high = least or most * 1e-5, most
    while high > PRECISION * low:
        middle = float(np.sqrt(low * high))
        low, high = (middle, high) if is_allowed(replace(still, amplitude=middle)) else (low, middle)
    return low


def _is_within_limits(framer: Framer, shot: Shot, keep: Keep) -> bool:
    grid, fit = framer.grid, framer.fit(shot, keep)
    near, far = grid.near_and_far
    positions = np.array([pose.position for pose in shot.poses])
    # Moving along the axis is a sideways move too, for all but the frame's centre; its edges' middles stand for it.
    edges = fit.frame.mean(axis=0) + framer.full_size / 2 * np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])
    sideways = positions[:, None, :2] + positions[:, None, 2:] * edges  # (times, edges, 2)
    parallax = np.ptp(sideways, axis=0).max() * (1 / near - 1 / far) / (2 * grid.half_tangents.max())
    is_covered = np.linalg.norm(sideways, axis=-1).max() <= grid.covered_move
    most_zoom = MAX_WHOLE_ZOOM if framer.shows_whole and grid.outer_edges is not None else MAX_ZOOM
    return bool(parallax <= MAX_PARALLAX and is_covered and fit.zoom <= most_zoom * (1 + 2 * framer.blur))
