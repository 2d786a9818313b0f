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
    page_block: int  # the sides of that grid are multiples of this
    fill_textures: tuple[int, ...]  # one for each hidden layer
    sky_texture: int
    rim_texture: int | None  # None leaves outlines hard


EFFORTS = {
    Quality.DRAFT: Effort(
        surface_size=512, points_size=1024, rounds=3, hidden_size=192, page_block=4,
        tolerance=Tolerance(outline=0.5, depth=0.008, uv_error=0.2, span=20),
        fill_textures=(512, 256), sky_texture=1024, rim_texture=None,
    ),
    Quality.STANDARD: Effort(
        surface_size=1024, points_size=2048, rounds=7, hidden_size=768, page_block=8,
        tolerance=Tolerance(outline=0.35, depth=0.002, uv_error=0.05, span=24),
        fill_textures=(2048, 1024, 512), sky_texture=2048, rim_texture=2048,
    ),
    Quality.BEST: Effort(
        surface_size=1536, points_size=4096, rounds=9, hidden_size=1024, page_block=16,
        tolerance=Tolerance(outline=0.3, depth=0.001, uv_error=0.04, span=24),
        fill_textures=(3072, 1536, 768, 768), sky_texture=4096, rim_texture=4096,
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
        fill_textures=tuple(map(longer, effort.fill_textures)),
        sky_texture=longer(effort.sky_texture),
        rim_texture=effort.rim_texture and longer(effort.rim_texture),
    )
