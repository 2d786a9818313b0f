"""Ordinary Blender work on an imported photo, done with the operators that an artist's keys call."""

from contextlib import contextmanager

import bmesh
import bpy
import numpy as np
from mathutils import Matrix

IMPORTERS = {
    ".glb": bpy.ops.import_scene.gltf,
    ".fbx": bpy.ops.import_scene.fbx,
    ".usdz": bpy.ops.wm.usd_import,
    ".obj": bpy.ops.wm.obj_import,
    ".ply": bpy.ops.wm.ply_import,
}


class Workbench:
    def __init__(self, addon, import_room, make_photo):
        self.addon, self._import_room, self._make_photo = addon, import_room, make_photo
        self._photos = addon("photo.photos")

    def start(self, path=None, sky=False, unit=1, **options):
        """A new file with one photo in it."""
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.context.scene.unit_settings.scale_length = unit
        self.path = path or self._make_photo(sky=sky)
        self._import_room(self.path, **{"quality": "DRAFT"} | options)
        return self

    @property
    def photo(self):
        return self._photos.active_photo(bpy.context)

    def part(self, role):
        return self._photos.part(self.photo, role)

    def main(self):
        return self.part(self._photos.main_role(self.photo))

    def geometry(self):
        return self._photos.geometry(self.photo)

    def image(self, role=None):
        return self.addon("photo.materials").texture_nodes_of(self.part(role) if role else self.main())[0].image

    def positions(self, relative_to=None):
        """Of every part's vertices, with modifiers: in the world, or in an object's space."""
        depsgraph, found = bpy.context.evaluated_depsgraph_get(), []
        to_space = relative_to.matrix_world.inverted() if relative_to else Matrix()
        for part in self.geometry():
            mesh = part.evaluated_get(depsgraph).data
            local = self.addon("blender.meshes").positions_of(mesh if mesh.vertices else part.data)
            found.append(self.addon("blender.affine").transformed(local, to_space @ part.matrix_world))
        return np.concatenate(found)

    def rebuild(self, **settings):
        for name, value in settings.items():
            setattr(self.photo.unflat, name, value)
        assert bpy.ops.unflat.rebuild() == {"FINISHED"}
        return self

    def run(self, operator, *things, **properties):
        """On these objects as the selection. Gives the objects that it made."""
        before = set(bpy.data.objects)
        self._select(things)
        operator(**properties)
        bpy.context.view_layer.update()
        return list(set(bpy.data.objects) - before)

    def duplicate(self, thing, linked=False):
        return self.run(bpy.ops.object.duplicate, thing, linked=linked)[0]

    def separate(self, thing):
        """Half of its faces."""

        def half():
            bpy.ops.object.mode_set(mode="EDIT")
            bpy.ops.mesh.select_all(action="DESELECT")
            faces = sorted(bmesh.from_edit_mesh(thing.data).faces, key=lambda face: face.calc_center_median().x)
            for face in faces[: len(faces) // 2]:
                face.select_set(True)
            bpy.ops.mesh.separate()
            bpy.ops.object.mode_set(mode="OBJECT")

        return self.run(half, thing)[0]

    def paint(self, image, rows, columns, colour):
        """Rows count from the top."""
        pixels = np.array(image.pixels[:], np.float32).reshape(image.size[1], image.size[0], 4)
        pixels[::-1][rows, columns, :3] = colour
        image.pixels.foreach_set(pixels.ravel())

    def grade(self, part):
        """As the manual says: colour nodes before the reroute labelled Photo."""
        tree = self.addon("blender.slots").materials_of(part)[0].node_tree
        graph = self.addon("blender.nodes").Graph(tree)
        reroute = next(node for node in tree.nodes if node.label == "Photo")
        source = reroute.inputs[0].links[0].from_socket
        curves = graph.add(
            "ShaderNodeRGBCurve", {"Color": graph.output("ShaderNodeHueSaturation", {0: 0.8, 4: source})}
        )
        curves.mapping.curves[3].points.new(0.3, 0.55)
        curves.mapping.update()
        ramp = graph.add("ShaderNodeValToRGB", {0: source})
        ramp.color_ramp.elements.new(0.4).color = (0.9, 0.1, 0.6, 1)
        mix = graph.add("ShaderNodeMix", {0: 0.3, 6: curves.outputs[0], 7: ramp.outputs[0]}, data_type="RGBA")
        graph.feed(reroute.inputs[0], mix.outputs[2])

    def reopen(self, folder):
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / "saved.blend"), compress=False)
        bpy.ops.wm.open_mainfile(filepath=str(folder / "saved.blend"))
        return folder / "saved.blend"

    def _select(self, things):
        for thing in bpy.context.view_layer.objects:
            thing.select_set(thing in things)
        bpy.context.view_layer.objects.active = things[0]

    def export(self, path):
        assert bpy.ops.unflat.export(filepath=str(path)) == {"FINISHED"}
        return path

    @contextmanager
    def imported(self, path):
        """A file in a scene of its own, which looks through the file's camera."""
        before, source = set(bpy.data.user_map()), bpy.context.scene
        scene = bpy.context.window.scene = bpy.data.scenes.new("Imported")
        IMPORTERS[path.suffix](filepath=str(path))
        scene.camera = next((thing for thing in scene.objects if thing.type == "CAMERA"), None)
        scene.render.resolution_x, scene.render.resolution_y = source.render.resolution_x, source.render.resolution_y
        scene.view_settings.view_transform = "Standard"
        scene.frame_set(source.frame_current)
        try:
            yield scene
        finally:
            bpy.context.window.scene = source
            bpy.data.batch_remove(set(bpy.data.user_map()) - before)
