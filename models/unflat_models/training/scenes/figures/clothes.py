"""Clothes: layers that are blown up from a body stocking, hung from the chest, cut to shape and creased."""

from dataclasses import dataclass

import numpy as np

from unflat_models.training.scenes.figures.body import Body
from unflat_models.training.scenes.figures.figure import Figure, finish
from unflat_models.training.scenes.figures.makehuman import template
from unflat_models.training.scenes.figures.surfaces import (
    Surface,
    apply,
    arc,
    dot,
    lathe,
    length,
    ramp,
    spot,
    unit,
    waves,
)
from unflat_models.training.scenes.modelling import textures
from unflat_models.training.scenes.modelling.scene import Material, Scene

STOCKING, SKIRT = "helper-tights", "helper-skirt"  # the template's groups that clothes are made from
# Places on the template.
SHOULDER, WRIST = np.array([0.168, -0.015, 0.525]), np.array([0.431, -0.176, 0.245])
WAIST, ANKLE = 0.13, -0.73
SOBER = ((0.1, 0.1, 0.11), (0.13, 0.16, 0.26), (0.25, 0.33, 0.45), (0.33, 0.33, 0.35), (0.6, 0.54, 0.43))
OVERLAP = 0.035  # by which a hidden layer reaches under the one above


@dataclass(frozen=True)
class Cut:
    """The outline of a garment for the upper body."""

    hem: float  # its height on the template
    sleeve: float  # 1 reaches the wrist
    neckline: float  # how far it dips in front
    opening: float = -1  # the half-width of its open front

    def inside(self, place: np.ndarray) -> np.ndarray:
        """About how far places on the template are within the outline."""
        x, y, z = np.abs(place[:, 0]), place[:, 1], place[:, 2]
        front = ramp(y, -0.01, -0.07)
        neck = 0.6 - front * (0.035 + self.neckline * ramp(x, 0.09, 0)) + 0.5 * np.maximum(x - 0.075, 0) - z
        lapel = np.where(y < -0.04, x - self.opening - 0.25 * np.maximum(z - 0.3, 0), 1)
        return np.minimum.reduce([neck, lapel, z - self.hem, 0.4 * (self.sleeve - _along_arm(place))])


def _along_arm(place: np.ndarray) -> np.ndarray:
    """0 at the shoulder and all over the trunk and legs, 1 at the wrist."""
    mirrored, arm = np.column_stack([np.abs(place[:, 0]), place[:, 1:]]), WRIST - SHOULDER
    is_arm = ramp(mirrored[:, 0], 0.16, 0.21) * (place[:, 2] > 0.1) * (mirrored[:, 0] + 0.4 * place[:, 2] > 0.33)
    return is_arm * np.maximum((mirrored - SHOULDER) @ arm / (arm @ arm), 0)


def _in_trousers(place: np.ndarray, hem: float) -> np.ndarray:
    return np.minimum(WAIST - place[:, 2], place[:, 2] - hem)


@dataclass
class Tailor:
    figure: Figure
    body: Body
    fine: bool

    def dress(self, skin: Surface) -> tuple[Surface, Surface]:
        """Put a whole outfit on. Returns the skin that still shows, and the outermost layer."""
        scene, rng = self.figure.scene, self.figure.scene.rng
        skirted, has_jacket = self.body.female and rng.chance(0.4), rng.chance(0.4)
        trouser_hem = rng.pick([-0.3, ANKLE] if skirted else [ANKLE] * 5 + [-0.33])
        shirt = Cut(rng.uniform(0.05, 0.11), rng.pick([0.25, 0.35, 0.7, 0.97, 0.97]), rng.pick([0, 0, 0.02, 0.05]))
        jacket = Cut(rng.uniform(0.01, 0.05), rng.pick([0.02] + [0.95] * 4), 0, rng.pick([-1, -0.02, 0.02, 0.05]))
        shirt_cloth = cloth(scene, sober=0.2)

        layer = self._loosened(self._at_rest(STOCKING), 0.002, 0 if skirted else rng.uniform(0.01, 0.035))
        place = layer["template"]
        self._sew(layer, STOCKING, ANKLE + 0.02 - place[:, 2], cloth(scene, 0.8), 0)
        self._sew(layer, STOCKING, _in_trousers(place, trouser_hem), cloth(scene, 0.85), 0.006 * (not skirted))
        layer = self._hung(self._loosened(layer, rng.uniform(0.008, 0.016), rng.uniform(0, 0.02)))
        in_sight = np.minimum(shirt.inside(place), OVERLAP - has_jacket * jacket.inside(place))
        self._sew(layer, STOCKING, in_sight, shirt_cloth, 0.001 if has_jacket else rng.uniform(0.003, 0.007))
        if skirted:
            self._add_skirt(shirt_cloth if rng.chance(0.6) else cloth(scene, 0.4), 0.006, rng.uniform(0, 0.25))
        if rng.chance(0.35):
            self._add_collar(shirt_cloth, 0.062, rng.uniform(0.02, 0.035))
        if has_jacket:
            layer = self._add_jacket(layer, jacket)

        place = skin["template"]
        covered = np.maximum(shirt.inside(place), _in_trousers(place, trouser_hem))
        is_trunk = (np.abs(place[:, 0]) < 0.25) & (place[:, 2] > -0.2) & (place[:, 2] < 0.44)
        shows = (covered < OVERLAP) & (place[:, 2] > ANKLE - 0.01) & ~is_trunk
        return skin.where(shows), self._posed(layer, STOCKING)

    def _add_jacket(self, under: Surface, cut: Cut) -> Surface:
        rng, material = self.figure.scene.rng, cloth(self.figure.scene, 0.55)
        layer = self._loosened(under, rng.uniform(0.008, 0.015), 0)
        self._sew(layer, STOCKING, cut.inside(layer["template"]), material, rng.uniform(0.002, 0.007))
        if rng.chance(0.25):  # a long coat
            self._add_skirt(material, 0.035, 0.06)
        if rng.chance(0.6):
            self._add_collar(material, 0.078, rng.uniform(0.03, 0.06))
        elif rng.chance(0.7):
            self._add_scarf(material if rng.chance(0.5) else cloth(self.figure.scene, 0.1))
        return layer

    def _at_rest(self, group: str) -> Surface:
        return self.body.part(group).moved(self.body.rest[template().groups[group][0]])

    def _posed(self, layer: Surface, group: str) -> Surface:
        return layer.moved(self.body.posed(layer.points, template().groups[group][0]))

    def _loosened(self, under: Surface, gap: float, flare: float) -> Surface:
        """Smooth a layer while keeping it outside the one under it. It flares towards the cuffs and the ankles."""
        place, layer = under["template"], under
        legs = ramp(place[:, 2], 0.15, -0.5) * (place[:, 2] > ANKLE - 0.02)
        limb = np.maximum(0.3 * ramp(_along_arm(place), 0.1, 0.5), legs)
        gaps = self.body.size * (gap * (1 - 0.65 * ramp(place[:, 2], 0.4, 0.54)) + flare * limb)[:, None]
        for _ in range(10):
            rise = dot(layer.smoothed() - under.points, under.normals)
            layer = layer.moved(under.points + under.normals * np.maximum(rise, gaps))
        return layer

    def _hung(self, layer: Surface) -> Surface:
        """Let the cloth fall from the chest and the shoulder blades, instead of following the waist."""
        place = layer["template"]
        trunk = np.flatnonzero((_along_arm(place) == 0) & (place[:, 2] > -0.05) & (place[:, 2] < 0.45))
        points = layer.points.copy()
        outward = (points[trunk] - points[trunk].mean(axis=0)) * (1, 1, 0)
        radius, outward = length(outward), unit(outward)
        drop = points[trunk, 2] - points[trunk, 2, None]
        slope = self.figure.scene.rng.uniform(0.05, 0.3)
        hanging = np.where(drop >= 0, radius - slope * drop - 1.5 * (1 - outward @ outward.T), 0).max(axis=1)
        points[trunk] += outward * ((hanging - radius) * np.abs(outward[:, 1]) ** 2)[:, None]
        return layer.moved(points)

    def _sew(self, layer: Surface, group: str, inside: np.ndarray, material: Material, creases: float) -> None:
        rng, garment = self.figure.scene.rng, self._posed(layer, group).clipped(inside)
        garment = garment.subdivided() if self.fine else garment
        place = garment["template"]
        warped = place + 0.012 * waves(rng, place, 0.1)[:, None]
        across, down = waves(rng, warped, (0.12, 0.12, 0.03)), waves(rng, warped, (0.035, 0.05, 0.2))
        on_limb = np.maximum(ramp(_along_arm(place), 0, 0.2), 0.7 * (place[:, 2] < 0))
        folds = (on_limb * across + (1 - on_limb) * down) * ramp(waves(rng, place, 0.2), -1.5, 1)
        points = garment.points + garment.normals * (creases * np.maximum(0.6 + 0.7 * folds, -0.2))[:, None]
        placket = rng.pick([0, 0, 0.3]) * spot(place, (0, -0.15, 0.3), (0.008, 0.12, 9))
        self._add(garment.moved(points), place, material, (1 + 0.04 * folds - placket)[:, None] * 0.95)

    def _add(self, garment: Surface, place: np.ndarray, material: Material, shade: np.ndarray | float = 0.95) -> None:
        uv = np.column_stack([place[:, 0] + 0.5 * place[:, 1], place[:, 2]]) / self.figure.scene.rng.log_uniform(
            0.15, 0.6
        )
        self.figure.add(garment.carrying(uv=uv), shade, material)

    def _add_skirt(self, material: Material, gap: float, flare: float) -> None:
        rng, skirt = self.figure.scene.rng, self._at_rest(SKIRT)
        place = skirt["template"]
        outward = unit((place - place.mean(axis=0)) * (1, 1, 0))
        pleats = 1 + 0.25 * waves(rng, outward, 0.25)
        skirt = skirt.moved(skirt.points + outward * (gap + flare * pleats * np.maximum(0.1 - place[:, 2], 0))[:, None])
        self._sew(skirt, SKIRT, place[:, 2] - rng.uniform(-0.68, -0.33), material, 0.005)

    def _add_collar(self, material: Material, radius: float, height: float) -> None:
        profile = [(radius + 0.028, -0.012), (radius + 0.012, 0.6 * height), (radius, height), (radius - 0.004, -0.02)]
        self._around_neck(lathe(profile, gap=self.figure.scene.rng.uniform(0.15, 0.6)), material)

    def _add_scarf(self, material: Material) -> None:
        """Or a hood that is down."""
        rng = self.figure.scene.rng
        ring = lathe(arc(-180, 180, 12) * rng.uniform(0.022, 0.04) + (0.08, 0.01), 40)
        lumps = 0.004 * waves(rng, ring.points, (0.08, 0.08, 0.02)) + rng.uniform(0, 0.03) * ramp(
            ring.points[:, 1], 0, 0.1
        )
        self._around_neck(ring.moved(ring.points + ring.normals * lumps[:, None]), material)

    def _around_neck(self, ring: Surface, material: Material) -> None:
        place = ring.points + (0, -0.017, 0.578) + 0.4 * ring.points[:, 1:2] * (0, 0, 1)  # lower in front
        self._add(ring.moved(apply(self.body.fit(0.5, 0.61), place)), place, material)


def cloth(scene: Scene, sober: float) -> Material:
    """`sober` is the chance of a dark, plain colour."""
    rng = scene.rng
    if rng.chance(sober):
        pixels = textures.mottled(rng, rng.pick(SOBER), 0.1)
    elif rng.chance(0.6):
        pixels = textures.mottled(rng, rng.grey(0.8, 0.95) if rng.chance(0.3) else rng.colour(), 0.06)
    else:
        pixels = rng.pick([textures.stripes, textures.stripes, textures.graphic])(rng)
    return finish(scene, rng.pick([0.6, 0.8, 1, 1]), pixels)
