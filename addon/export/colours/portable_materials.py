"""Materials that exporters understand, with their textures as files that hold nothing but what is exported."""

from collections import defaultdict
from pathlib import Path

import bpy
import numpy as np

from ...blender import file_choice, images, nodes, working_space
from ...blender.scratch_scene import ScratchScene
from ...photo import materials, photos, roles
from ...pictures import made
from .. import files, geometry, usd
from . import baking, blanking
from .shading import Shading, shading_of

JPEG_QUALITY = 95
SURFACE_INPUTS = ("Roughness", "Metallic", "Specular IOR Level")
UV_SLACK = 0.05  # past this, a texture may repeat
WHOLE_TEXTURE = np.array([[(0, 0), (2, 0), (0, 2)]], np.float32)  # as one triangle

TextureKey = tuple[bpy.types.Image, bpy.types.Material | None]  # with the material if that changes how it shows


class PortableMaterials:
    def __init__(self, stage: ScratchScene, draft: Path, file_format: str, is_whole: bool) -> None:
        """Unless the photo `is_whole`, its textures are blanked where no exported face shows them."""
        self._stage, self._draft, self._format, self._is_whole = stage, draft, file_format, is_whole
        self._triangles: dict[TextureKey, list[np.ndarray]] = defaultdict(list)
        self._textures: dict[TextureKey, bpy.types.Image] = {}

    def apply(self, items: list[geometry.Item]) -> None:
        uses = [(item, slot, each) for item in items for slot, each in enumerate(item.materials) if each is not None]
        for item, slot, material in () if self._is_whole else uses:
            for key, is_plainly_mapped in _textures_of(material):
                _, uv = geometry.triangles(item.mesh, slot)
                is_inside = is_plainly_mapped and np.abs(uv - 0.5).max(initial=0) <= 0.5 + UV_SLACK
                self._triangles[key].append(uv if is_inside else WHOLE_TEXTURE)
        made: dict[bpy.types.Material, bpy.types.Material] = {}
        for item, slot, material in uses:
            if material not in made:
                shading = _textured_shading(material)
                made[material] = self._from_shading(item, shading) if shading else self._copy(item, material)
            item.mesh.materials[slot] = made[material]

    def _from_shading(self, item: geometry.Item, shading: Shading) -> bpy.types.Material:
        material, graph = materials.new_graph(files.plain_name(shading.material.name))
        self._stage.own(material)
        image = self._texture(item, _key(shading), shading)
        texture = graph.add("ShaderNodeTexImage", image=image, extension="EXTEND")
        alpha = texture.outputs["Alpha"] if shading.alpha else None
        is_rim = item.role in roles.SEE_THROUGH or materials.is_rim(shading.material)
        if alpha and self._format == "GLB" and not is_rim and not shading.has_own_alpha:
            alpha = graph.math("ROUND", alpha)  # MASK: web viewers do not sort blended faces, which only a rim can bear
        if self._format == "GLB" and shading.lit is None:  # only glTF knows unlit
            materials.add_output(graph, texture.outputs["Color"], alpha)
            return material
        glows = self._format == "USDZ" and shading.lit is None
        shader = (usd.unlit_shader if glows else materials.lit_shader)(graph, texture.outputs["Color"])
        if shading.lit is not None:
            for name in SURFACE_INPUTS:
                graph.feed(shader.inputs[name], shading.lit.inputs[name].default_value)
        if alpha is not None:
            graph.feed(shader.inputs["Alpha"], alpha)
        materials.add_output(graph, shader.outputs[0], None)
        return material

    def _copy(self, item: geometry.Item, material: bpy.types.Material) -> bpy.types.Material:
        """Of the artist's own, which the exporter makes of what it can."""
        copy = self._stage.own(material.copy())
        for node in _image_nodes(copy):
            node.image = self._texture(item, (node.image, None), None)
        _make_linear_srgb(copy)
        if self._format == "USDZ":
            usd.keep_plain_colour(copy)
        return copy

    def _texture(self, item: geometry.Item, key: TextureKey, shading: Shading | None) -> bpy.types.Image:
        """Loaded from a file, since most exporters pass over a packed image."""
        if key not in self._textures:
            original = key[0]
            data = self._file(key, shading)
            path = self._free_path(files.plain_name((item.role or item.name).lower()), images.suffix_of(data) or ".png")
            path.write_bytes(data)
            self._textures[key] = self._stage.own(bpy.data.images.load(str(path)))
            self._textures[key].colorspace_settings.is_data = original.colorspace_settings.is_data and not shading
        return self._textures[key]

    def _free_path(self, label: str, suffix: str) -> Path:
        return file_choice.free_path(self._draft.parent, f"{self._draft.stem}_{label}", suffix)

    def _file(self, key: TextureKey, shading: Shading | None) -> bytes:
        """Only a file of our own making leaves as it is. Any other may hold metadata."""
        image, changed_by = key
        is_photo = shading is not None or photos.ORIGINAL_IMAGE in image
        triangles = self._triangles[key] if is_photo else []
        keep = blanking.covered(np.concatenate(triangles), *image.size) if triangles else None
        if made.is_pristine(image) and changed_by is None and (keep is None or keep.all()):
            return images.file_bytes(image)
        rgba = baking.texels(self._stage, shading) if shading else images.rgba_of(image)
        has_alpha = bool((rgba[..., 3] < 255).any())
        if is_photo and has_alpha:  # an eraser leaves the colours where they were
            is_visible = blanking.dilate(rgba[..., 3] > 0)
            keep = is_visible if keep is None else keep & is_visible
        if keep is not None:
            blanking.blank(rgba, keep, has_alpha)
        return self._jpeg(rgba) if _was_jpeg(image) and not has_alpha else images.encoded(rgba)

    def _jpeg(self, rgba: np.ndarray) -> bytes:
        path = self._free_path("scratch", ".jpg")
        with images.scratch(rgba) as image:
            image.file_format = "JPEG"
            image.save(filepath=str(path), quality=JPEG_QUALITY)
        data = path.read_bytes()
        path.unlink()
        return data


def _make_linear_srgb(material: bpy.types.Material) -> None:
    """Which Blender's exporters take its plain colours for, whatever the working space."""
    tree = material.node_tree
    sockets = [socket for node in tree.nodes for socket in (*node.inputs, *node.outputs)] if tree else []
    for colour in (material.diffuse_color, *(socket.default_value for socket in sockets if socket.type == "RGBA")):
        colour[:3] = working_space.to_linear_srgb(np.array(colour[:3])).clip(0).tolist()


def _was_jpeg(image: bpy.types.Image) -> bool:
    return image.filepath_raw.lower().endswith((".jpg", ".jpeg"))


def _textured_shading(material: bpy.types.Material) -> Shading | None:
    shading = shading_of(material)
    return shading if shading and shading.source.type == "TEX_IMAGE" else None


def _key(shading: Shading) -> TextureKey:
    return shading.source.image, shading.material if shading.is_graded or shading.has_own_alpha else None


def _image_nodes(material: bpy.types.Material) -> list[bpy.types.Node]:
    return [node for node in nodes.of_type(material, "TEX_IMAGE") if node.image and node.image.size[0]]


def _textures_of(material: bpy.types.Material) -> list[tuple[TextureKey, bool]]:
    """Each with whether it lies on the mesh's own UVs."""
    if shading := _textured_shading(material):
        return [(_key(shading), True)]
    return [((node.image, None), not node.inputs["Vector"].is_linked) for node in _image_nodes(material)]
