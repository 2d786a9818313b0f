"""Running a model over folders of views, and averaging its measures by data set."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np

from unflat_models.base import Progress, silent
from unflat_models.checks import metrics
from unflat_models.estimate import Estimate
from unflat_models.refinement.upsample import along_outlines
from unflat_models.training.views import find_data_sets, read_view


def evaluate(
    folders: list[Path],
    estimate: Callable[[np.ndarray], Estimate],
    known_lens: bool = False,
    noise: float = 0,
    progress: Progress = silent,
) -> dict[Path, dict[str, float]]:
    """`noise` is the spread, in levels of 255, of Gaussian noise added to each picture."""
    results = {}
    for data_set, views in find_data_sets(folders).items():
        figures = defaultdict(list)
        for done, folder in enumerate(views):
            progress(f"Evaluating {data_set.name}", done / len(views))
            view = read_view(folder)
            grain = np.random.default_rng(done).normal(0, noise, view.rgb.shape)
            rgb = np.clip(view.rgb + grain.round(), 0, 255).astype(np.uint8)
            predicted = estimate(rgb)
            figures["fov_error"].append(abs(predicted.fov_x_degrees - view.fov_x_degrees))
            predicted = along_outlines(predicted.through_lens(view.fov_x_degrees) if known_lens else predicted, rgb)
            for name, value in metrics.measure(predicted.metres(), view.depth, view.focal).items():
                figures[name].append(value)
        results[data_set] = {"frames": len(views)} | {name: float(np.mean(values)) for name, values in figures.items()}
    return results
