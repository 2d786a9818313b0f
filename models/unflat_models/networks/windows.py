"""Windowed attention for a network that was trained without: a token sees all that is near, and a sample of the rest.

Each sampled token counts for those that it stands for, so the softmax keeps the balance between near and far.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

SIDE = 14  # tokens, at most
MARGIN = 3  # tokens round a window, all of which it sees
STRIDE = 3  # of the sample along each axis


class Windows(NamedTuple):
    """Indices count the class token, which is in every window."""

    queries: Tensor  # (windows, Q)
    keys: Tensor  # (windows, K)
    log_counts: Tensor  # (windows, 1, K): how many tokens each key stands for
    answers: Tensor  # (1 + N,): where each token is among all windows' queries


def windows_of(rows: int, columns: int, block: int) -> Windows:
    """Each block takes another sample, so that their errors do not add up."""
    queries, near = (_tokens_in(_spans(rows, margin), _spans(columns, margin), columns) for margin in (0, MARGIN))
    sampled_rows = np.arange(block % STRIDE, rows, STRIDE)
    sampled_columns = np.arange((block + block // STRIDE) % STRIDE, columns, STRIDE)
    sample = _tokens_in(sampled_rows[None], sampled_columns[None], columns)[0]
    keys = np.hstack([near, np.tile(sample, (len(near), 1))])
    is_far = np.stack([~np.isin(sample, own) for own in near])
    counts = torch.from_numpy(np.hstack([np.ones_like(near), is_far * STRIDE**2]))
    _, answers = np.unique(queries, return_index=True)
    return Windows(torch.from_numpy(queries), torch.from_numpy(keys), counts.log()[:, None], torch.from_numpy(answers))


def _spans(length: int, margin: int) -> np.ndarray:
    """(windows, width): the places along one axis. All are as wide, so those at the ends are moved inwards."""
    count = math.ceil(length / SIDE)
    side = math.ceil(length / count)
    width = min(side + 2 * margin, length)
    starts = (side * np.arange(count) - margin).clip(0, length - width)
    return starts[:, None] + np.arange(width)


def _tokens_in(row_spans: np.ndarray, column_spans: np.ndarray, columns: int) -> np.ndarray:
    patches = 1 + columns * row_spans[:, None, :, None] + column_spans[None, :, None, :]
    return np.pad(patches.reshape(len(row_spans) * len(column_spans), -1), ((0, 0), (1, 0)))
