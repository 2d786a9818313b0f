"""The sliver of paper or of the scanner's lid along a scan, which a moving camera would draw out into a scratch."""

import numpy as np

WIDEST = 0.01  # of the longer side
BLUR = 2  # pixels
PAPER, STEP = 200, 40  # levels of 255: it is at least this light, and this much lighter than the picture beside it
LENGTH = 0.75  # of its side, at least


def scan_edge(grey: np.ndarray) -> int:
    """How many rows of the uint8 picture's top it takes up."""
    widest = round(WIDEST * max(grey.shape))
    rows = grey[: widest + BLUR + 1].astype(np.int16)
    is_paper = (rows > PAPER) & (rows - rows[-1] > STEP)
    widths = np.logical_and.accumulate(is_paper).sum(axis=0)
    is_edge = (widths > 0) & (widths <= widest)
    return int(np.percentile(widths[is_edge], 95)) + 1 if is_edge.mean() >= LENGTH else 0
