"""Photos on disk to files on disk: what the Python API and the command line have in common."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from unflat_models.base import Progress, UnflatError, silent

from unflat import pipeline
from unflat.depth_maps.maps import DepthMap
from unflat.depth_maps.reading import read_depth
from unflat.depth_maps.writing import map_files
from unflat.export import LAYER_CHOICES, scene_files
from unflat.export.props import as_prop
from unflat.files import Writer, read_file
from unflat.geometry.options import LENGTH_RANGE, require_within
from unflat.geometry.scene import Scene
from unflat.objects.picks import Pick, PickSettings
from unflat.options import (
    MESH_FORMATS,
    POINT_FORMATS,
    SPLAT_FORMATS,
    MapKind,
    Options,
    SceneKind,
    check_choice,
    check_format,
)
from unflat.photo import open_photo
from unflat.pipeline.layouts import Inputs


class Run:
    """One set of choices, for any number of photos. Each verb writes its result if it is given an output."""

    def __init__(
        self,
        photos: Sequence[Path],
        options: Options,
        progress: Progress = silent,
        *,
        overwrite: bool = False,
        depth: Path | None = None,
        clean_plate: Path | None = None,
        masks: Sequence[Path] = (),
    ) -> None:
        if len(photos) > 1 and (depth or clean_plate or masks):
            raise UnflatError(f"A depth file, mask or clean plate belongs to one photo, but {len(photos)} were given.")
        self._options = options
        self.progress = progress
        self._writer = Writer([*photos, *masks, *filter(None, (depth, clean_plate))], overwrite)
        self._depth_file = read_depth(read_file(depth), depth.name) if depth else None
        self._clean_plate = open_photo(clean_plate) if clean_plate else None
        self._picks = [Pick(PickSettings(number), picture=open_photo(mask)) for number, mask in enumerate(masks, 1)]

    def mesh(
        self,
        path: Path,
        output: Path | None,
        layers: Sequence[str] | None = None,
        relief: bool = False,
        prop: bool = False,
        prop_height: float | None = None,
    ) -> Scene:
        for name in layers or ():
            check_choice("layer", name.lower(), LAYER_CHOICES)  # now, and not after the networks have run
        kind, inputs = SceneKind.RELIEF if relief else SceneKind.MESH, self._open(path, output, MESH_FORMATS)
        options, is_prop = self._options, prop or prop_height is not None
        has_objects = bool(self._picks or options.subject)
        if prop_height is not None:
            require_within("The prop's height in metres", prop_height, LENGTH_RANGE)
        if is_prop and (relief or not (has_objects or options.solid)):
            raise UnflatError("A prop is a picked object (--subject or --mask) or a solid cut-out, and no relief.")
        if relief and has_objects:
            inputs = replace(inputs, options=replace(options, objects_only=True))
        scene = pipeline.scene(kind, inputs, self.progress).scene
        if is_prop:
            is_for_printing = output is not None and output.suffix.lower() == ".stl"
            scene = as_prop(scene, prop_height, 1000 if is_for_printing else 1)
        return self._save(scene, output, layers, path.stem)

    def points(self, path: Path, output: Path | None) -> Scene:
        inputs = self._open(path, output, POINT_FORMATS)
        return self._save(pipeline.scene(SceneKind.POINTS, inputs, self.progress).scene, output)

    def splats(self, path: Path, output: Path | None) -> Scene:
        inputs = self._open(path, output, SPLAT_FORMATS)
        return self._save(pipeline.scene(SceneKind.SPLATS, inputs, self.progress).scene, output)

    def depth(self, path: Path, output: Path | None, kind: MapKind) -> DepthMap:
        inputs = self._open(path, output, kind.formats)
        if output:
            self._writer.check([output.with_suffix(".json")])
        depth_map = pipeline.depth_map(kind, inputs, self.progress)
        if output:
            self.progress("Writing", 0)
            self._writer.write(map_files(depth_map, output))
        return depth_map

    def _open(self, path: Path, output: Path | None, formats: Sequence[str]) -> Inputs:
        photo = open_photo(path)
        if output:
            check_format(output, formats)
            self._writer.check([output])
        return Inputs(photo, self._options, self._depth_file, self._clean_plate, picks=self._picks)

    def _save(self, scene: Scene, output: Path | None, layers: Sequence[str] | None = None, title: str = "") -> Scene:
        if output:
            self.progress("Writing", 0)
            self._writer.write(scene_files(scene, output, layers, title))
        return scene
