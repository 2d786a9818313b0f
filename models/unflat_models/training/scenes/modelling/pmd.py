"""Reading the meshes (.pmd) and animations (.psa) of 0 A.D., into Blender's axes and the game's units."""

import io
from dataclasses import dataclass

import numpy as np

TO_BLENDER = [0, 2, 1]  # the game's axes are left-handed, with Y up
NO_BONE = 255


@dataclass(frozen=True)
class GameMesh:
    points: np.ndarray  # (n, 3); a point on a seam of the texture is there once for each side
    uv: np.ndarray  # (n, 2), v up
    faces: np.ndarray  # (m, 3)
    bones: np.ndarray  # (n, 4) that move each point
    weights: np.ndarray  # (n, 4)
    rest: np.ndarray  # (bones, 4, 4), from each bone's axes to the model's

    def posed(self, pose: np.ndarray) -> np.ndarray:
        """The points in one frame of `read_psa`, by linear blend skinning."""
        moves = pose @ np.linalg.inv(self.rest)
        moves = np.concatenate([moves, np.eye(4)[None]])  # a bone past the last stands still
        blended = np.einsum("nb,nbij->nij", self.weights, moves[np.minimum(self.bones, len(pose))])
        return np.einsum("nij,nj->ni", blended[:, :3, :3], self.points) + blended[:, :3, 3]


def read_pmd(data: bytes) -> GameMesh:
    file = io.BytesIO(data)
    _, version, _, count = _read(file, "<u4", 4)
    uv_sets = _read(file, "<u4", 1)[0] if version >= 4 else 1
    layout = [("point", "<f4", 3), ("normal", "<f4", 3), ("uv", "<f4", (uv_sets, 2)), ("bones", "u1", 4)]
    vertices = _read(file, np.dtype([*layout, ("weights", "<f4", 4)]), count)
    faces = _read(file, "<u2", 3 * _read(file, "<u4", 1)[0]).reshape(-1, 3)
    return GameMesh(
        points=vertices["point"][:, TO_BLENDER],
        uv=vertices["uv"][:, 0],
        faces=faces.astype(int),
        bones=vertices["bones"].astype(int),
        weights=np.where(vertices["bones"] == NO_BONE, 0, vertices["weights"]),
        rest=_read_bones(file, _read(file, "<u4", 1)[0]),
    )


def read_psa(data: bytes) -> np.ndarray:
    """(frames, bones, 4, 4), from each bone's axes to the model's."""
    file = io.BytesIO(data)
    file.read(_read(file, "<u4", 4)[3])  # the name
    _, bones, frames = _read(file, "<u4", 3)
    return _read_bones(file, frames * bones).reshape(frames, bones, 4, 4)


def _read(file: io.BytesIO, kind: np.dtype | str, count: int) -> np.ndarray:
    return np.frombuffer(file.read(np.dtype(kind).itemsize * int(count)), kind)


def _read_bones(file: io.BytesIO, count: int) -> np.ndarray:
    """Matrices, from a position and a quaternion (x, y, z, w) each."""
    states = _read(file, "<f4", 7 * count).reshape(-1, 7)
    cross = np.cross(np.eye(3), states[:, None, 3:6])
    matrices = np.tile(np.eye(4), (count, 1, 1))
    matrices[:, :3, :3] += 2 * (states[:, 6, None, None] * cross + cross @ cross)
    matrices[:, :3, 3] = states[:, :3]
    return matrices[:, [*TO_BLENDER, 3]][:, :, [*TO_BLENDER, 3]]
