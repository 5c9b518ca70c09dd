"""pytest benchmarks/decoding [--boards=FOLDER]: each solver on each family, by pytest-benchmark."""

import numpy as np
import pytest

from gugo_engine import Engine

from .ratios import TOLERANCE, scores_of
from .timing import Stopwatch

# The benchmark's clock runs only while a solver solves, not while a peer's model is built.
STOPWATCH = Stopwatch()


@pytest.mark.benchmark(timer=STOPWATCH)
def test_solve(benchmark, family, solver):
    benchmark.group = family.name
    paths = benchmark.pedantic(solver.solve, (family, STOPWATCH), rounds=3)
    scores = scores_of(family, paths)
    bounds = np.array([result.bound for result in family.label(Engine())])
    optimum = bounds if family.optimum is None else family.optimum
    share = np.mean(scores >= optimum - TOLERANCE)
    benchmark.extra_info["optimal"] = share
    benchmark.stats.name += f" {share:.0%} optimal"
    assert (scores <= bounds + TOLERANCE).all()
