"""How much work each quality spends. Sizes are pixels along the photo's longer side, at most."""

from dataclasses import dataclass, replace

from unflat_models.base import Quality
from unflat_models.projection import Panorama

from unflat.geometry.meshing.outlines import Tolerance


@dataclass(frozen=True)
class Effort:
    surface_size: int
    points_size: int  # of the depth that points are read from
    tolerance: Tolerance
    rounds: int  # of refining the surface's mesh
    hidden_size: int  # of the grid on which the Fill is made
    fill_texture: int  # of the curtain's page, and of the rims
    painted_size: int  # at which the network paints it; 0 for a plain blend
    sky_texture: int
    has_rims: bool  # or outlines are hard


EFFORTS = {
    Quality.DRAFT: Effort(
        surface_size=512, points_size=1024, rounds=3, hidden_size=256,
        tolerance=Tolerance(outline=0.5, depth=0.008, uv_error=0.2, span=20),
        fill_texture=512, painted_size=0, sky_texture=1024, has_rims=False,
    ),
    Quality.STANDARD: Effort(
        surface_size=1024, points_size=2048, rounds=7, hidden_size=512,
        tolerance=Tolerance(outline=0.35, depth=0.002, uv_error=0.05, span=24),
        fill_texture=2048, painted_size=1024, sky_texture=2048, has_rims=True,
    ),
    Quality.BEST: Effort(
        surface_size=1536, points_size=4096, rounds=9, hidden_size=768,
        tolerance=Tolerance(outline=0.3, depth=0.001, uv_error=0.04, span=24),
        fill_texture=4096, painted_size=1536, sky_texture=4096, has_rims=True,
    ),
}  # fmt: skip


def effort_for(quality: Quality, panorama: Panorama | None) -> Effort:
    """A panorama takes in several photos' worth, and its maps and textures are longer."""
    effort = EFFORTS[quality]
    if panorama is None:
        return effort

    def longer(size: int) -> int:
        return round(size * panorama.size_factor)

    return replace(
        effort,
        surface_size=longer(effort.surface_size),
        points_size=longer(effort.points_size),
        hidden_size=longer(effort.hidden_size),
        fill_texture=longer(effort.fill_texture),
        painted_size=longer(effort.painted_size),
        sky_texture=longer(effort.sky_texture),
    )
