"""Hair and beards. A few hundred guides are combed and fall around the body, and thousands of strands follow them."""

from dataclasses import dataclass, replace

import numpy as np

from unflat_models.training.rng import Rng
from unflat_models.training.scenes.figures import strands
from unflat_models.training.scenes.figures.body import Body
from unflat_models.training.scenes.figures.figure import Figure
from unflat_models.training.scenes.figures.surfaces import UP, Surface, apply, length, ramp, spot, tangent, unit

COLOURS = [(0.08, 0.07, 0.07)] * 3 + [(0.2, 0.13, 0.09)] * 3 + [(0.38, 0.26, 0.17)] * 2
COLOURS += [(0.62, 0.47, 0.3), (0.76, 0.64, 0.45), (0.62, 0.3, 0.14)]
HAIRLINE = (
    (-0.15, -0.122, -0.1, -0.08, -0.066, -0.03, -0.012, 0.02),
    (0.797, 0.79, 0.75, 0.715, 0.74, 0.737, 0.69, 0.665),
)
CROWN = np.array([0, 0, 0.84])  # these are places on the template
HAT_BAND = 0.775
FINE_JOINTS, COARSE_JOINTS = 80_000, 4000  # in all the strands of one head
STRAY_SHARE = 0.03


@dataclass(frozen=True)
class Style:
    comb: str  # parted, back, crown or tied
    length: float  # metres
    lift: float  # 0 lies along the scalp, 1 leaves it at 45°
    weight: float  # how fast it turns downward, in radians a metre
    curl: float = 0  # the radius, in metres
    frizz: float = 0.002
    volume: float = 0.012  # how far the outer strands stay from the head


def _short_style(rng: Rng) -> Style:
    comb, between = rng.pick(["parted", "back", "crown"]), rng.log_uniform
    return rng.pick(
        [
            Style(comb, between(0.005, 0.025), 0.8, 0, frizz=0.001, volume=0.002),
            Style(comb, between(0.03, 0.09), between(0.2, 0.6), 25),
            Style(comb, between(0.03, 0.09), between(0.2, 0.6), 25),
            Style(comb, between(0.03, 0.1), between(0.6, 2), 12, frizz=0.008),
            Style(comb, between(0.02, 0.07), 2, 5, between(0.003, 0.008)),
        ]
    )


def _long_style(rng: Rng) -> Style:
    comb, between = rng.pick(["parted", "parted", "back", "crown"]), rng.log_uniform
    return rng.pick(
        [
            Style(comb, between(0.18, 0.55), 0.2, 45, frizz=between(0.001, 0.004)),
            Style(comb, between(0.25, 0.55), 0.2, 45, frizz=between(0.002, 0.008)),
            Style(comb, between(0.15, 0.3), 0.4, 35, frizz=0.002, volume=0.022),
            Style(comb, between(0.22, 0.5), 0.4, 35, between(0.012, 0.022), 0.003, 0.025),
            Style(comb, between(0.15, 0.35), 1.2, 18, between(0.006, 0.012), 0.005, 0.045),
            Style(comb, between(0.06, 0.15), 4, between(1, 9), between(0.004, 0.009), 0.004),
            Style("tied", between(0.08, 0.4), 0.1, 0, volume=0.006),
        ]
    )


@dataclass(frozen=True)
class Hairdo:
    style: Style
    colour: np.ndarray
    balding: float  # 0 to 1
    beard: float  # its length in metres
    hat: bool

    def scalp(self, skin: Surface) -> np.ndarray:
        place = skin["template"]
        grows = ramp(place[:, 2] - np.interp(place[:, 1], *HAIRLINE), -0.004, 0.008) * (1 - skin["masks"][:, 1])
        return grows * (spot(place, (0, -0.1, 0.84), (0.07, 0.13, 0.08)) < 1 - self.balding)

    def chin(self, skin: Surface) -> np.ndarray:
        place, (lips, ears, _, mouth) = skin["template"], skin["masks"].T
        x, y, z = np.abs(place[:, 0]), place[:, 1], place[:, 2]
        cheek = np.interp(x, (0.025, 0.05, 0.07), (0.68, 0.678, 0.715))
        grows = ramp(cheek - z, 0, 0.006) * ramp(z, 0.6, 0.615) * ramp(y, -0.062, -0.078)
        return grows * ramp(lips + ears + mouth, 0.3, 0) * (self.beard > 0)

    def shadow(self, skin: Surface) -> np.ndarray:
        """How much of the hair's colour the skin under it takes."""
        return np.maximum(0.9 * self.scalp(skin), min(0.3 + 30 * self.beard, 0.8) * self.chin(skin))


def random_hairdo(rng: Rng, body: Body) -> Hairdo:
    style = _long_style(rng) if rng.chance(0.92 if body.female else 0.3) else _short_style(rng)
    colour = rng.colour(darkest=0.5) if rng.chance(0.05) else rng.pick(COLOURS)
    if body.years > rng.uniform(45, 80):
        colour = rng.grey(0.45, 0.92)
    is_man, hat = not body.female and body.years > 18, rng.chance(0.2)
    if hat:
        style = replace(style, comb="back", lift=min(style.lift, 0.4), weight=60, volume=0.008)
    balding = rng.uniform(0.3, 0.9) * (is_man and rng.chance(body.years / 200))
    beard = rng.log_uniform(0.002, 0.08) * (is_man and rng.chance(0.35))
    return Hairdo(style, np.array(colour) * rng.uniform(0.85, 1.15), balding, beard, hat)


def add_hair(figure: Figure, body: Body, skin: Surface, dressed: Surface, hairdo: Hairdo, fine: bool) -> None:
    """`dressed` is what the hair must stay out of."""
    rng, style = figure.scene.rng, hairdo.style
    scalp = hairdo.scalp(skin) ** 2 * (skin["template"][:, 2] < (HAT_BAND if hairdo.hat else 1))
    obstacle = dressed.scatter(rng, 1500 if fine else 400, ramp(length(dressed.points - figure.head), 0.6, 0.1) ** 2)
    roots = skin.scatter(rng, rng.randint(150, 400) if fine else 60, scalp)
    joints = 4 if style.length < 0.03 else int(np.clip(style.length / (style.curl or 0.025), 6, 26 if fine else 9))
    joints = max(joints, 14) if style.curl and fine else joints
    tie = np.array([0, 0.045, rng.uniform(0.71, 0.83)])
    count = min((FINE_JOINTS if fine else COARSE_JOINTS) // joints, 12_000) // (1 + hairdo.hat)
    guides = _guides(rng, body, style, roots, tie, obstacle, 10 if style.comb == "tied" else joints)
    _add_locks(figure, guides, skin.scatter(rng, count, scalp)["point"], style, hairdo.colour, fine)
    if style.comb == "tied":
        _add_ponytail(figure, apply(body.head, tie), body.head[:3, 1], hairdo, obstacle, fine)
    if hairdo.beard > 0.004 and fine:
        roots = skin.scatter(rng, 3500, hairdo.chin(skin) ** 2)
        lengths = hairdo.beard * rng.uniform(0.5, 1, 3500) * (0.2 + ramp(roots["template"][:, 2], 0.67, 0.62))
        beard = strands.bent(roots["point"], roots["normal"] - 0.8 * UP, lengths, -0.8 * UP, 4)
        figure.add_strands(strands.frizzed(rng, beard, 0.15 * lengths), 0.0006, _streaked(rng, hairdo.colour, 3500))


def _guides(
    rng: Rng, body: Body, style: Style, roots: dict, tie: np.ndarray, obstacle: dict, joints: int
) -> np.ndarray:
    place, to_template = roots["template"], np.linalg.inv(body.head)
    parted = np.sign(place[:, :1] - rng.pick([0, -0.03, 0.03])) * (1, 0, 0) + (0, 0.35, -0.3)
    comb = {"parted": parted, "back": (0, 1, 0.1) + 4 * place * (1, 0, 0), "crown": place - CROWN, "tied": tie - place}
    combed = tangent(comb[style.comb] @ body.head[:3, :3].T, roots["normal"])
    along = combed + style.lift * roots["normal"] + rng.normal(0, rng.uniform(0.03, 0.2), place.shape)
    lengths = style.length * rng.uniform(0.75, 1.05, len(place))
    if style.length < 0.1:  # clipped shorter at the back and sides
        lengths *= 1 - rng.uniform(0, 0.75) * ramp(place[:, 2], 0.81, 0.74)
    wind = rng.normal(0, rng.pick([0.03, 0.03, 0.1, 0.35]), 3) + rng.normal(0, 0.06, place.shape)
    pull = style.weight * (wind - UP)
    if style.comb == "tied":
        lengths, pull = 1.2 * length(tie - place), 70 * unit(apply(body.head, tie) - roots["point"])
    margins = 0.002 + style.volume * (ramp(place[:, 2:], 0.68, 0.85) * rng.uniform(0.4, 1, (len(place), 1)))

    def steer(last: np.ndarray, points: np.ndarray) -> np.ndarray:
        points = strands.kept_outside(points, obstacle, margins)
        x, y, z = apply(to_template, points).T
        over_face = (y < -0.085) & (np.abs(x) < 0.068) & (z < 0.775) & (z > 0.6)
        if style.comb == "crown":  # cut to a fringe
            return np.where((over_face & (z < 0.755))[:, None], last - 1e-4 * UP, points)
        aside = np.sign(x) * np.minimum(0.068 - np.abs(x), 0.025) * over_face
        return points + aside[:, None] * body.head[:3, 0]

    return strands.fallen(roots["point"], along, lengths, pull, steer, joints)


def _add_ponytail(
    figure: Figure, tie: np.ndarray, back: np.ndarray, hairdo: Hairdo, obstacle: dict, fine: bool
) -> None:
    """A short one curls up into a bun."""
    rng, is_bun = figure.scene.rng, hairdo.style.length < 0.14
    style = replace(hairdo.style, curl=0.03 if is_bun else 0.008 * rng.chance(0.4))
    guides = strands.fallen(
        tie + rng.normal(0, 0.008, (40, 3)),
        back + 0.4 * UP + rng.normal(0, 0.3, (40, 3)),
        np.full(40, 0.05 if is_bun else style.length),
        -UP * (5 if is_bun else 35),
        lambda _, points: strands.kept_outside(points, obstacle, rng.uniform(0.005, 0.03, (40, 1))),
        12,
    )
    _add_locks(figure, guides, tie + rng.normal(0, 0.01, (2000 if fine else 150, 3)), style, hairdo.colour, fine)


def _add_locks(
    figure: Figure, guides: np.ndarray, roots: np.ndarray, style: Style, colour: np.ndarray, fine: bool
) -> None:
    rng, count = figure.scene.rng, len(roots)
    if style.curl:
        guides = strands.curled(rng, guides, style.curl, min(style.length / (7 * style.curl), guides.shape[1] / 4.5))
    hair, guide = strands.locks(guides, roots, rng.uniform(0.1, 0.85))
    # Thick, short strands stand for the many that fill the inside; only fine ones reach the outline.
    fineness = rng.random(count)
    is_stray = (fineness > 1 - STRAY_SHARE * rng.log_uniform(0.2, 2.5)) & fine
    hair = strands.shortened(hair, np.where(is_stray, rng.uniform(0.3, 1, count), 0.7 + 0.3 * fineness))
    straying = min(0.25 * style.length, rng.uniform(0.015, 0.05))
    hair = strands.frizzed(rng, hair, np.where(is_stray, straying, style.frizz * fineness))
    widths = np.interp(fineness, (0, 0.6, 1), (0.0016, 0.0007, 0.0003)) * (rng.uniform(0.9, 1.5) if fine else 7)
    colours = _streaked(rng, colour, count) * rng.normal(1, rng.uniform(0.03, 0.16), (len(guides), 1))[guide]
    figure.add_strands(hair, widths, colours * (0.85 + 0.3 * fineness[:, None]))


def _streaked(rng: Rng, colour: np.ndarray, count: int) -> np.ndarray:
    return colour * rng.normal(1, 0.08, (count, 1))
