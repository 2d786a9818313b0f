import numpy as np
from unflat.geometry.surface.thin import steadied


def test_a_wavering_mast_is_straightened_and_nothing_else_moves():
    inverse_depth = np.tile(np.linspace(0.05, 0.2, 512, dtype=np.float32)[:, None], (1, 512))
    inverse_depth[:100] = 0
    inverse_depth[300:, 300:] = 2
    inverse_depth[20:480, 110:113] = 0.5  # as thin, but far behind
    mast = np.s_[20:480, 100:104]
    inverse_depth[mast] = 1.5 + 0.2 * np.sin(np.arange(460) / 4)[:, None]

    result = steadied(inverse_depth, jump=0.04)
    assert result[mast].std() < inverse_depth[mast].std() / 4
    assert abs(result[mast].mean() - 1.5) < 0.02
    result[mast] = inverse_depth[mast]
    assert np.abs(result - inverse_depth).max() < 1e-4
