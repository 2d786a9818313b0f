"""How much work each quality spends. Sizes are pixels along the photo's longer side, at most."""

from dataclasses import dataclass, replace

from unflat_models.base import Quality
from unflat_models.projection import Panorama

from unflat.geometry.meshing.outlines import Tolerance


@dataclass(frozen=True)
class Effort:
    surface_size: int
    fine_size: int  # of the sky's picture, and of the depth that points are read from
    tolerance: Tolerance
    rounds: int  # of refining the surface's mesh
    is_refined: bool = True  # depth is solved, outlines are soft, and the network paints

    @property
    def hidden_size(self) -> int:
        """Of the grid on which the Fill is made."""
        return self.surface_size // 2

    @property
    def fill_texture(self) -> int:
        """Of the curtain's page, and of the rims."""
        return self.fine_size if self.is_refined else self.surface_size

    @property
    def painted_size(self) -> int:
        """At which the network paints; 0 for a plain blend."""
        return self.surface_size if self.is_refined else 0


EFFORTS = {
    Quality.DRAFT: Effort(512, 1024, Tolerance(outline=0.5, depth=0.008, uv_error=0.2, span=20), 3, is_refined=False),
    Quality.STANDARD: Effort(1024, 2048, Tolerance(outline=0.35, depth=0.002, uv_error=0.05), rounds=7),
    Quality.BEST: Effort(1536, 4096, Tolerance(outline=0.3, depth=0.001, uv_error=0.04), rounds=9),
}


def effort_for(quality: Quality, panorama: Panorama | None) -> Effort:
    """A panorama takes in several photos' worth, and its maps and textures are longer."""
    effort, factor = EFFORTS[quality], panorama.size_factor if panorama else 1
    return replace(effort, surface_size=round(effort.surface_size * factor), fine_size=round(effort.fine_size * factor))
