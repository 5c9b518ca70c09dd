"""This build against another, in turns, on the engine's side of every other table.

Each build runs in a process of its own, which makes the same rows and times the one that it is
told to. Times are processor times, but for the rows on two threads.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import gugo_engine
from gugo_engine import Engine

from . import frustrated, made, paper_search, scaling
from .timing import print_table, short

PATIENCE = 0.6  # seconds for a row, in which both builds take turns
TURN = 0.02  # a turn repeats its call for this long
_TWO_THREADS = " on two threads"


def _label(family: Any, engine: Engine) -> list[Any]:
    return [result.labels for result in family.label(engine)]


def _rows(folder: Path | None) -> dict[str, Callable[[], Any]]:
    families = made.families(folder)
    one, two = Engine(threads=1), Engine(threads=2)
    # A build without prices for counts takes a second or more for each board that has them.
    older = {name: family for name, family in families.items() if family.counts is None}
    rows: dict[str, Callable[[], Any]] = {}
    for name, family in families.items():
        rows[f"`{name}`"] = partial(_label, family if name in older else family.subset([0]), one)
    for name, family in older.items():
        rows[f"`{name}`{_TWO_THREADS}"] = partial(_label, scaling.repeated(family), two)
    for budget in frustrated.BUDGETS[:-1]:
        engine = Engine(budget, threads=1)
        rows[f"`tangled`, {budget} simulations"] = partial(_label, families["tangled"], engine)
    rng = np.random.default_rng(0)
    for length in (10_000, 100_000):
        rows[f"{length:,} fragments"] = partial(_label, scaling.planted(rng, [length]), one)
    rows["`same_word`, 10,000 words"] = partial(_label, made.same_word(rng, [10_000], 1, 1), one)
    rows |= {name: loop for name, _, loop, _ in scaling.single_calls(older)}
    chains = paper_search.chains(16).subset([0, 1, 2, 3])
    for name, engine in paper_search.VARIANTS.items():
        rows[f"16 fragments, {name}"] = partial(_label, chains, engine)
    return rows


def _serve(folder: Path | None) -> None:
    rows = _rows(folder)
    print(gugo_engine.__file__, *rows, sep="\t", flush=True)
    for line in sys.stdin:
        name = line.rstrip("\n")
        clock = time.perf_counter if name.endswith(_TWO_THREADS) else time.process_time
        times: list[float] = []
        while sum(times) < TURN:
            started = clock()
            rows[name]()
            times.append(clock() - started)
        print(np.median(times), flush=True)


class _Build:
    def __init__(self, site: Path, boards: Path | None) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-m", __name__, *([] if boards is None else [str(boards.resolve())])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=Path(__file__).parents[2],
            env={**os.environ, "PYTHONPATH": str(site)},
        )
        file, *self.rows = self._read().split("\t")
        if not Path(file).is_relative_to(site):
            raise SystemExit(f"no gugo_engine was loaded from {site}; use `pip install --target`")

    def _read(self) -> str:
        assert self.process.stdout is not None
        return self.process.stdout.readline().rstrip("\n")

    def time(self, row: str) -> float:
        print(row, file=self.process.stdin, flush=True)
        return float(self._read())


def report(boards: Path | None, other: Path) -> None:
    sites = Path(gugo_engine.__file__).parents[1], other.resolve()
    ours, theirs = (_Build(site, boards) for site in sites)
    rows = []
    with ours.process, theirs.process:
        for name in ours.rows:
            turns: list[tuple[float, float]] = []
            deadline = time.perf_counter() + PATIENCE
            while not turns or time.perf_counter() < deadline:
                turns.append((ours.time(name), theirs.time(name)))
            own, its = np.median(turns, axis=0)
            rows.append([name, short(1e3 * own), short(1e3 * its), short(own / its)])
    print_table(["Row", "This build, ms", "The other, ms", "This / the other"], rows)


if __name__ == "__main__":
    _serve(Path(sys.argv[1]) if sys.argv[1:] else None)
