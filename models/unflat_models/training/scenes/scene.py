"""Putting boxes, meshes, models and lamps into Blender. Metres, Z up; at yaw 0 a thing's front faces -Y."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from unflat_models.training.rng import Colour, Rng
from unflat_models.training.scenes.assets import Assets, Model

Triple = Sequence[float]
Material = Any  # bpy's types have no stubs
SHAPES = {
    "box": lambda: bpy.ops.mesh.primitive_cube_add(size=1),
    "cylinder": lambda: bpy.ops.mesh.primitive_cylinder_add(radius=0.5, depth=1, vertices=20),
    "ball": lambda: bpy.ops.mesh.primitive_ico_sphere_add(radius=0.5, subdivisions=3),
    "cone": lambda: bpy.ops.mesh.primitive_cone_add(radius1=0.5, radius2=0.15, depth=1, vertices=20),
}


@dataclass(frozen=True)
class Pose:
    """A place and a heading to build from."""

    x: float = 0
    y: float = 0
    z: float = 0
    yaw: float = 0

    def at(self, x: float = 0, y: float = 0, z: float = 0, yaw: float = 0) -> "Pose":
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return Pose(self.x + cos * x - sin * y, self.y + sin * x + cos * y, self.z + z, self.yaw + yaw)

    @property
    def position(self) -> np.ndarray:
        return np.array([self.x, self.y, self.z])

    @property
    def matrix(self) -> Matrix:
        return Matrix.Translation(self.position) @ Matrix.Rotation(self.yaw, 4, "Z")


def linear(srgb: np.ndarray | Colour) -> np.ndarray:
    return np.asarray(srgb, np.float32) ** 2.2


def new_image(colours: np.ndarray) -> Any:
    """From linear float (h, w, 3), rows top-down."""
    height, width = colours.shape[:2]
    image = bpy.data.images.new("picture", width, height, float_buffer=True)
    image.pixels.foreach_set(np.dstack([colours[::-1], np.ones((height, width))]).astype(np.float32).ravel())
    return image


class Scene:
    """One scene under construction. Making a new one clears the last, but keeps the models that were loaded."""

    def __init__(self, assets: Assets, rng: Rng) -> None:
        self.assets, self.rng = assets, rng
        # Cycles knows a picture by its address, and would show the last scene's in place of a new one.
        bpy.context.scene.render.use_persistent_data = False
        bpy.context.scene.render.use_persistent_data = True
        data = bpy.data
        data.batch_remove([*data.objects, *data.lights, *data.cameras])
        for kind in (data.meshes, data.materials, data.images):
            data.batch_remove([block for block in kind if block.users == 0])
        self.taken: list[tuple[np.ndarray, np.ndarray]] = []  # lowest and highest corners of what stands about

    def paint(self, colour: Colour, roughness: float | None = None, glow: float = 0, metal: bool = False) -> Material:
        material = bpy.data.materials.new("paint")
        material.use_nodes = True
        material.cycles.emission_sampling = "NONE"
        inputs = material.node_tree.nodes["Principled BSDF"].inputs
        inputs["Base Color"].default_value = inputs["Emission Color"].default_value = (*linear(colour), 1)
        inputs["Roughness"].default_value = self.rng.uniform(0.25, 1) if roughness is None else roughness
        inputs["Emission Strength"].default_value = glow
        inputs["Metallic"].default_value = float(metal)
        return material

    def textured(self, pixels: np.ndarray, metres: float = 0, roughness: float | None = None, glow: float = 0) -> Any:
        """A picture that repeats every so many metres or, with 0, covers each side of its object once."""
        material = self.paint((1, 1, 1), roughness, glow)
        nodes, link = material.node_tree.nodes, material.node_tree.links.new
        texture = nodes.new("ShaderNodeTexImage")
        texture.image, texture.projection = new_image(linear(pixels / np.float32(255))), "BOX"
        if metres:
            texture.texture_mapping.scale = (1 / metres,) * 3
            # Box projection picks its side in the object's axes, so the position is turned into those.
            turn = nodes.new("ShaderNodeVectorRotate")
            turn.rotation_type, turn.invert = "Z_AXIS", True
            link(nodes.new("ShaderNodeNewGeometry").outputs["Position"], turn.inputs["Vector"])
            link(nodes.new("ShaderNodeObjectInfo").outputs["Alpha"], turn.inputs["Angle"])
            link(turn.outputs["Vector"], texture.inputs["Vector"])
        else:
            link(nodes.new("ShaderNodeTexCoord").outputs["Generated"], texture.inputs["Vector"])
        for socket in ("Base Color", "Emission Color"):
            link(texture.outputs["Color"], nodes["Principled BSDF"].inputs[socket])
        return material

    def shape(self, pose: Pose, size: Triple, material: Material, kind: str = "box", tilt: float = 0) -> None:
        """A primitive standing on the pose, leaning back by `tilt` radians."""
        lean = Matrix.Rotation(-tilt, 4, "X") @ Matrix.Diagonal((*size, 1)) @ Matrix.Translation((0, 0, 0.5))
        self._dress(self.put(_primitive(kind), pose.matrix @ lean), material)

    def rod(self, start: Triple, end: Triple, thickness: float, material: Material) -> None:
        along = Vector(end) - Vector(start)
        turn, size = along.to_track_quat("Z", "Y"), (thickness, thickness, along.length)
        self._dress(
            self.put(_primitive("cylinder"), Matrix.LocRotScale(Vector(start) + along / 2, turn, size)), material
        )

    def mesh(self, vertices: np.ndarray, faces: np.ndarray, material: Material, smooth: bool = False) -> Any:
        """Mesh data, for `put` to place as often as wanted."""
        mesh = bpy.data.meshes.new("mesh")
        mesh.from_pydata(vertices.reshape(-1, 3).tolist(), [], faces.tolist(), shade_flat=not smooth)
        mesh.materials.append(material)
        return mesh

    def put(self, data: Any, matrix: Matrix) -> Any:
        thing = bpy.data.objects.new("thing", data)
        thing.matrix_world = matrix
        thing.color[3] = matrix.to_euler().z % math.tau  # for `textured`
        bpy.context.scene.collection.objects.link(thing)
        return thing

    def model(self, model: Model, pose: Pose, scale: float = 1, tint: Colour = (1, 1, 1)) -> Any:
        thing = self.put(_model_mesh(model), pose.matrix @ Matrix.Scale(scale, 4))
        thing.color[:3] = linear(tint)
        return thing

    def lamp(self, kind: str, position: Triple, watts: float, size: float, towards: Triple = (0, 0, -1)) -> None:
        light = bpy.data.lights.new("lamp", kind)
        light.energy, light.color = watts, self.rng.colour((0.05, 0.14), 0.25, 0.94)
        setattr(light, {"AREA": "size", "POINT": "shadow_soft_size", "SUN": "angle"}[kind], size)
        self.put(light, Matrix.LocRotScale(position, Vector(towards).to_track_quat("-Z", "Y"), None))

    def claim(self, pose: Pose, size: Triple, force: bool = False) -> bool:
        """Reserve the room for something, unless it is taken."""
        cos, sin = abs(math.cos(pose.yaw)), abs(math.sin(pose.yaw))
        half = np.array([cos * size[0] + sin * size[1], sin * size[0] + cos * size[1], 0]) / 2
        low, high = pose.position - half, pose.position + half + (0, 0, size[2])
        free = force or self.is_free(low + 0.03, high - 0.03)
        if free:
            self.taken.append((low, high))
        return free

    def is_free(self, low: np.ndarray, high: np.ndarray) -> bool:
        taken = np.array(self.taken).reshape(-1, 2, 3)
        return not ((taken[:, 0] < high) & (taken[:, 1] > low)).all(axis=1).any()

    @staticmethod
    def _dress(thing: Any, material: Material) -> None:
        thing.material_slots[0].link = "OBJECT"
        thing.material_slots[0].material = material


def _keep(name: str) -> Any:
    """Take the mesh of the object that an operator just made, for all later scenes."""
    made = bpy.context.selected_objects
    mesh = made[0].data
    mesh.name, mesh.use_fake_user = name, True
    bpy.data.batch_remove(made)
    return mesh


def _primitive(kind: str) -> Any:
    if kind not in bpy.data.meshes:
        SHAPES[kind]()
        mesh = _keep(kind)
        mesh.materials.append(None)
        if kind != "box":
            mesh.shade_smooth()
            mesh.set_sharp_from_angle(angle=0.9)
    return bpy.data.meshes[kind]


def points_of(mesh: Any) -> np.ndarray:
    points = np.empty(3 * len(mesh.vertices), np.float32)
    mesh.attributes["position"].data.foreach_get("vector", points)
    return points.reshape(-1, 3)


def _model_mesh(model: Model) -> Any:
    name = "/".join(model.file.parts[-3:])[-60:]
    if name not in bpy.data.meshes:
        bpy.ops.wm.obj_import(filepath=str(model.file), use_split_objects=False)
        mesh = _keep(name)
        mesh.transform(Matrix.Rotation(math.pi / 2, 4, "X") @ Matrix(np.reshape(model.rotation, (3, 3))).to_4x4())
        points = points_of(mesh)
        low, high = points.min(axis=0), points.max(axis=0)
        foot = np.append((low + high)[:2] / 2, low[2])
        mesh.transform(Matrix.Diagonal((*(model.size / np.maximum(high - low, 1e-6)), 1)) @ Matrix.Translation(-foot))
        for material in filter(None, mesh.materials):
            _make_tintable(material)
    return bpy.data.meshes[name]


def _make_tintable(material: Material) -> None:
    """Multiply an imported material by its object's colour, and undo the shine that the importer guesses."""
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    inputs = nodes["Principled BSDF"].inputs
    inputs["Metallic"].default_value = inputs["Emission Strength"].default_value = 0
    inputs["Specular IOR Level"].default_value = 0.4
    inputs["Roughness"].default_value = max(inputs["Roughness"].default_value, 0.25)
    tint = nodes.new("ShaderNodeVectorMath")
    tint.operation = "MULTIPLY"
    tint.inputs[0].default_value = np.minimum(linear(inputs["Base Color"].default_value[:3]), 0.85)
    for source in [connection.from_node for connection in inputs["Base Color"].links]:
        if not (source.image and Path(source.image.filepath).is_file()):
            continue
        link(source.outputs["Color"], tint.inputs[0])
        if source.image.filepath.lower().endswith(".png"):  # leaves and hair are cut out
            cut = nodes.new("ShaderNodeMath")
            cut.operation = "ROUND"
            link(source.outputs["Alpha"], cut.inputs[0])
            link(cut.outputs[0], inputs["Alpha"])
    if not inputs["Alpha"].links and inputs["Alpha"].default_value < 1:  # glass is a shiny surface with a depth
        inputs["Alpha"].default_value, inputs["Roughness"].default_value = 1, 0.05
        tint.inputs[0].default_value = np.array(tint.inputs[0].default_value) * 0.25
    link(nodes.new("ShaderNodeObjectInfo").outputs["Color"], tint.inputs[1])
    link(tint.outputs[0], inputs["Base Color"])
