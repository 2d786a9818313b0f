"""A random body: its age, sex, build and features as a blend of morph targets, then posed by skinning."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unflat_models.training.rng import Rng
from unflat_models.training.scenes.assets import body_files
from unflat_models.training.scenes.figures.makehuman import target, template
from unflat_models.training.scenes.figures.poses import Stance, bone_moves
from unflat_models.training.scenes.figures.surfaces import Surface, fitted

AGES = {"baby": 1, "child": 11, "young": 25, "old": 90}  # the years that MakeHuman's targets stand for
ANCESTRIES = ("african", "asian", "caucasian")
FEATURES = 22  # targets of the nose, chin, ears and so on that make one face
EXPRESSIONS: tuple[dict[str, float], ...] = (
    {},
    {"mouthSmile": 0.6, "cheekSquint": 0.3},
    {"mouthSmile": 1, "cheekSquint": 0.5, "mouthUpperUp": 0.5, "mouthLowerDown": 0.4, "jawOpen": 0.1},
    {"mouthSmile": 1, "eyeSquint": 0.6, "mouthUpperUp": 0.5, "jawOpen": 0.4},
    {"browDown": 0.8, "mouthFrown": 0.4, "eyeSquint": 0.4},
    {"browInnerUp": 0.7, "browOuterUp": 0.6, "jawOpen": 0.3, "eyeWide": 0.5},
    {"eyeBlink": 0.6},
)


@dataclass(frozen=True)
class Body:
    female: bool
    years: float
    rest: np.ndarray  # the template's points in this body's shape, not yet posed
    moves: np.ndarray  # (bones, 4, 4)

    @property
    def size(self) -> float:
        """In heights of the template."""
        return float(np.ptp(self.rest[:, 2]) / np.ptp(template().points[:, 2]))

    def posed(self, points: np.ndarray, numbers: np.ndarray | slice) -> np.ndarray:
        """Where points go that follow the template's points of these numbers, by linear blend skinning."""
        blended = (template().weights[numbers] @ self.moves.reshape(-1, 16).astype(np.float32)).reshape(-1, 4, 4)
        return np.einsum("nij,nj->ni", blended[:, :3, :3], points) + blended[:, :3, 3]

    @cached_property
    def points(self) -> np.ndarray:
        return self.posed(self.rest, slice(None))

    def part(self, group: str) -> Surface:
        numbers, faces = template().groups[group]
        return Surface(self.points[numbers], faces, {"template": template().points[numbers]})

    def joint(self, name: str) -> np.ndarray:
        return self.points[template().groups[f"joint-{name}"][0]].mean(axis=0)

    def fit(self, low: float, high: float) -> np.ndarray:
        """The matrix from the template to this body, for the head or the trunk between two of its heights."""
        skin = self.part("body")
        x, _, z = skin["template"].T
        chosen = (z > low) & (z < high) & (np.abs(x) < 0.12)
        return fitted(skin["template"][chosen], skin.points[chosen])

    @cached_property
    def head(self) -> np.ndarray:
        return self.fit(0.73, 0.9)


def random_body(rng: Rng, stance: Stance) -> Body:
    female = rng.chance(0.5)
    years = rng.uniform(*rng.pick([(3, 16), (18, 35), (18, 35), (25, 60), (25, 60), (60, 90)]))
    rest = template().points.copy()
    for name, weight in (_build(rng, female, years) | _face(rng)).items():
        numbers, offsets = target(name)
        rest[numbers] += weight * offsets
    rest *= rng.normal(1.02, 0.03)
    moves = bone_moves(rng, rest, stance)
    moves[:, 2, 3] -= Body(female, years, rest, moves).part("body").points[:, 2].min()
    return Body(female, years, rest, moves)


def _build(rng: Rng, female: bool, years: float) -> dict[str, float]:
    sex = "female" if female else "male"
    weights: dict[str, float] = {}
    ancestry = rng.dirichlet((0.4, 0.4, 0.4))
    muscle, fat = rng.pick(["min", "average", "average", "max"]), rng.pick(["min", "max", "max"])
    for age, is_this_age in zip(AGES, np.eye(len(AGES)), strict=True):
        if share := float(np.interp(years, list(AGES.values()), is_this_age)):
            weights |= {f"{name}-{sex}-{age}": share * part for name, part in zip(ANCESTRIES, ancestry, strict=True)}
            weights[f"universal-{sex}-{age}-{muscle}muscle-{fat}weight"] = share * rng.uniform(0, 1.2)
    return {f"mpfb2/targets/macrodetails/{name}.target.gz": weight for name, weight in weights.items()}


def _face(rng: Rng) -> dict[str, float]:
    weights: dict[str, float] = {}
    features = body_files("/(head|nose|ears|mouth|chin|cheek|eyes|neck)/(?!r-|.*trans)")
    for _ in range(FEATURES):
        name, weight = rng.pick(features), rng.uniform(0, 0.6)
        weights |= {name: weight, name.replace("/l-", "/r-"): weight}
    strength = rng.uniform(0.5, 1)
    for action, weight in rng.pick(EXPRESSIONS).items():
        weights |= dict.fromkeys(body_files(f"faceunits/{action}"), strength * weight)
    return weights
