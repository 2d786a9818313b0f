"""Putting boxes, meshes, models and lamps into Blender. Metres, Z up; at yaw 0 a thing's front faces -Y."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from unflat_models.training.rng import Colour, Rng, linear
from unflat_models.training.scenes.assets import Assets, Model
from unflat_models.training.scenes.modelling.model_meshes import SMOOTHEST, model_mesh
from unflat_models.training.scenes.modelling.shapes import TEMPLATES, Placement, instantiate

Triple = Sequence[float]
Point = Triple | np.ndarray
Material = Any  # bpy's types have no stubs
WHITE = (1.0, 1.0, 1.0)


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

    def point(self, x: float = 0, y: float = 0, z: float = 0) -> np.ndarray:
        return self.at(x, y, z).position

    @property
    def position(self) -> np.ndarray:
        return np.array([self.x, self.y, self.z])

    @property
    def matrix(self) -> Matrix:
        return Matrix.Translation(self.position) @ Matrix.Rotation(self.yaw, 4, "Z")


def new_image(colours: np.ndarray) -> Any:
    """From linear float (h, w, 3), rows top-down."""
    height, width = colours.shape[:2]
    image = bpy.data.images.new("picture", width, height, float_buffer=True)
    image.pixels.foreach_set(np.dstack([colours[::-1], np.ones((height, width))]).astype(np.float32).ravel())
    return image


def read_exr(path: Path) -> np.ndarray:
    """Linear float32 (h, w, 4), rows top-down."""
    image = bpy.data.images.load(str(path))
    pixels = np.empty((image.size[1], image.size[0], 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    bpy.data.images.remove(image)
    return pixels[::-1]


class Scene:
    """One scene under construction. Making a new one clears the last, but keeps the models that were loaded."""

    def __init__(self, assets: Assets, rng: Rng) -> None:
        self.assets, self.rng = assets, rng
        # Cycles knows a picture by its address, and would show the last scene's in place of a new one.
        bpy.context.scene.render.use_persistent_data = False
        bpy.context.scene.render.use_persistent_data = True
        data = bpy.data
        data.batch_remove([*data.objects, *data.lights, *data.cameras])
        for kind in (data.hair_curves, data.meshes, data.materials, data.images):
            data.batch_remove([block for block in kind if block.users == 0])
        self.taken: list[tuple[np.ndarray, np.ndarray]] = []  # lowest and highest corners of what stands about
        self._shapes: dict[tuple[str, Material], list[Placement]] = defaultdict(list)
        self._tinted: dict[tuple[Material, bool], Material] = {}

    def paint(self, colour: Colour, roughness: float | None = None, glow: float = 0, metal: bool = False) -> Material:
        material = bpy.data.materials.new("paint")
        material.use_nodes = True
        material.cycles.emission_sampling = "NONE"
        material.node_tree.nodes["Principled BSDF"].distribution = "GGX"
        inputs = material.node_tree.nodes["Principled BSDF"].inputs
        inputs["Base Color"].default_value = inputs["Emission Color"].default_value = (*linear(colour), 1)
        roughness = self.rng.uniform(0.25, 1) if roughness is None else roughness
        inputs["Roughness"].default_value = roughness if metal else max(roughness, SMOOTHEST)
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
            material["repeats"] = True
            texture.texture_mapping.scale = (1 / metres,) * 3
            link(nodes.new("ShaderNodeNewGeometry").outputs["Position"], texture.inputs["Vector"])
        else:
            link(nodes.new("ShaderNodeTexCoord").outputs["Generated"], texture.inputs["Vector"])
        for socket in ("Base Color", "Emission Color"):
            link(texture.outputs["Color"], nodes["Principled BSDF"].inputs[socket])
        return material

    def atlas(self, cells: list[np.ndarray], roughness: float | None = None, glow: float = 0) -> Material:
        """Pictures of one size, of which each shape shows one."""
        material = self.textured(np.hstack(cells), 0, roughness, glow)
        material["cells"] = len(cells)
        return material

    def shape(
        self, pose: Pose, size: Triple, material: Material, kind: str = "box", tilt: float = 0, tint: Triple = WHITE
    ) -> None:
        """One of shapes.TEMPLATES standing on the pose, leaning back by `tilt` radians. It appears at `flush`."""
        cos, sin, upright, lean = math.cos(pose.yaw), math.sin(pose.yaw), math.cos(tilt), math.sin(tilt)
        axes = ((cos, sin, 0), (-sin * upright, cos * upright, -lean), (-sin * lean, cos * lean, upright))
        self._shapes[kind, material].append(Placement((pose.x, pose.y, pose.z), axes, size, tint))

    def rod(self, start: Point, end: Point, thickness: float, material: Material, kind: str = "rod") -> None:
        along = Vector(end) - Vector(start)
        axes = [tuple(axis) for axis in along.to_track_quat("Z", "Y").to_matrix().col]
        self._shapes[kind, material].append(Placement(tuple(start), axes, (thickness, thickness, along.length), WHITE))

    def flush(self) -> None:
        """Join the shapes so far into one mesh for each kind and material: thousands of objects render slowly."""
        for (kind, material), placements in self._shapes.items():
            template = TEMPLATES[kind]
            vertices, faces, uv, tints = instantiate(template, placements, "repeats" in material)
            if cells := material.get("cells"):
                uv[..., 0] = (uv[..., 0] + self.rng.integers(cells, size=(len(uv), 1, 1))) / cells
            mesh = self.mesh(vertices, faces, material, template.smooth, tints, uv)
            self.put(mesh, Matrix()).visible_shadow = "lets_light_in" not in material
        self._shapes.clear()

    def mesh(
        self,
        vertices: np.ndarray,
        faces: np.ndarray,
        material: Material,
        smooth: bool = False,
        tints: np.ndarray | None = None,
        uv: np.ndarray | None = None,
    ) -> Any:
        """Mesh data, for `put` to place as often as wanted. Tints, one sRGB colour a vertex, multiply the material.

        With texture coordinates, one pair for each corner of each face, a textured material follows those.
        """
        mesh = bpy.data.meshes.new("mesh")
        mesh.vertices.add(vertices.size // 3)
        mesh.attributes["position"].data.foreach_set("vector", vertices.astype(np.float32).ravel())
        mesh.loops.add(faces.size)
        mesh.attributes[".corner_vert"].data.foreach_set("value", faces.astype(np.int32).ravel())
        mesh.polygons.add(len(faces))
        mesh.polygons.foreach_set("loop_start", np.arange(0, faces.size, faces.shape[1], dtype=np.int32))
        mesh.update(calc_edges=True)
        if not smooth:
            mesh.shade_flat()
        if uv is not None:
            mesh.uv_layers.new(do_init=False).uv.foreach_set("vector", uv.astype(np.float32).ravel())
            tints = np.ones(vertices.shape) if tints is None else tints
        if tints is not None:
            rgba = np.pad(linear(np.maximum(tints.reshape(-1, 3), 0)), ((0, 0), (0, 1)), constant_values=1)
            mesh.color_attributes.new("tint", "FLOAT_COLOR", "POINT").data.foreach_set("color", rgba.ravel())
        mesh.materials.append(material if tints is None else self._with_tints(material, by_uv=uv is not None))
        return mesh

    def _with_tints(self, plain: Material, by_uv: bool) -> Material:
        if (plain, by_uv) not in self._tinted:
            material = self._tinted[plain, by_uv] = plain.copy()
            nodes, link = material.node_tree.nodes, material.node_tree.links.new
            inputs = nodes["Principled BSDF"].inputs
            tint, product = nodes.new("ShaderNodeVertexColor"), nodes.new("ShaderNodeVectorMath")
            tint.layer_name, product.operation = "tint", "MULTIPLY"
            product.inputs[0].default_value = inputs["Base Color"].default_value[:3]
            for source in [connection.from_socket for connection in inputs["Base Color"].links]:
                link(source, product.inputs[0])
            link(tint.outputs["Color"], product.inputs[1])
            for socket in ("Base Color", "Emission Color"):
                link(product.outputs[0], inputs[socket])
            if by_uv and (texture := nodes.get("Image Texture")):
                texture.projection = "FLAT"
                link(nodes.new("ShaderNodeTexCoord").outputs["UV"], texture.inputs["Vector"])
        return self._tinted[plain, by_uv]

    def put(self, data: Any, matrix: Matrix) -> Any:
        thing = bpy.data.objects.new("thing", data)
        thing.matrix_world = matrix
        bpy.context.scene.collection.objects.link(thing)
        return thing

    def instance(self, mesh: Any, pose: Pose, scale: float = 1) -> None:
        self.put(mesh, pose.matrix @ Matrix.Scale(scale, 4))

    def model(self, model: Model, pose: Pose, scale: float = 1, tint: Colour = WHITE) -> Any:
        thing = self.put(model_mesh(model), pose.matrix @ Matrix.Scale(scale, 4))
        thing.color[:3] = linear(tint)
        return thing

    def lamp(self, kind: str, position: Point, watts: float, size: float, towards: Point = (0, 0, -1)) -> Any:
        light = bpy.data.lights.new("lamp", kind)
        light.energy, light.color = watts, self.rng.colour((0.05, 0.14), 0.25, 0.94)
        setattr(light, {"AREA": "size", "POINT": "shadow_soft_size", "SUN": "angle"}[kind], size)
        self.put(light, Matrix.LocRotScale(position, Vector(towards).to_track_quat("-Z", "Y"), None))
        return light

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
