"""How much work each quality spends. Sizes are pixels along the photo's longer side, at most."""

from dataclasses import dataclass

from unflat_models.base import Quality

from unflat.geometry.meshing.outlines import Tolerance


@dataclass(frozen=True)
class Effort:
    surface_size: int
    points_size: int  # of the depth that points are read from
    tolerance: Tolerance
    rounds: int  # of refining the surface's mesh
    hidden_size: int  # at which hidden surfaces are grown and their patches searched
    search_sizes: int  # how many halvings of that the search starts from, plus one
    fill_textures: tuple[int, ...]  # one for each hidden layer
    sky_texture: int
    wisp_texture: int | None


EFFORTS = {
    Quality.DRAFT: Effort(512, 1024, Tolerance(0.5, 0.008, 0.2, 20), 3, 192, 1, (512, 256), 1024, None),
    Quality.STANDARD: Effort(1024, 2048, Tolerance(0.35, 0.002, 0.05, 24), 6, 768, 2, (2048, 1024, 512), 2048, 2048),
    Quality.BEST: Effort(1536, 4096, Tolerance(0.3, 0.001, 0.04, 24), 9, 1024, 3, (3072, 1536, 768, 768), 4096, 4096),
}
