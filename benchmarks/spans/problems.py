"""Seeded span scores, the calls to time on them, and the memory that each takes."""

import ctypes
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gugo_engine import Clues, Count, Engine, Scheme, SpanScores

WIDTHS, TYPES = 12, 10
LABELS = ["O", *(f"{prefix}-T{kind}" for kind in range(TYPES) for prefix in "BI")]
ENGINE = Engine(threads=1)
# The mean of the scores, whose spread is 1. A trained model puts very few spans above 0.
MEANS = {"0.1% above 0": -3.09, "2% above 0": -2.05, "half above 0": 0.0}


class Problem:
    def __init__(self, n: int, mean: float = -2.05) -> None:
        rng = np.random.default_rng(0)
        self.n = n
        self.logits = rng.normal(mean, 1, (n, WIDTHS, TYPES)).astype(np.float32)
        self.priors = rng.normal(0, 1, (n, len(LABELS))) + 2 * (np.array(LABELS) == "O")
        start, width, kind = np.indices(self.logits.shape)
        self.fits = start + width < n
        self.spans = np.stack([start, start + width + 1, kind], axis=-1)[self.fits]

    def scores(self) -> NDArray[Any]:
        return self.logits[self.fits]

    def choose(self, nested: bool = False) -> float:
        return ENGINE.label_spans(
            self.spans, self.scores(), n=self.n, types=TYPES, nested=nested
        ).score

    def clues(self) -> Clues:
        return Clues([Scheme("iob2"), SpanScores(self.spans, self.scores(), True)], LABELS)

    def label(self, *more: Count) -> None:
        assert ENGINE.label(self.priors, self.clues() + more, logits=True).optimal


CALLS: dict[str, Callable[[Problem], Any]] = {
    "label_spans, flat": Problem.choose,
    "label_spans, nested": partial(Problem.choose, nested=True),
    "SpanScores beside priors": Problem.label,
}
MORE_CALLS: dict[str, Callable[[Problem], Any]] = {
    "The same, with each type at most twice": lambda problem: problem.label(
        *(Count(f"B-T{kind}", at_most=2) for kind in range(TYPES))
    ),
    "top_k, with k = 10": lambda p: ENGINE.top_k(p.priors, p.clues(), k=10, logits=True),
    "marginals": lambda p: ENGINE.marginals(p.priors, p.clues(), logits=True),
}


def _kilobytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def peak_megabytes(name: str, n: int) -> float:
    CALLS[name](Problem(16))  # Pages the code in.
    problem = Problem(n)
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = _kilobytes("VmRSS")
    CALLS[name](problem)
    return (_kilobytes("VmHWM") - before) / 1024
