"""Each solver's time on each family, beside the share of boards that it solved optimally."""

from functools import partial
from typing import Any

import numpy as np

from gugo_engine import Engine

from .boards import Array, Family
from .timing import fastest_in_turns, print_table, short

TOLERANCE = 1e-4


def scores_of(family: Family, paths: list[Any]) -> Array:
    return np.array([family.score(board, path) for board, path in enumerate(paths)])


def report(families: dict[str, Family]) -> None:
    from .peers import PEERS, gugo

    rows = []
    for family in families.values():
        solvers = [gugo, *(peer for peer in PEERS if peer.takes(family))]
        runs = fastest_in_turns([partial(solver.solve, family) for solver in solvers], 0.3)
        scores = [scores_of(family, paths) for _, paths in runs]
        # Made boards come with no optimum, but an exact peer is among the solvers.
        optimum = np.max(scores, axis=0) if family.optimum is None else family.optimum
        proved = np.mean([result.optimal for result in family.label(Engine())])
        for solver, (seconds, _), found in zip(solvers, runs, scores, strict=True):
            ours = solver is gugo
            rows.append(
                [
                    f"`{family.name}`" if ours else "",
                    f"**`{solver.NAME}`**" if ours else solver.NAME,
                    short(1e6 * seconds / len(found)),
                    f"{np.mean(found >= optimum - TOLERANCE):.0%}"
                    + (f" ({proved:.0%} proved)" if ours else ""),
                    "" if ours else short(seconds / runs[0][0]),
                ]
            )
    print_table(["Boards", "Solver", "µs a board", "Optimal", "Its time / the engine's"], rows)
