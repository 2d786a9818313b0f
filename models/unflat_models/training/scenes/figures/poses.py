"""Poses, as the directions in which the limbs point, and the moves of the bones that give them."""

from typing import Literal

import numpy as np

from unflat_models.training.rng import Rng
from unflat_models.training.scenes.figures.makehuman import template
from unflat_models.training.scenes.figures.surfaces import aiming, placing, rotation, unit

Stance = Literal["standing", "walking", "sitting", "squatting"]
Limb = tuple[tuple[float, float, float], tuple[float, float, float]]  # a left one's upper and lower half

HANGING: Limb = ((0.2, 0.05, -1), (0.12, -0.25, -1))
IN_LAP: Limb = ((0.2, -0.2, -1), (-0.25, -1, -0.45))
GESTURES: tuple[Limb, ...] = (
    ((0.2, -0.1, -1), (-0.3, -1, 0.2)),  # holding something
    ((0.2, -0.5, -1), (-1, -0.4, 0.15)),  # folded
    ((0.2, -0.25, -1), (-0.6, -0.55, -0.7)),  # clasped
    ((0.75, 0.35, -0.8), (-0.55, -0.35, -0.75)),  # on the hip
    ((0.25, 0.35, -1), (-0.6, 0.3, -0.7)),  # behind the back
    ((0.1, -0.7, -0.7), (-0.35, -0.05, 1)),  # at the face
    ((0.8, -0.4, -0.4), (0.1, -0.3, 1)),  # waving
    ((0.4, -1, -0.2), (0.2, -1, 0.1)),  # reaching for the camera
    ((1, 0.1, -0.3), (1, -0.3, 0)),  # held out
    ((0.7, -0.2, 0.7), (-0.1, -0.1, 1)),  # raised
)
STRAIGHT: Limb = ((0.05, -0.03, -1), (0.03, 0.06, -1))
LEGS: dict[Stance, tuple[Limb, Limb]] = {
    "standing": (STRAIGHT, ((0.1, -0.1, -1), (0.05, 0.1, -1))),
    "walking": (((0.03, -0.4, -1), (0, -0.15, -1)), ((0.03, 0.15, -1), (0, 0.55, -1))),
    "sitting": (((0.15, -1, -0.1), (0, 0, -1)), ((0.1, -1, -0.15), (0, -0.2, -1))),
    "squatting": (((0.3, -1, 0.1), (-0.1, 0.8, -0.8)), ((0.3, -1, 0.1), (-0.1, 0.8, -0.8))),
}
WOBBLE = {"pelvis": (0.02, 0.03, 0.08), "spine": (0.04, 0.025, 0.07), "neck": (0.08, 0.05, 0.15)}  # radians about XYZ
WOBBLE |= {"head": (0.1, 0.08, 0.2), "hand": (0.2, 0.2, 0.2), "foot": (0.03, 0.02, 0.15)}
FINGERS = ("index", "middle", "ring", "pinky")


def bone_moves(rng: Rng, rest: np.ndarray, stance: Stance) -> np.ndarray:
    """(bones, 4, 4), from a body at rest to a random pose, by forward kinematics."""
    bones, groups = template().bones, template().groups
    joints = {name: rest[groups[group][0]].mean(axis=0) for name, (_, group) in bones.items()}
    aims, grip = _aims(rng, stance), {side: rng.pick([0.1, 0.3, 0.4, 0.9]) for side in "lr"}
    moves = {"Root": np.eye(4)}
    for name, (parent, _) in bones.items():
        kind, side, inherited = name.split("_")[0], name[-1], moves[parent][:3, :3]
        if name in aims:
            child = next(child for child in bones if bones[child][0] == name)
            axes = moves["spine_03" if "arm" in name else "Root"][:3, :3]
            turn = aiming(joints[child] - joints[name], inherited.T @ axes @ aims[name])
        elif kind in FINGERS:
            knuckles = unit(joints[f"pinky_01_{side}"] - joints[f"index_01_{side}"]) * (1 if side == "l" else -1)
            turn = rotation(knuckles * (grip[side] + rng.normal(0, 0.1)))
        else:
            turn = rotation(rng.normal(0, WOBBLE.get(kind, (0, 0, 0))))
        if kind == "foot" and stance != "walking":
            turn = inherited.T @ turn  # flat on the ground
        moves[name] = moves[parent] @ placing(joints[name] - turn @ joints[name], turn=turn)
    return np.stack([moves[name] for name in bones])


def _aims(rng: Rng, stance: Stance) -> dict[str, np.ndarray]:
    at_ease = HANGING if stance in ("standing", "walking") else IN_LAP
    arms = [rng.pick(GESTURES) if rng.chance(0.45) else at_ease for _ in range(2)]
    if rng.chance(0.3):
        arms[1] = arms[0]
    aims = {}
    for side, arm, leg in zip(rng.pick(["lr", "rl"]), arms, LEGS[stance], strict=True):
        for bone, direction in zip(("upperarm", "lowerarm", "thigh", "calf"), arm + leg, strict=True):
            wobble = rng.normal(0, 0.07 if "arm" in bone else 0.035, 3)
            aims[f"{bone}_{side}"] = (unit(direction) + wobble) * (1 if side == "l" else -1, 1, 1)
    return aims
