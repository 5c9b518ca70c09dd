"""What each of the paper's speed-ups buys, and the C++ search against its plain Python twin."""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from gugo_engine import Engine, Labeling

from .boards import Family, markov
from .memory import peak_megabytes
from .plots import draw
from .timing import fastest_call, print_table, short

SIMULATIONS = 200
LENGTHS = (8, 16, 32)
FRAGMENTS = 1920  # at each length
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


def ablation(plots: Path) -> None:
    rows = []
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in VARIANTS}
    scores: dict[str, list[tuple[float, float]]] = {name: [] for name in [*VARIANTS, "argmax"]}
    for length in LENGTHS:
        family = markov(np.random.default_rng(0), [length] * (FRAGMENTS // length), 5, 2)
        for name, engine in VARIANTS.items():
            seconds, results = fastest_call(partial(family.label, engine), 0.3)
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


def against_vanilla_and_python(chain: Family) -> None:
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

    runs = {
        "`Engine.paper()`": partial(sample.label, paper),
        "`Engine.vanilla()`": partial(sample.label, Engine.vanilla(simulations, threads=1)),
        "`Engine.paper()` in plain Python": plain,
    }
    seconds = [fastest_call(run)[0] for run in runs.values()]
    rows = [
        [name, f"{moves * simulations / taken:,.0f}", short(taken / seconds[0])]
        for name, taken in zip(runs, seconds, strict=True)
    ]
    print_table(["Search", "Simulations/s", "Time / the first's"], rows)
