"""Other decoders of dense span scores, which are indexed by start, width - 1 and type."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch_struct import MaxSemiring, SemiMarkov

_NEVER = -1e4  # torch-struct adds its own finite stand-in for a ban, so -inf is no use.


def greedy(logits: NDArray[Any]) -> float:
    """As span models decode: the best span above the threshold that overlaps none, and so on."""
    n = len(logits)
    starts, widths, kinds = np.nonzero(logits > 0)
    scores = logits[starts, widths, kinds]
    order = np.argsort(-scores)
    taken, total = bytearray(n), 0.0
    ranked = starts[order].tolist(), widths[order].tolist(), scores[order].tolist()
    for start, width, score in zip(*ranked, strict=True):
        stop = start + width + 1
        if stop <= n and not any(taken[start:stop]):
            taken[start:stop] = b"\1" * (width + 1)
            total += score
    return total


def potentials(logits: NDArray[Any]) -> torch.Tensor:
    """SemiMarkov's (1, start, width, class, class before). The last class is outside spans."""
    n, widths, types = logits.shape
    table = torch.full((1, n, widths + 1, types + 1, types + 1), _NEVER)
    table[0, :, 1:, :types] = torch.from_numpy(logits)[..., None]
    table[0, :, 1, types] = 0
    return table


def semi_markov(table: torch.Tensor) -> float:
    """The best score. Its spans would take a backward pass more, which is not timed."""
    return float(SemiMarkov(MaxSemiring).sum(table).detach())
