import numpy as np
from unflat.geometry.surface.thin import steadied


def test_a_wavering_mast_is_straightened_and_nothing_else_moves():
    nearness = np.tile(np.linspace(0.05, 0.2, 512, dtype=np.float32)[:, None], (1, 512))
    nearness[:100] = 0
    nearness[300:, 300:] = 2
    nearness[20:480, 110:113] = 0.5  # as thin, but far behind
    mast = np.s_[20:480, 100:104]
    nearness[mast] = 1.5 + 0.2 * np.sin(np.arange(460) / 4)[:, None]

    result = steadied(nearness, jump=0.04)
    assert result[mast].std() < nearness[mast].std() / 4
    assert abs(result[mast].mean() - 1.5) < 0.02
    result[mast] = nearness[mast]
    assert np.abs(result - nearness).max() < 1e-4
