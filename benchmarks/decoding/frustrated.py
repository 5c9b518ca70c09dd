"""Score against time where the tree has to work, for both rules of selection."""

from functools import partial
from pathlib import Path

import numpy as np

from gugo_engine import Engine

from .boards import Family
from .plots import draw
from .timing import in_turns, print_table, short

BUDGETS = (0, 3, 10, 30, 100, 300, 1000, None)
RULES = {"PUCT": 1.0, "best-first": 0.0}  # the exploration constant


def report(family: Family, plots: Path) -> None:
    optimum = family.optimum
    if optimum is None:
        optimum = np.array([result.bound for result in family.label(Engine(10**7))])
    rows = [[str(budget)] for budget in BUDGETS]
    behind: dict[str, list[tuple[float, float]]] = {rule: [] for rule in RULES}
    ahead: dict[str, list[tuple[float, float]]] = {rule: [] for rule in RULES}
    cases = [
        (rule, row, Engine(budget, threads=1)._tuned(exploration=exploration))
        for rule, exploration in RULES.items()
        for budget, row in zip(BUDGETS, rows, strict=True)
    ]
    times = in_turns([partial(family.label, engine) for _, _, engine in cases], 3)
    for (rule, row, engine), seconds in zip(cases, times, strict=True):
        results = family.label(engine)
        ms = 1e3 * seconds / len(results)
        scores, bounds = np.array([(result.score, result.bound) for result in results]).T
        behind[rule].append((ms, np.mean(scores - optimum)))
        ahead[rule].append((ms, np.mean(bounds - optimum)))
        found, proved = np.mean(scores >= optimum - 1e-4), np.mean([r.optimal for r in results])
        row += [short(ms), f"{found:.0%}", f"{proved:.0%}"]
    columns = [name for rule in RULES for name in (f"{rule}: ms", "optimal", "proved")]
    print_table(["`simulations`", *columns], rows)
    panels = {"mean score less the optimum": behind, "mean bound less the optimum": ahead}
    draw(plots / "tangled.png", "ms a board", panels)
