"""Figure 6: the time that the paper's search takes against the F1 that it reaches."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gugo_engine import Engine

from .cache import Cache, timed
from .data import Split, splits
from .labelers import SIMULATIONS, Labelers
from .tables import markdown

BUDGETS = (5, 20, SIMULATIONS, 1000)
SEARCHES = {
    "with speed-ups": Engine.paper,
    "without speed-ups": Engine.vanilla,
    "left to right": partial(Engine.paper, order="left_to_right"),
}
WEIGHTS = ("observed", "fitted")
# Without the speed-ups, a simulation costs about (fragments * labels) ** 2, so that curve stops at
# the budget where the two are compared.
_COMPARED_AT = {"chunking": 5}
_MOST_SEQUENCES = {"chunking": 30}

Point = tuple[float, float]  # Processor seconds and micro F1.


class Curves:
    """Seed 0's test boards; for recipes-cv, the five folds', which is every recipe, whole."""

    def __init__(self, data: Path, cache: Cache, tasks: Sequence[str]) -> None:
        self._data, self._cache, self._labelers = data, cache, Labelers(data, cache)
        self._tasks = tasks

    def boards(self, task: str, weights: str) -> list[dict[str, Any]]:
        """Each sequence's `scores` (logits), `clues` and `gold` label indices."""
        parts = splits(self._data, task, 0)
        found = [board for split in parts for board in self._boards(split, weights)]
        return found[: _MOST_SEQUENCES.get(task)]

    def _boards(self, split: Split, weights: str) -> list[dict[str, Any]]:
        labeler = self._labelers.trained(split, 0, weights)
        index = {name: number for number, name in enumerate(labeler.classes_)}
        return [
            {"scores": b.scores, "clues": b.clues, "gold": [index.get(name, -1) for name in gold]}
            for b, gold in zip(
                labeler.sequence_boards(split.test.fragments), split.test.labels, strict=True
            )
        ]

    def export(self, folder: Path) -> None:
        for task in self._tasks:
            for weights in WEIGHTS:
                Cache(folder).store(f"{task}-{weights}", self.boards(task, weights))

    def points(self, task: str, weights: str) -> dict[str, list[Point]]:
        """Measured together, so that the times can be compared."""

        def measure() -> dict[str, list[Point]]:
            boards = self.boards(task, weights)
            tau = self._labelers.tau(task.removesuffix("-cv"), weights)
            most = _COMPARED_AT.get(task, SIMULATIONS)
            found = {
                name: [
                    _point(make(budget, tau=tau, threads=1), boards)
                    for budget in BUDGETS
                    if budget <= most or make != Engine.vanilla
                ]
                for name, make in SEARCHES.items()
            }
            return found | {"default search": [_point(Engine(threads=1), boards)]}

        return self._cache.get(f"timings/curves-{task}-{weights}", measure)

    def __str__(self) -> str:
        rows = []
        for task in self._tasks:
            for weights in WEIGHTS:
                *curves, (default,) = self.points(task, weights).values()
                at = len(curves[1]) - 1
                paper, vanilla, directed = (curve[at] for curve in curves)
                cells = [f"{s:.3g} s, {f1:.1f}" for s, f1 in (vanilla, paper, directed, default)]
                gains = f"{vanilla[0] / paper[0]:.1f}", f"{paper[1] - vanilla[1]:+.1f}"
                rows.append([task, weights, BUDGETS[at], *cells[:2], *gains, *cells[2:]])
        header = ["Boards", "Weights", "Simulations", "`vanilla()`", "`paper()`", "Times faster"]
        table = markdown([*header, "F1 change", "Left to right", "`Engine()`"], rows)
        return f"## Figure 6: processor time and micro F1\n\n{table}"

    def plot(self, path: Path) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(12, 6), layout="constrained")
        panels = figure.subplots(len(WEIGHTS), len(self._tasks), squeeze=False)
        for row, weights in zip(panels, WEIGHTS, strict=True):
            for panel, task in zip(row, self._tasks, strict=True):
                for (name, points), style in zip(
                    self.points(task, weights).items(), ("o-", "s--", "^:", "k*"), strict=True
                ):
                    panel.semilogx(*np.transpose(points), style, label=name)
                panel.set_title(f"{task}, {weights} weights", fontsize=10)
        figure.supxlabel(f"Seconds, at {', '.join(map(str, BUDGETS))} simulations a move")
        figure.supylabel("Micro F1")
        figure.legend(
            *panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4
        )
        figure.savefig(path, dpi=80)


def _point(engine: Engine, boards: Sequence[dict[str, Any]]) -> Point:
    scores, clues, gold = ([board[key] for board in boards] for key in ("scores", "clues", "gold"))
    results, seconds = timed(lambda: engine.label_batch(scores, each=clues, logits=True))
    found = np.concatenate([result.labels for result in results])
    return seconds, 100 * float(np.mean(found == np.concatenate(gold)))
