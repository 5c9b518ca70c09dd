"""Documents whose every repeated word is linked: how the time grows, and how a limit is kept."""

import math
import time
from functools import partial

import numpy as np

from gugo_engine import Engine

from .made import same_word
from .memory import peak_megabytes
from .timing import fastest_calls, print_table, short

MARGINS = (2, 1, 0)  # At 0 the scores are pure noise.
TIME_LIMIT = 0.5


def growth() -> None:
    engine = Engine(threads=1)
    rows = []
    for margin in MARGINS:
        rng = np.random.default_rng(0)
        shorter = (
            10 if margin > 0 else 2
        )  # Boards differ, but unproved ones use their whole budget.
        sides = [same_word(rng, lengths, margin, 1) for lengths in ([10_000] * shorter, [100_000])]
        runs = fastest_calls([partial(family.label, engine) for family in sides], 2)
        times = [seconds / len(results) for seconds, results in runs]
        gaps = [np.mean([result.bound - result.score for result in found]) for _, found in runs]
        rows.append(
            [
                margin,
                *(short(1e3 * seconds) for seconds in times),
                short(times[1] / times[0]),
                short(peak_megabytes(sides[1], engine)),
                ", ".join(short(gap) if gap > 0 else "proved" for gap in gaps),
            ]
        )
    header = ["O's lead", "ms at 10,000", "ms at 100,000", "Ratio", "MB at 100,000"]
    print_table([*header, "Bound less score"], rows)


def time_limit() -> None:
    engine = Engine(time_limit=TIME_LIMIT, threads=1)
    rows = []
    for margin in MARGINS:
        family = same_word(np.random.default_rng(0), [100_000], margin, math.inf)
        scores, clues = family.scores[0], family.clues + family.own_clues()
        started = time.perf_counter()
        result = engine.label(scores, clues, logits=True)
        labeled = time.perf_counter()
        engine.marginals(scores, clues, logits=True)
        times = [labeled - started, time.perf_counter() - labeled]
        gain = family.score(0, result.labels) - scores[:, 0].sum()
        rows.append(
            [margin, *map(short, times), f"{round(gain):,}" if gain > -math.inf else "illegal"]
        )
    print_table(["O's lead", "`label`, s", "`marginals`, s", "Its score less all O's"], rows)
