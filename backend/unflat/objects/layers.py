"""A photo taken apart for compositors: pictures of its full size that stack up to it again."""

from collections.abc import Mapping

import numpy as np
from unflat_models.estimate import Estimate
from unflat_models.imaging import dilate, resize_nearest, size_of
from unflat_models.painter import Painter

from unflat.geometry.disocclusion.removal import removed
from unflat.geometry.objects.cutting import soft_cutout
from unflat.geometry.rims.unmixing import lift_rim
from unflat.geometry.scene import Role, layer_name
from unflat.objects import plates
from unflat.objects.mending import SKY, as_one_map, without_its_halo
from unflat.photo import Photo


def layer_pictures(
    photo: Photo, estimate: Estimate, coverages: Mapping[int, np.ndarray], painter: Painter, plate: Photo | None = None
) -> dict[str, np.ndarray]:
    """uint8 (H, W, 4) with straight alpha, by name: the objects from front to back, then the background."""
    size = size_of(estimate.sky)
    hole = np.zeros(size[::-1], bool)
    inverse_depth, _ = as_one_map(estimate, hole)
    cutouts = [soft_cutout(number, coverage, inverse_depth) for number, coverage in coverages.items()]
    cutouts = [cutout for cutout in cutouts if cutout.body.any()]
    cutouts.sort(key=lambda cutout: -float(np.median(inverse_depth[cutout.body])))

    for cutout in cutouts:
        inverse_depth, hole = without_its_halo(inverse_depth, cutout.body), hole | cutout.extent
    background, _ = removed(photo.rgb(), inverse_depth * (inverse_depth > SKY), hole, painter=painter)

    pictures, rest, alpha = {}, photo.rgb().copy(), photo.alpha()
    alpha = np.full(rest.shape[:2], 255, np.uint8) if alpha is None else alpha
    for cutout in cutouts:
        is_core = resize_nearest(cutout.extent & ~cutout.rim, photo.size)[..., None]
        picture = np.dstack([rest, alpha]) * is_core
        picture = np.where(is_core, picture, lift_rim(rest, background, cutout.matte(hole)))
        picture[..., 3] = np.minimum(picture[..., 3], alpha)
        pictures[layer_name(Role.SUBJECT, cutout.number)], rest = picture, np.where(is_core, background, rest)
    if plate is not None:
        for cutout in cutouts:
            rest = plates.pasted(rest, plate, dilate(cutout.body, 1) & plates.shows_behind(plate, photo, cutout.body))
    return pictures | {"Background": np.dstack([rest, alpha])}
