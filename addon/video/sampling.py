"""The engine and samples that an unlit shot needs. Only the second Blender does this, on its copy of the file.

Nothing unlit has noise, so samples only smooth edges and textures. A photo's outlines are soft already, and its
textures can be filtered beforehand, as a mipmap is. Then one ray through each pixel's centre is enough.
"""

from collections import defaultdict

import bpy

from ..blender import nodes, slots
from ..photo import materials
from ..shots import strips
from . import prefilter, visibility

SOFT_EDGE_SAMPLES = 1
HARD_EDGE_SAMPLES = 2
GENERAL_SAMPLES = 12  # for points, text and whatever else has no texture to filter
BLURRED_SAMPLES = 48
FILTER_WIDTHS = {SOFT_EDGE_SAMPLES: 0.01, HARD_EDGE_SAMPLES: 0.5}  # in pixels; the rest of the blur is in the textures
TRANSPARENT_BOUNCES = 64
UNLIT_SHADERS = {"EMISSION", "BSDF_TRANSPARENT", "MIX_SHADER", "ADD_SHADER", "REROUTE", "GROUP_INPUT"}
TRACES_RAYS = {"AMBIENT_OCCLUSION", "BEVEL", "SCRIPT"}  # or may

InSight = dict[bpy.types.Object, list[int]]


def economise(scene: bpy.types.Scene, has_gpu: bool) -> None:
    """Leaves a scene alone if anything lit is ever in sight."""
    is_cycles, is_eevee = scene.render.engine == "CYCLES", "EEVEE" in scene.render.engine
    if not is_cycles and not is_eevee:
        return
    in_sight = visibility.frames_in_sight(scene)
    if _has_fog(scene) or not all(_is_unlit(thing) for thing in in_sight):
        return
    samples = _samples_needed(scene, in_sight)
    # Without a graphics card EEVEE is emulated, at a fraction of Cycles' speed.
    uses_cycles = is_cycles or (not has_gpu and hasattr(scene, "cycles"))
    for each in strips.rendered_scenes(scene):
        each.eevee.taa_render_samples = min(scene.eevee.taa_render_samples, max(samples, GENERAL_SAMPLES))
        if uses_cycles:
            _set_cycles(each, min(scene.cycles.samples, samples))
    if uses_cycles and samples in FILTER_WIDTHS:
        _prefilter_textures(scene, in_sight)


def _has_fog(scene: bpy.types.Scene) -> bool:
    return any(node.inputs["Volume"].is_linked for node in nodes.of_type(scene.world, "OUTPUT_WORLD"))


def _is_unlit(thing: bpy.types.Object) -> bool:
    used = slots.materials_of(thing)
    if thing.type == "POINTCLOUD" and getattr(thing.data, "type", None) == "GAUSSIAN_SPLAT" and not used:
        return True
    has_bare_slot = any(slot.material is None for slot in thing.material_slots)
    if not used or has_bare_slot or thing.is_instancer or any(each.node_tree is None for each in used):
        return False
    outputs = [node for material in used for node in nodes.of_type(material, "OUTPUT_MATERIAL")]
    return not any(_takes_light(node) for output in outputs for node in nodes.upstream(output))


def _takes_light(node: bpy.types.Node) -> bool:
    if node.type == "GROUP" and node.node_tree is not None:
        return any(map(_takes_light, node.node_tree.nodes))
    is_shader = any(socket.type == "SHADER" for socket in node.outputs)
    return node.type in TRACES_RAYS or (is_shader and node.type not in UNLIT_SHADERS)


def _samples_needed(scene: bpy.types.Scene, in_sight: InSight) -> int:
    cameras = {scene.camera, *(marker.camera for marker in scene.timeline_markers if marker.camera)}
    if scene.render.use_motion_blur or any(each.type == "CAMERA" and each.data.dof.use_dof for each in cameras):
        return BLURRED_SAMPLES
    in_sight = {thing: frames for thing, frames in in_sight.items() if not _is_soft(thing)}
    if not all(materials.texture_nodes_of(thing) for thing in in_sight):
        return GENERAL_SAMPLES
    soft_frames = {frame for thing, frames in in_sight.items() if _is_see_through(thing) for frame in frames}
    is_soft = all(soft_frames.issuperset(frames) for frames in in_sight.values())
    return SOFT_EDGE_SAMPLES if is_soft else HARD_EDGE_SAMPLES


def _is_soft(thing: bpy.types.Object) -> bool:
    return any(map(materials.is_soft, slots.materials_of(thing)))


def _is_see_through(thing: bpy.types.Object) -> bool:
    return any(materials.texture_node(each) and materials.has_alpha(each) for each in slots.materials_of(thing))


def _set_cycles(scene: bpy.types.Scene, samples: int) -> None:
    scene.render.engine, scene.render.use_persistent_data = "CYCLES", True
    cycles = scene.cycles
    cycles.samples, cycles.use_denoising, cycles.use_adaptive_sampling = samples, False, False
    cycles.filter_width = FILTER_WIDTHS.get(samples, cycles.filter_width)
    # Below the minimum, Russian roulette would turn rims into noise.
    cycles.transparent_max_bounces = cycles.min_transparent_bounces = TRANSPARENT_BOUNCES


def _prefilter_textures(scene: bpy.types.Scene, in_sight: InSight) -> None:
    """Each is filtered for where the shot shows it largest, so that no frame loses detail."""
    minifications = defaultdict(list)
    for thing, frames in in_sight.items():
        for frame in (frames[0], frames[len(frames) // 2], frames[-1]):
            visibility.show_frame(scene, frame)
            for image in filter(None, (node.image for node in materials.texture_nodes_of(thing))):
                minifications[image].append(visibility.texels_per_pixel(scene, thing, image))
    for image, found in minifications.items():
        prefilter.prefilter(image, min(filter(None, found), default=0))
