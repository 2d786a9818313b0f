"""Blender's own exporters, and how each is set."""

import bpy


def run_exporter(path: str, file_format: str, is_animated: bool) -> None:
    """Writes the context's scene."""
    if file_format == "GLB":
        contents = {"export_cameras": True, "use_mesh_vertices": True, "export_vertex_color": "ACTIVE"}
        move = {"export_animations": is_animated, "export_animation_mode": "SCENE"}
        move |= {"export_anim_scene_split_object": False, "export_pointer_animation": True}  # for a dolly zoom's lens
        bpy.ops.export_scene.gltf(filepath=path, export_format="GLB", use_active_scene=True, **contents, **move)
    elif file_format == "FBX":
        one_take = {"bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False}
        move = {"bake_anim": is_animated, "bake_anim_simplify_factor": 0, **one_take}
        bpy.ops.export_scene.fbx(filepath=path, path_mode="COPY", embed_textures=True, **move)
    elif file_format == "USDZ":
        left_out = {"convert_world_material": False, "export_custom_properties": False}
        bpy.ops.wm.usd_export(filepath=path, export_animation=is_animated, **left_out)
    elif file_format == "OBJ":
        bpy.ops.wm.obj_export(filepath=path, path_mode="STRIP", export_colors=True)
    elif file_format == "PLY":
        bpy.ops.wm.ply_export(filepath=path, export_uv=False)
    else:
        bpy.ops.wm.stl_export(filepath=path)
