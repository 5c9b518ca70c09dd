"""Prints the tables on span scores, as Markdown: `python -m benchmarks.spans`. Linux only.

Scores are seeded and dense: widths up to 12, and 10 types. Times are processor times on one thread.
"""

import multiprocessing
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from ..decoding.timing import print_table, short
from .problems import CALLS, MEANS, MORE_CALLS, Problem, peak_megabytes


def seconds(call: Callable[[], Any]) -> float:
    """The median of the calls that fit in half a second, or of three."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.5:
        started = time.process_time()
        call()
        times.append(time.process_time() - started)
    return statistics.median(times)


def against_peers() -> None:
    import torch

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
            sizes = [pool.apply(peak_megabytes, (name, n)) for n in lengths]
        rows.append([name, *(short(x) for a, b in (times, sizes) for x in (a, b, b / a))])
    header = [[*(f"{unit} at {n:,}" for n in lengths), "Ratio"] for unit in ("ms", "MB")]
    print_table(["Fragments", *header[0], *header[1]], rows)


if __name__ == "__main__":
    against_peers()
    each_call()
    scaling()
