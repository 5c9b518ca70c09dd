"""What each of the paper's speed-ups buys, and the C++ search against its plain Python twin."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from gugo_engine import Engine, Labeling

from .boards import Family
from .made import markov
from .memory import peak_megabytes
from .plots import draw
from .timing import fastest_calls, print_table, short

SIMULATIONS = 100
MOST_SIMULATIONS = 1024
LENGTHS = (8, 16, 32)
FRAGMENTS = 960  # at each length
_vanilla = partial(Engine.vanilla, SIMULATIONS, threads=1)
VARIANTS = {
    "vanilla": _vanilla(),
    "+ single_candidate": _vanilla(single_candidate=True),
    "+ neighbors_only, max_depth=4": _vanilla(neighbors_only=True, max_depth=4),
    "+ memoize": _vanilla(memoize=True),
    "all three (paper)": Engine.paper(SIMULATIONS, threads=1),
    "paper, no tree reuse": Engine.paper(SIMULATIONS, reuse_tree=False, threads=1),
    "default search": Engine(threads=1),
}


def _micro_f1(family: Family, results: list[Labeling]) -> float:
    assert family.gold is not None
    found = np.concatenate([result.labels for result in results])
    return 100 * float(np.mean(found == np.concatenate(family.gold)))


def chains(length: int) -> Family:
    return markov(np.random.default_rng(0), [length] * (FRAGMENTS // length), 5, 2)


def ablation(plots: Path) -> None:
    rows = []
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in VARIANTS}
    scores: dict[str, list[tuple[float, float]]] = {name: [] for name in [*VARIANTS, "argmax"]}
    for length in LENGTHS:
        family = chains(length)
        runs = fastest_calls([partial(family.label, engine) for engine in VARIANTS.values()], 0.1)
        for (name, engine), (seconds, results) in zip(VARIANTS.items(), runs, strict=True):
            ms, f1 = 1e3 * seconds / len(results), _micro_f1(family, results)
            times[name].append((length, ms))
            scores[name].append((length, f1))
            rate = sum(result.stats.simulations for result in results) / seconds
            evaluations = np.mean([result.stats.evaluations for result in results])
            megabytes = peak_megabytes(family.subset([0]), engine)
            cells = [short(ms), f"{rate:,.0f}", f"{evaluations:,.0f}", f"{megabytes:.2f}"]
            rows.append([length, name, *cells, f"{f1:.1f}"])
        argmax = _micro_f1(family, Engine().label_batch(family.scores, logits=True))
        scores["argmax"].append((length, argmax))
        rows.append([length, "argmax", "", "", "", "", f"{argmax:.1f}"])
    header = ["Length", "Search", "ms a board", "Simulations/s", "Evaluations", "MB", "Micro F1"]
    print_table(header, rows)
    panels = {"ms a board": times, "micro F1": scores}
    draw(plots / "ablation.png", "fragments", panels, ["ms a board"], LENGTHS)


def _curve(
    family: Family, make: Callable[..., Engine], most: int
) -> list[tuple[int, float, float]]:
    """Simulations, mean score behind the optimum and ms a board, for each doubling that gains."""
    best = np.mean([result.score for result in family.label(Engine())])
    budgets = [2**power for power in range(most.bit_length())]
    runs = fastest_calls([partial(family.label, make(b, threads=1)) for b in budgets], 0.05)
    points: list[tuple[int, float, float]] = []
    for budget, (seconds, found) in zip(budgets, runs, strict=True):
        loss = float(best - np.mean([result.score for result in found]))
        if not points or loss < points[-1][1]:
            points.append((budget, loss, 1e3 * seconds / len(found)))
    return points


def equal_quality(chain: Family) -> None:
    """For each score that vanilla reaches, the time that each search needs to first reach it.

    A vanilla simulation is many rollouts, so equal simulations would flatter the paper's search.
    """
    rows = []
    cases = [("`chain`", chain.subset(list(range(20))), 4), ("16 by 5", chains(16), 64)]
    for name, family, most in cases:
        paper = _curve(family, Engine.paper, MOST_SIMULATIONS)
        for budget, loss, ms in _curve(family, Engine.vanilla, most):
            rival = next((point for point in paper if point[1] <= loss), None)
            cells = [f"over {MOST_SIMULATIONS:,}", "", ""]
            if rival is not None:
                cells = [str(rival[0]), short(rival[2]), short(ms / rival[2])]
            rows.append([name, f"{loss:.2f}", budget, short(ms), *cells])
    header = [f"{name}: {what}" for name in ("Vanilla", "Paper") for what in ("simulations", "ms")]
    print_table(["Boards", "Behind the optimum", *header, "Vanilla's time / the paper's"], rows)


def against_python(chain: Family) -> None:
    sys.path.append(str(Path(__file__).parents[2] / "tests"))
    from plain_paper import PlainPaper

    simulations = 20
    sample = chain.subset(list(range(20)))
    paper = Engine.paper(simulations, threads=1)
    moves = sum(map(len, sample.scores))

    def plain() -> None:
        # It is spared the check that a move leaves a legal end.
        for scores in sample.scores:
            PlainPaper(scores, sample.clues.items, paper, lambda pieces: True).run()

    runs: dict[str, Callable[[], object]] = {
        "`Engine.paper()`": partial(sample.label, paper),
        "`Engine.paper()` in plain Python": plain,
    }
    seconds = [taken for taken, _ in fastest_calls(list(runs.values()), 0.3)]
    rows = [
        [name, f"{moves * simulations / taken:,.0f}", short(taken / seconds[0])]
        for name, taken in zip(runs, seconds, strict=True)
    ]
    print_table(["Search", "Simulations/s", "Time / the first's"], rows)
