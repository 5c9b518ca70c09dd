"""Prints the tables on span scores, as Markdown: `python -m benchmarks.spans`. Linux only.

Scores are seeded and dense: widths up to 12, and 10 types. Times are processor times on one thread.
"""

import ctypes
import multiprocessing
import re
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gugo_engine import Clues, Count, Engine, Scheme, SpanScores

from ..decoding.timing import print_table, short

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


def seconds(call: Callable[[], Any]) -> float:
    """The median of the calls that fit in half a second, or of three."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.5:
        started = time.process_time()
        call()
        times.append(time.process_time() - started)
    return statistics.median(times)


def _kilobytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def _peak_megabytes(name: str, n: int) -> float:
    CALLS[name](Problem(16))  # Pages the code in.
    problem = Problem(n)
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = _kilobytes("VmRSS")
    CALLS[name](problem)
    return (_kilobytes("VmHWM") - before) / 1024


def against_peers() -> None:
    import torch  # The processes that measure memory import this module, and need no torch.

    from . import peers

    torch.set_num_threads(1)
    rows = []
    for name, mean in MEANS.items():
        problem = Problem(128, mean)
        table = peers.potentials(problem.logits)
        started = time.process_time()
        exact = peers.semi_markov(table)
        theirs = time.process_time() - started
        assert abs(exact - problem.choose()) < 1e-2
        ours, greedy = seconds(problem.choose), seconds(partial(peers.greedy, problem.logits))
        share = f"{peers.greedy(problem.logits) / exact:.0%}"
        ratios = (f"{short(1e3 * peer)} ({short(peer / ours)}x)" for peer in (theirs, greedy))
        rows.append([name, short(1e3 * ours), *ratios, share])
    header = ["label_spans, ms", "torch-struct, ms", "Greedy, ms", "Greedy's share of the best"]
    print_table(["Scores of 128 fragments", *header], rows)


def each_call() -> None:
    problem = Problem(128)
    calls = (CALLS | MORE_CALLS).items()
    rows = [[name, short(1e3 * seconds(partial(call, problem)))] for name, call in calls]
    print_table(["128 fragments", "ms, with the clues' making"], rows)


def scaling(lengths: tuple[int, int] = (1_280, 12_800)) -> None:
    rows = []
    for name, call in CALLS.items():
        times = [1e3 * seconds(partial(call, Problem(n))) for n in lengths]
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            sizes = [pool.apply(_peak_megabytes, (name, n)) for n in lengths]
        rows.append([name, *(short(x) for a, b in (times, sizes) for x in (a, b, b / a))])
    header = [[*(f"{unit} at {n:,}" for n in lengths), "Ratio"] for unit in ("ms", "MB")]
    print_table(["Fragments", *header[0], *header[1]], rows)


if __name__ == "__main__":
    against_peers()
    each_call()
    scaling()
